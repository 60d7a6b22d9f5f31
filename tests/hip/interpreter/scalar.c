/* Scalar arithmetic. */
#include <stdio.h>

#include "numbers.h"
#include "wave.h"

#define NOT_ZERO (result & low_bits(bits))
#define UNCHANGED scc

static bool overflows(int64_t exact)
{
    return exact != i32((uint64_t)exact);
}

/* X(name, the types of the sources a, b and c, the result, the new SCC).
 *
 * A name without a type stands for its _b32 and _b64 forms; its type x is w or q by turns, and
 * bits is 32 or 64. A source that the text lacks is the destination. */
// clang-format off
#define OPCODES(X) \
    X(s_mov, "x", a, UNCHANGED) \
    X(s_getreg, "x", a, UNCHANGED) \
    X(s_movk_i32, "w", sign_extend(a, 16), UNCHANGED) \
    X(s_cselect, "xx", scc ? a : b, UNCHANGED) \
    X(s_sext_i32_i16, "w", sign_extend(a, 16), UNCHANGED) \
    X(s_pack_ll_b32_b16, "ww", u16(a) | b << 16, UNCHANGED) \
    \
    X(s_not, "x", ~a, NOT_ZERO) \
    X(s_and, "xx", a & b, NOT_ZERO) \
    X(s_or, "xx", a | b, NOT_ZERO) \
    X(s_xor, "xx", a ^ b, NOT_ZERO) \
    X(s_andn2, "xx", a & ~b, NOT_ZERO) \
    X(s_orn2, "xx", a | ~b, NOT_ZERO) \
    X(s_nand, "xx", ~(a & b), NOT_ZERO) \
    X(s_nor, "xx", ~(a | b), NOT_ZERO) \
    X(s_xnor, "xx", ~(a ^ b), NOT_ZERO) \
    \
    X(s_lshl, "xw", a << b % bits, NOT_ZERO) \
    X(s_lshr, "xw", a >> b % bits, NOT_ZERO) \
    X(s_ashr_i32, "ww", i32(a) >> b % 32, NOT_ZERO) \
    X(s_ashr_i64, "iw", (int64_t)a >> b % 64, NOT_ZERO) \
    X(s_lshl1_add_u32, "ww", (a << 1) + b, result >> 32) \
    X(s_lshl2_add_u32, "ww", (a << 2) + b, result >> 32) \
    X(s_lshl3_add_u32, "ww", (a << 3) + b, result >> 32) \
    X(s_lshl4_add_u32, "ww", (a << 4) + b, result >> 32) \
    \
    X(s_bfe_u32, "ww", field(a, b % 32, field(b, 16, 7)), NOT_ZERO) \
    X(s_bfe_i32, "ww", sign_extend((uint64_t)(i32(a) >> b % 32), smaller(field(b, 16, 7), 32)), NOT_ZERO) \
    X(s_bfm, "ww", low_bits(a % bits) << b % bits, UNCHANGED) \
    X(s_bitset0, "wx", b & ~((uint64_t)1 << a % bits), UNCHANGED) \
    X(s_bitset1, "wx", b | (uint64_t)1 << a % bits, UNCHANGED) \
    X(s_brev_b32, "w", reverse_bits(a), UNCHANGED) \
    X(s_bcnt1_i32, "x", __builtin_popcountll(a), NOT_ZERO) \
    X(s_ff1_i32, "x", lowest_bit(a), UNCHANGED) \
    X(s_flbit_i32, "x", leading_zeros(a, (int)bits), UNCHANGED) \
    X(s_clz_i32_u32, "w", leading_zeros(a, 32), UNCHANGED) \
    X(s_clz_i32_u64, "q", leading_zeros(a, 64), UNCHANGED) \
    \
    X(s_add_u32, "ww", a + b, result >> 32) \
    X(s_addc_u32, "ww", a + b + scc, result >> 32) \
    X(s_sub_u32, "ww", a - b, result >> 32) \
    X(s_subb_u32, "ww", a - b - scc, result >> 32) \
    X(s_add_i32, "ww", a + b, overflows(i32(a) + i32(b))) \
    X(s_sub_i32, "ww", a - b, overflows(i32(a) - i32(b))) \
    X(s_addk_i32, "ww", sign_extend(a, 16) + i32(b), overflows((int64_t)result)) \
    X(s_add_u64, "qq", a + b, UNCHANGED) \
    X(s_sub_u64, "qq", a - b, UNCHANGED) \
    X(s_mul_i32, "ww", a * b, UNCHANGED) \
    X(s_mulk_i32, "ww", sign_extend(a, 16) * i32(b), UNCHANGED) \
    X(s_mul_u64, "qq", a * b, UNCHANGED) \
    X(s_mul_hi_u32, "ww", a * b >> 32, UNCHANGED) \
    X(s_mul_hi_i32, "ww", i32(a) * i32(b) >> 32, UNCHANGED) \
    X(s_abs_i32, "w", i32(a) < 0 ? -a : a, NOT_ZERO) \
    X(s_min_u32, "ww", smaller(a, b), a < b) \
    X(s_max_u32, "ww", larger(a, b), a > b) \
    X(s_min_i32, "ww", i32(a) < i32(b) ? a : b, i32(a) < i32(b)) \
    X(s_max_i32, "ww", i32(a) > i32(b) ? a : b, i32(a) > i32(b)) \
    \
    X(s_add_f32, "ww", float_bits(f32(a) + f32(b)), UNCHANGED) \
    X(s_mul_f32, "ww", float_bits(f32(a) * f32(b)), UNCHANGED) \
    X(s_fmac_f32, "www", float_bits(fmaf(f32(a), f32(b), f32(c))), UNCHANGED) \
    X(s_fmamk_f32, "www", float_bits(fmaf(f32(a), f32(b), f32(c))), UNCHANGED) \
    X(s_rcp_f32, "w", float_bits(1 / f32(a)), UNCHANGED) \
    X(s_trunc_f32, "w", float_bits(truncf(f32(a))), UNCHANGED) \
    X(s_cvt_f32_u32, "w", float_bits((float)a), UNCHANGED) \
    X(s_cvt_f32_i32, "w", float_bits((float)i32(a)), UNCHANGED) \
    X(s_cvt_u32_f32, "w", to_integer(f32(a), 0, UINT32_MAX), UNCHANGED)
// clang-format on

#define DEFINE(name, types, expression, condition)                                          \
    static uint64_t name(uint64_t a, uint64_t b, uint64_t c, uint64_t bits, uint32_t *flag) \
    {                                                                                       \
        const uint64_t scc = *flag;                                                         \
        const uint64_t result = (uint64_t)(expression);                                     \
        *flag = (condition) != 0;                                                           \
        (void)b, (void)c, (void)bits, (void)scc;                                            \
        return result;                                                                      \
    }
OPCODES(DEFINE)

static const struct opcode {
    const char *name;
    const char *types;
    uint64_t (*compute)(uint64_t a, uint64_t b, uint64_t c, uint64_t bits, uint32_t *scc);
} opcodes[] = {
#define ROW(name, types, expression, condition) {#name, types, name},
    OPCODES(ROW)};

static uint64_t compute(struct wave *wave, const struct instruction *instruction)
{
    const struct opcode *opcode = instruction->opcode;
    const struct operand *sources = instruction->operands + 1;
    return opcode->compute(read_scalar(wave, &sources[0]), read_scalar(wave, &sources[1]),
                           read_scalar(wave, &sources[2]), instruction->variant, &wave->sgprs[SCC]);
}

static void execute(struct wave *wave, const struct instruction *instruction)
{
    write_scalar(wave, &instruction->operands[0], compute(wave, instruction));
}

/* EXEC is the second source and takes the result, and the destination gets its old value. */
static void execute_saving_exec(struct wave *wave, const struct instruction *instruction)
{
    const struct operand *exec = &instruction->operands[2];
    const uint64_t old = read_scalar(wave, exec);
    write_scalar(wave, exec, compute(wave, instruction));
    write_scalar(wave, &instruction->operands[0], old);
}

bool decode_scalar(struct instruction *instruction)
{
    const bool saves_exec = strstr(instruction->name, "_saveexec");
    const uint32_t bits = strstr(instruction->name, "64") ? 64 : 32;
    const struct opcode *opcode = opcodes;
    for (;; opcode++) {
        char sized[sizeof instruction->name];
        if (opcode == opcodes + COUNT_OF(opcodes))
            return false;
        snprintf(sized, sizeof sized, "%s%s_b%u", opcode->name, saves_exec ? "_saveexec" : "",
                 bits);
        if (strcmp(instruction->name, opcode->name) == 0 || strcmp(instruction->name, sized) == 0)
            break;
    }
    struct operand *sources = instruction->operands + 1;
    if (saves_exec)
        instruction->operands[instruction->count++] =
            (struct operand){.kind = SGPR, .index = EXEC, .words = bits / 32};
    for (uint32_t i = 0; opcode->types[i]; i++) {
        if (1 + i >= instruction->count)
            sources[i] = instruction->operands[0];
        if (opcode->types[i] == 'x')
            type_constant(&sources[i], bits == 64 ? 'q' : 'w');
        else
            type_constant(&sources[i], opcode->types[i]);
    }
    instruction->opcode = opcode;
    instruction->variant = bits;
    instruction->execute = saves_exec ? execute_saving_exec : execute;
    return !sources[0].negated && !sources[0].absolute && !instruction->clamps;
}
