/* A wave's state, and how instructions reach it. */
#ifndef TESTS_HIP_INTERPRETER_WAVE_H
#define TESTS_HIP_INTERPRETER_WAVE_H

#include "code_object.h"

#define MOST_LANES 64
#define FULL_WATCHFULNESS 5000

struct block {
    struct launch *launch;
    const struct kernel *kernel;
    int device;
    uint32_t id[3];
    uint8_t *lds;
    uint32_t lds_size;
    uint32_t live_waves;
    uint32_t arrived; /* at the barrier, */
    uint32_t phase;   /* which has been passed this often */
};

struct wave {
    uint64_t pc;
    bool yields; /* the last instruction has ended its turn */
    bool has_ended;
    bool has_polled; /* read memory or the clock, since it last slept */
    bool awaits_barrier;
    uint32_t phase; /* in which it last arrived */
    uint64_t wakes_at_ns;
    uint32_t watchfulness; /* for so many more instructions, it is taken to wait */
    struct block *block;
    uint32_t number; /* in the block */
    uint32_t width;
    uint32_t (*vgprs)[MOST_LANES];
    uint8_t *scratch; /* kernel->scratch_size bytes for each lane */
    uint32_t sgprs[SCALAR_REGISTERS];
};

/* The device's clock, which moves between turns. */
extern struct device_time {
    uint64_t now_ns;
    uint64_t before_ns;
} device_time;

/* Sets the registers as the hardware does at a kernel's start, and poisons the rest. */
struct wave *wave_create(struct block *block, uint32_t number);
void wave_destroy(struct wave *wave);
bool wave_can_run(const struct wave *wave);
/* Executes up to @p most instructions. */
void wave_run(struct wave *wave, uint32_t most);

/* Waits, cache controls and hints mean nothing where memory is sequentially consistent. */
bool is_without_effect(const struct instruction *instruction);
void do_nothing(struct wave *wave, const struct instruction *instruction);

static inline uint64_t read_mask(const struct wave *wave, uint32_t index)
{
    return wave->sgprs[index] | (wave->width == 64 ? (uint64_t)wave->sgprs[index + 1] << 32 : 0);
}

static inline void write_mask(struct wave *wave, uint32_t index, uint64_t mask)
{
    if (index == NULL_REGISTER)
        return;
    wave->sgprs[index] = (uint32_t)mask;
    if (wave->width == 64)
        wave->sgprs[index + 1] = (uint32_t)(mask >> 32);
}

static inline uint64_t read_scalar(const struct wave *wave, const struct operand *operand)
{
    if (operand->kind == CONSTANT)
        return operand->value;
    const uint32_t *words = &wave->sgprs[operand->index];
    return words[0] | (operand->words > 1 ? (uint64_t)words[1] << 32 : 0);
}

static inline void write_scalar(struct wave *wave, const struct operand *operand, uint64_t value)
{
    if (operand->index == NULL_REGISTER)
        return;
    wave->sgprs[operand->index] = (uint32_t)value;
    if (operand->words > 1)
        wave->sgprs[operand->index + 1] = (uint32_t)(value >> 32);
}

/* Word @p word of a vector operand, by lane. */
static inline uint32_t *lanes_of(const struct wave *wave, const struct operand *operand,
                                 uint32_t word)
{
    const uint32_t base = operand->kind == AGPR ? wave->block->kernel->registers[VGPR] : 0;
    return wave->vgprs[base + operand->index + word];
}

/* The active lanes. Arithmetic is done for all from first to end, so that it vectorises. */
struct active {
    uint64_t mask;
    uint32_t first;
    uint32_t end;
};

static inline struct active active_lanes(const struct wave *wave)
{
    const uint64_t mask = read_mask(wave, EXEC);
    if (!mask)
        return (struct active){0};
    return (struct active){mask, (uint32_t)__builtin_ctzll(mask),
                           64 - (uint32_t)__builtin_clzll(mask)};
}

#define FOR_SPAN(lane, active) for (size_t lane = (active).first; (lane) < (active).end; (lane)++)
#define FOR_ACTIVE(lane, active) \
    FOR_SPAN (lane, active)      \
        if ((active).mask >> (lane) & 1)

/* Any operand, with its modifiers applied. */
void read_lanes(const struct wave *wave, const struct operand *operand, struct active active,
                uint64_t *restrict values);
void write_lanes(struct wave *wave, const struct operand *operand, struct active active,
                 const uint64_t *restrict values);

#endif
