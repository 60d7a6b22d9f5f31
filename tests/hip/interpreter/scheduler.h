/* The thread that plays the devices: it takes work from the queues, and gives waves their turns. */
#ifndef TESTS_HIP_INTERPRETER_SCHEDULER_H
#define TESTS_HIP_INTERPRETER_SCHEDULER_H

#include "launch.h"

/* A hardware queue. Nothing in it starts until all before it has finished. */
struct queue {
    struct queue *next;
    int device;
    uint32_t units; /* in its mask, or 0 if it has none */
    struct launch *first;
    struct launch *last;
    struct region ring; /* of packets. Kernels tell launches apart by their places in it. */
    uint64_t dispatches;
};

/* One lock guards the whole interpreter, and the calls below need it. */
void scheduler_lock(void);
void scheduler_unlock(void);

void scheduler_configure(uint32_t units, uint64_t seed);
void scheduler_add_queue(struct queue *queue);
/* Queues a copy of @p launch, and counts it in @p pending until it has finished. */
void scheduler_submit(struct queue *queue, const struct launch *launch, size_t *pending);
void scheduler_await(const size_t *pending);
void scheduler_await_device(int device);

#endif
