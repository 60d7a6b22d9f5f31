/* What the collectives must give, computed on the host. */
#include <math.h>

#include "harness.h"

#define COMBINE(op, a, b) \
    ((op) == GPUSYNC_OP_MIN ? ((b) < (a) ? (b) : (a)) : ((b) > (a) ? (b) : (a)))

static uint64_t combine_bits(gpusync_op op, uint64_t a, uint64_t b, uint64_t ordered)
{
    if (op == GPUSYNC_OP_SUM)
        return a + b;
    if (op == GPUSYNC_OP_AND || op == GPUSYNC_OP_OR)
        return op == GPUSYNC_OP_AND ? a & b : a | b;
    return ordered;
}

static void combine_numbers(struct numbers *all, const struct numbers *one, uint32_t round)
{
    const gpusync_op op = integer_op(round);
    const gpusync_op real_op = float_op(round);
    all->i32 = (int32_t)combine_bits(op, (uint64_t)all->i32, (uint64_t)one->i32,
                                     (uint64_t)COMBINE(op, all->i32, one->i32));
    all->u32 = (uint32_t)combine_bits(op, all->u32, one->u32, COMBINE(op, all->u32, one->u32));
    all->i64 = (int64_t)combine_bits(op, (uint64_t)all->i64, (uint64_t)one->i64,
                                     (uint64_t)COMBINE(op, all->i64, one->i64));
    all->u64 = combine_bits(op, all->u64, one->u64, COMBINE(op, all->u64, one->u64));
    all->f32 =
        real_op == GPUSYNC_OP_SUM ? all->f32 + one->f32 : COMBINE(real_op, all->f32, one->f32);
    all->f64 =
        real_op == GPUSYNC_OP_SUM ? all->f64 + one->f64 : COMBINE(real_op, all->f64, one->f64);
    all->inexact += one->inexact;
}

void expect_numbers(const struct numbers *got, uint32_t round, const uint32_t *writers,
                    uint32_t count, uint32_t each)
{
    struct numbers want = numbers_of(round, writers[0]);
    int any = 0;
    int all = 1;
    for (uint32_t i = 0; i < count * each; i++) {
        const struct numbers one = numbers_of(round, writers[i / each] + i % each);
        any |= one.any != 0;
        all &= one.all != 0;
        if (i != 0 && i % each == 0)
            combine_numbers(&want, &one, round);
    }
    const struct {
        const char *name;
        bool right;
    } results[] = {{"status", got->status == GPUSYNC_OK},
                   {"i32", got->i32 == want.i32},
                   {"u32", got->u32 == want.u32},
                   {"i64", got->i64 == want.i64},
                   {"u64", got->u64 == want.u64},
                   {"f32", got->f32 == want.f32},
                   {"f64", got->f64 == want.f64},
                   {"inexact", fabsf(got->inexact - want.inexact) <= 1e-4F * want.inexact},
                   {"any", got->any == any},
                   {"all", got->all == all}};
    for (size_t i = 0; i < COUNT_OF(results); i++)
        if (!results[i].right)
            ck_abort_msg("%sround %u over %u inputs from %u on: %s is wrong", current_part(), round,
                         count, writers[0], results[i].name);
}
