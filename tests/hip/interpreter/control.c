/* Branches, the block's barrier, and time. */
#include "numbers.h"
#include "wave.h"

#define SLEEP_UNIT_NS 40 /* 64 cycles at 1.6 GHz */

bool is_without_effect(const struct instruction *instruction)
{
    // clang-format off
    static const char *const starts[] = {
        "s_wait", "s_nop", "v_nop", "s_delay_alu", "s_clause", "s_inst_prefetch",
        "s_set_inst_prefetch", "buffer_wb", "buffer_inv", "buffer_gl", "global_wb", "global_inv",
        "s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)", "s_setreg_b32 hwreg(HW_REG_FLAT_SCR_"};
    // clang-format on
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (starts_with(instruction->text, starts[i]))
            return true;
    return false;
}

void do_nothing(struct wave *wave, const struct instruction *instruction)
{
    (void)wave;
    (void)instruction;
}

static void branch(struct wave *wave, const struct instruction *instruction)
{
    wave->pc += (uint64_t)(4 * sign_extend(instruction->operands[0].value, 16));
}

#define DEFINE_BRANCH(name, condition)                                         \
    static void name(struct wave *wave, const struct instruction *instruction) \
    {                                                                          \
        if (condition)                                                         \
            branch(wave, instruction);                                         \
    }
DEFINE_BRANCH(branch_if_scc, wave->sgprs[SCC])
DEFINE_BRANCH(branch_unless_scc, !wave->sgprs[SCC])
DEFINE_BRANCH(branch_if_vcc, read_mask(wave, VCC))
DEFINE_BRANCH(branch_unless_vcc, !read_mask(wave, VCC))
DEFINE_BRANCH(branch_if_exec, read_mask(wave, EXEC))
DEFINE_BRANCH(branch_unless_exec, !read_mask(wave, EXEC))

static void get_pc(struct wave *wave, const struct instruction *instruction)
{
    write_scalar(wave, &instruction->operands[0], wave->pc);
}

static void set_pc(struct wave *wave, const struct instruction *instruction)
{
    wave->pc = read_scalar(wave, &instruction->operands[0]);
}

static void call(struct wave *wave, const struct instruction *instruction)
{
    const uint64_t callee = read_scalar(wave, &instruction->operands[1]);
    get_pc(wave, instruction);
    wave->pc = callee;
}

/* The barrier does not wait for waves that have ended. */
static void open_barrier_if_full(struct block *block)
{
    if (block->arrived < block->live_waves)
        return;
    block->arrived = 0;
    block->phase++;
}

static void arrive(struct wave *wave, const struct instruction *instruction)
{
    (void)instruction;
    wave->awaits_barrier = false;
    wave->phase = wave->block->phase;
    wave->block->arrived++;
    open_barrier_if_full(wave->block);
}

static void await_barrier(struct wave *wave, const struct instruction *instruction)
{
    (void)instruction;
    wave->awaits_barrier = wave->yields = true;
}

static void arrive_and_wait(struct wave *wave, const struct instruction *instruction)
{
    arrive(wave, instruction);
    await_barrier(wave, instruction);
}

static void end(struct wave *wave, const struct instruction *instruction)
{
    (void)instruction;
    wave->has_ended = wave->yields = true;
    wave->block->live_waves--;
    open_barrier_if_full(wave->block);
}

/* ROCm aborts the process too. */
static void trap(struct wave *wave, const struct instruction *instruction)
{
    (void)wave;
    (void)instruction;
    stop("a kernel has trapped");
}

/* A turn stands for the clock's whole last step, so a chain of short sleeps may share one. A wave
 * that polls gives way at once, since nothing can change during its turn. */
static void sleep_briefly(struct wave *wave, const struct instruction *instruction)
{
    wave->wakes_at_ns = larger(wave->wakes_at_ns, device_time.before_ns) +
                        instruction->operands[0].value * SLEEP_UNIT_NS;
    wave->yields = wave->has_polled || wave->wakes_at_ns > device_time.now_ns;
    wave->has_polled = false;
}

static void read_clock(struct wave *wave, const struct instruction *instruction)
{
    const struct target *target = wave->block->kernel->object->target;
    write_scalar(wave, &instruction->operands[0], device_time.now_ns / target->ns_per_tick);
    wave->has_polled = true;
    wave->watchfulness = FULL_WATCHFULNESS;
}

bool decode_control(struct instruction *instruction)
{
    static const struct named_opcode opcodes[] = {
        {"s_branch", branch},
        {"s_cbranch_scc1", branch_if_scc},
        {"s_cbranch_scc0", branch_unless_scc},
        {"s_cbranch_vccnz", branch_if_vcc},
        {"s_cbranch_vccz", branch_unless_vcc},
        {"s_cbranch_execnz", branch_if_exec},
        {"s_cbranch_execz", branch_unless_exec},
        {"s_getpc_b64", get_pc},
        {"s_setpc_b64", set_pc},
        {"s_swappc_b64", call},
        {"s_endpgm", end},
        {"s_trap", trap},
        {"s_barrier", arrive_and_wait},
        {"s_barrier_signal", arrive},
        {"s_barrier_wait", await_barrier},
        {"s_sleep", sleep_briefly},
        {"s_memrealtime", read_clock},
        {"s_sendmsg_rtn_b64", read_clock}, /* no other message gets past the parser */
    };
    return decode_by_name(instruction, opcodes, COUNT_OF(opcodes));
}
