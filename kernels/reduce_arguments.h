/* The arguments of reduce.c. */
#ifndef KERNELS_REDUCE_ARGUMENTS_H
#define KERNELS_REDUCE_ARGUMENTS_H

#include "arguments.h"

enum number_type {
    TYPE_I32,
    TYPE_U32,
    TYPE_F32,
    TYPE_I64,
    TYPE_U64,
    TYPE_F64,
    TYPES
};

/* One thread's values. */
union values {
    int32_t i32[GPUSYNC_GRID_MAX_VALUES];
    uint32_t u32[GPUSYNC_GRID_MAX_VALUES];
    float f32[GPUSYNC_GRID_MAX_VALUES];
    int64_t i64[GPUSYNC_GRID_MAX_VALUES];
    uint64_t u64[GPUSYNC_GRID_MAX_VALUES];
    double f64[GPUSYNC_GRID_MAX_VALUES];
};

/* What a round reduces. */
struct step {
    uint32_t type;
    uint32_t op;
    uint32_t count;
    uint32_t order;
};

enum reduce_mode {
    REDUCE_THREADS,
    REDUCE_LEADERS,     /* the sum of each group's first u32 */
    REDUCE_ONLY_SYNCS,  /* no block reduces */
    REDUCE_ABSENT_SYNCS /* that block stays, and syncs instead */
};

struct steps_arguments {
    gpusync_grid_view view;
    struct exercise exercise;
    const struct step *steps; /* by round */
    union values *values;     /* in and out: by round, then by member of the grid */
    uint32_t staying;         /* if set, the absent block's other members return instead of it */
};

#endif
