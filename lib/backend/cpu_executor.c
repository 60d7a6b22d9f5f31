/* Running a launch: sharing its blocks among workers, and starting each when there is room. */
#include "backend/cpu_executor.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "backend/cpu_threads.h"
#include "base/clock.h"

/* A guard page costs two mappings, of which Linux allows a process 65,530 by default. */
#define MOST_GUARDED_THREADS 8192

static _Thread_local struct worker *this_worker;

static void run_thread(void)
{
    struct worker *worker = this_worker;
    struct thread *self = worker->current;
    gpusync_fiber_started(&self->fiber);
    worker->run->launch->kernel->enter(&self->visible, worker->run->launch->argument);
    gpusync_fiber_release(worker);
    gpusync_cpu_returned(self);
    /* The worker frees a finished block, since no fiber can free its own stack. */
    gpusync_fiber_switch(&self->fiber,
                         self->block->live ? gpusync_cpu_pick(worker) : &worker->fiber, true);
}

static void unflatten(uint32_t id[3], uint64_t flat, const uint32_t dim[3])
{
    for (int axis = 0; axis < 3; axis++) {
        id[axis] = (uint32_t)(flat % dim[axis]);
        flat /= dim[axis];
    }
}

/* One mapping holds the block, its shared memory and its stacks, and costs only what is touched. */
static void start_block(struct worker *worker, uint64_t flat_id)
{
    const struct run *run = worker->run;
    const gpusync_launch_options *shape = &run->launch->shape;
    const gpusync_context_options *options = &run->launch->device->options;
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    const size_t head =
        (sizeof(struct block) + run->threads * sizeof(struct thread) + page - 1) / page * page;
    const size_t stack = page + options->cpu_stack_bytes;
    const size_t size = head + CPU_SHARED_BYTES + run->threads * stack;
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (memory == MAP_FAILED) {
        gpusync_cpu_abandon(worker, FAIL(GPUSYNC_NO_MEMORY,
                                         "cannot map %zu bytes for a block of %u threads", size,
                                         run->threads));
        return;
    }
    madvise(memory, size, MADV_NOHUGEPAGE);

    struct block *block = (struct block *)(void *)memory;
    *block =
        (struct block){.visible = {.dim = {shape->block[0], shape->block[1], shape->block[2]},
                                   .grid_dim = {shape->grid[0], shape->grid[1], shape->grid[2]},
                                   .warp_width = options->cpu_warp_width,
                                   .seeded = worker->random != 0,
                                   .dynamic_shared = memory + head,
                                   .request = gpusync_cpu_request,
                                   .shared = gpusync_cpu_shared},
                       .worker = worker,
                       .next = worker->blocks,
                       .mapping_size = size,
                       .count = run->threads,
                       .live = run->threads,
                       .shared_used = shape->shared_bytes};
    unflatten(block->visible.id, flat_id, shape->grid);
    worker->blocks = block;
    worker->room--;
    for (uint32_t i = 0; i < run->threads; i++) {
        struct thread *thread = &block->threads[i];
        char *guard = memory + head + CPU_SHARED_BYTES + i * stack;
        if (run->guarded)
            mprotect(guard, page, PROT_NONE);
        unflatten(thread->visible.id, i, shape->block);
        thread->visible.lane = i % options->cpu_warp_width;
        thread->visible.block = &block->visible;
        thread->block = block;
        gpusync_fiber_create(&thread->fiber, guard + page, stack - page, run_thread);
        gpusync_cpu_enqueue(thread);
    }
}

enum which_blocks {
    FINISHED_BLOCKS,
    ALL_BLOCKS
};

static void free_blocks(struct worker *worker, enum which_blocks which)
{
    for (struct block **link = &worker->blocks; *link;) {
        struct block *block = *link;
        if (block->live && which != ALL_BLOCKS) {
            link = &block->next;
            continue;
        }
        *link = block->next;
        for (uint32_t i = 0; i < block->count; i++) {
            gpusync_cpu_leave_trace(&block->threads[i]);
            gpusync_fiber_destroy(&block->threads[i].fiber);
        }
        munmap(block, block->mapping_size);
        worker->room++;
    }
}

static void *run_worker(void *argument)
{
    struct worker *worker = argument;
    struct run *run = worker->run;
    this_worker = worker;
    gpusync_fiber_adopt(&worker->fiber);
    run->launch->kernel->enter(NULL, NULL); /* left to a fiber, that would look like a race */
    for (;;) {
        while (worker->room && !atomic_load(&run->status)) {
            const uint64_t flat_id = atomic_fetch_add(&run->next_block, 1);
            if (flat_id >= run->blocks)
                break;
            start_block(worker, flat_id);
        }
        struct fiber *next = gpusync_cpu_pick(worker);
        if (next == &worker->fiber)
            break;
        gpusync_fiber_switch(&worker->fiber, next, false);
        free_blocks(worker, FINISHED_BLOCKS);
    }
    gpusync_fiber_acquire(worker);
    free_blocks(worker, ALL_BLOCKS);
    return NULL;
}

static uint64_t smaller(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

gpusync_status gpusync_cpu_execute(const struct cpu_launch *launch)
{
    const gpusync_launch_options *shape = &launch->shape;
    const uint64_t seed = launch->device->options.cpu_seed;
    struct run run = {.launch = launch,
                      .blocks = (uint64_t)shape->grid[0] * shape->grid[1] * shape->grid[2],
                      .threads = shape->block[0] * shape->block[1] * shape->block[2]};
    const size_t resident = smaller(run.blocks, launch->device->options.cpu_resident_blocks);
    const size_t count = seed ? 1 : smaller(resident, launch->device->info.multiprocessors);
    run.guarded = resident * run.threads <= MOST_GUARDED_THREADS;

    struct worker *workers = calloc(count, sizeof *workers);
    pthread_t *threads = calloc(count, sizeof *threads);
    struct thread **queues = (struct thread **)calloc(resident * run.threads, sizeof *queues);
    if (!workers || !threads || !queues) {
        free((void *)queues);
        free(threads);
        free(workers);
        return FAIL(GPUSYNC_NO_MEMORY, "out of host memory for %zu blocks", resident);
    }
    size_t started = 0;
    for (struct thread **queue = queues; started < count && !atomic_load(&run.status); started++) {
        const size_t share = (resident + started) / count;
        workers[started] = (struct worker){.run = &run,
                                           .room = (uint32_t)share,
                                           .queue = queue,
                                           .capacity = share * run.threads,
                                           .random = seed * 0x9E3779B97F4A7C15U,
                                           .start_ns = now_ns()};
        queue += share * run.threads;
        if (started == count - 1) { /* the caller is the last worker */
            run_worker(&workers[started]);
            break;
        }
        if (pthread_create(&threads[started], NULL, run_worker, &workers[started]) != 0) {
            gpusync_cpu_abandon(
                &workers[started],
                FAIL(GPUSYNC_NO_MEMORY, "cannot start worker %zu of %zu", started + 1, count));
            break;
        }
    }
    while (started-- > 0)
        pthread_join(threads[started], NULL);
    free((void *)queues);
    free(threads);
    free(workers);
    const gpusync_status status = atomic_load(&run.status);
    return status ? FAIL(status, "%s", run.message) : GPUSYNC_OK;
}
