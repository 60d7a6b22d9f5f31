/* A layered graph of tasks, each of which needs two of the layer before and has a counter for them.
 *
 * Blocks take the tasks in turn. Half of a block's warps are producers, which wait for a task's
 * inputs and fetch them into one of two stages. The others consume a stage, write the task's output
 * and count it for its successors. */
#ifndef BENCH_PROGRAMS_TASKS_H
#define BENCH_PROGRAMS_TASKS_H

#include "../work.h"

#define SIDE_THREADS (GROUP_THREADS / 2)
#define STAGES 2U

GPUSYNC_DEVICE uint32_t input_of(uint32_t task, uint32_t which)
{
    return (task / TASK_WIDTH - 1) * TASK_WIDTH + (task + which) % TASK_WIDTH;
}

GPUSYNC_DEVICE uint32_t successor_of(uint32_t task, uint32_t which)
{
    return (task / TASK_WIDTH + 1) * TASK_WIDTH + (task - which) % TASK_WIDTH;
}

GPUSYNC_DEVICE void produce(const struct arguments *arguments, uint32_t task, uint32_t *stage)
{
    const uint32_t *outputs = (const uint32_t *)arguments->data;
    for (uint32_t i = gpusync_thread_id(0); i < TASK_WORDS && task >= TASK_WIDTH; i += SIDE_THREADS)
        stage[i] = outputs[input_of(task, 0) * TASK_WORDS + i] +
                   outputs[input_of(task, 1) * TASK_WORDS + i];
}

/* Each thread takes words that another warp fetched. */
GPUSYNC_DEVICE void consume(const struct arguments *arguments, uint32_t task, const uint32_t *stage)
{
    const struct work *work = &arguments->work;
    const uint32_t inputs = stamp_of(work, input_of(task, 0)) + stamp_of(work, input_of(task, 1));
    for (uint32_t i = gpusync_thread_id(0) - SIDE_THREADS; i < TASK_WORDS; i += SIDE_THREADS) {
        expect(work, task < TASK_WIDTH || stage[TASK_WORDS - 1 - i] == inputs);
        ((uint32_t *)arguments->data)[task * TASK_WORDS + i] = stamp_of(work, task);
    }
}

/* @p turn counts the block's own. */
#define FOR_EACH_TASK(work)                                                                \
    for (uint32_t task = gpusync_block_id(0), turn = 0; task < (work).rounds * TASK_WIDTH; \
         task += gpusync_grid_dim(0), turn++)

enum {
    FILLED,
    EMPTIED
};

GPUSYNC_KERNEL(tasks_spans, struct arguments, arguments)
{
    GPUSYNC_SHARED(uint32_t, stages, (size_t)STAGES *TASK_WORDS);
    GPUSYNC_SHARED(uint64_t, words, 2);
    OPEN_BLOCK(block);
    const uint32_t warps = SIDE_THREADS / gpusync_warp_width();
    const uint32_t consumes = gpusync_thread_id(0) / SIDE_THREADS;
    gpusync_group side;
    gpusync_signal_view view;
    gpusync_signal_session pipe;
    gpusync_signal_session counters;
    gpusync_signal_view_init_shared(&view, words, 2, &block);
    gpusync_group_span(&side, &block, consumes * warps, warps, consumes);
    gpusync_signal_open(&pipe, &view, &side);
    gpusync_signal_open(&counters, &arguments.counters, &side);
    FOR_EACH_TASK(arguments.work)
    {
        uint32_t *stage = stages + (size_t)(turn % STAGES) * TASK_WORDS;
        if (consumes) {
            if (gpusync_signal_wait(&pipe, FILLED, GPUSYNC_GT, turn, GPUSYNC_TIMEOUT_DEFAULT, NULL))
                return;
            consume(&arguments, task, stage);
            gpusync_signal_set(&pipe, EMPTIED, turn + 1);
            for (uint32_t which = 0; which < 2; which++)
                gpusync_signal_add(&counters, successor_of(task, which), 1);
            continue;
        }
        if (turn >= STAGES && gpusync_signal_wait(&pipe, EMPTIED, GPUSYNC_GT, turn - STAGES,
                                                  GPUSYNC_TIMEOUT_DEFAULT, NULL))
            return;
        if (task >= TASK_WIDTH &&
            gpusync_signal_wait(&counters, task, GPUSYNC_EQ, 2, GPUSYNC_TIMEOUT_DEFAULT, NULL))
            return;
        produce(&arguments, task, stage);
        gpusync_signal_set(&pipe, FILLED, turn + 1);
    }
}

#ifdef __NVCC__
/* The pipeline on cuda::barrier. Each warp calls @p await and @p count by itself. */
template <typename Await, typename Count>
__device__ void run_tasks(const struct arguments &arguments, Await await, Count count)
{
    __shared__ uint32_t stages[STAGES][TASK_WORDS];
#pragma nv_diag_suppress static_var_with_dynamic_init
    __shared__ cuda::barrier<cuda::thread_scope_block> barriers[2][STAGES];
    if (threadIdx.x < 2 * STAGES)
        init(&barriers[threadIdx.x / STAGES][threadIdx.x % STAGES], GROUP_THREADS);
    __syncthreads();
    const bool consumes = threadIdx.x >= SIDE_THREADS;
    for (uint32_t stage = 0; consumes && stage < STAGES; stage++)
        (void)barriers[EMPTIED][stage].arrive();
    FOR_EACH_TASK(arguments.work)
    {
        const uint32_t stage = turn % STAGES;
        if (consumes) {
            barriers[FILLED][stage].arrive_and_wait();
            consume(&arguments, task, stages[stage]);
            (void)barriers[EMPTIED][stage].arrive();
            for (uint32_t which = 0; which < 2; which++)
                count(successor_of(task, which));
            continue;
        }
        barriers[EMPTIED][stage].arrive_and_wait();
        /* The barriers cannot be told of a failure, so the pipeline goes on. */
        if (task >= TASK_WIDTH)
            expect(&arguments.work, await(task, 2 * SIDE_THREADS / warpSize));
        produce(&arguments, task, stages[stage]);
        (void)barriers[FILLED][stage].arrive();
    }
}

GPUSYNC_KERNEL(tasks, struct arguments, arguments)
{
    gpusync_group warp;
    gpusync_signal_session counters;
    gpusync_group_warp(&warp);
    gpusync_signal_open(&counters, &arguments.counters, &warp);
    run_tasks(
        arguments,
        [&](uint32_t task, uint64_t target) {
            return gpusync_signal_wait(&counters, task, GPUSYNC_EQ, target, GPUSYNC_TIMEOUT_DEFAULT,
                                       nullptr) == GPUSYNC_OK;
        },
        [&](uint32_t task) { gpusync_signal_add(&counters, task, 1); });
}

GPUSYNC_KERNEL(tasks_bare, struct arguments, arguments)
{
    uint64_t *counters = arguments.counters.words;
    const bool leads = threadIdx.x % warpSize == 0;
    run_tasks(
        arguments,
        [&](uint32_t task, uint64_t target) {
            while (leads &&
                   device_word(counters[task]).load(cuda::memory_order_acquire) != target) {
            }
            __syncwarp();
            return true;
        },
        [&](uint32_t task) {
            __syncwarp();
            if (leads)
                device_word(counters[task]).fetch_add(1, cuda::memory_order_release);
        });
}
#endif

#endif
