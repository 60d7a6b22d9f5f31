#ifndef MEGAKERNEL_ARGUMENTS_H
#define MEGAKERNEL_ARGUMENTS_H

#include <gpusync/types.h>

/* Layers of tasks. Each but the first layer's adds two tiles of the layer before. */
#define LAYERS 12U
#define WIDTH 128U
#define TASKS (LAYERS * WIDTH)
#define TILE 64U /* words, and the threads of a block */
#define NO_TASK 0xFFFFFFFFU

struct task {
    uint32_t input_count;
    uint32_t inputs[2];
    uint32_t output_count;
    uint32_t outputs[2]; /* the tasks that need this one */
};

struct arguments {
    gpusync_watch_view watch;
    const struct task *tasks; /* in an order in which they can run */
    uint32_t *next;           /* the first that no block has drawn */
    uint32_t *deps;           /* by task: how many of its inputs are done */
    uint32_t *tiles;
    uint32_t forgetful; /* this task tells only one of its outputs */
};

#endif
