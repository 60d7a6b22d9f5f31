/* Picking which of a worker's threads runs next. */
#include "backend/cpu_scheduler.h"

#include <sched.h>
#include <stdio.h>

#include "base/clock.h"

/* What a switch costs on a seeded schedule's clock. */
#define VIRTUAL_SWITCH_NS 100

void gpusync_cpu_abandon(struct worker *worker, gpusync_status status)
{
    gpusync_status none = GPUSYNC_OK;
    if (atomic_compare_exchange_strong(&worker->run->status, &none, status))
        snprintf(worker->run->message, sizeof worker->run->message, "%s", gpusync_error_message());
    gpusync_fiber_release(worker); /* a fiber shares its error message with the worker */
}

void gpusync_cpu_enqueue(struct thread *thread)
{
    struct worker *worker = thread->block->worker;
    worker->queue[(worker->head + worker->length++) % worker->capacity] = thread;
}

void gpusync_cpu_wake(struct thread *thread)
{
    /* A seeded step is part of a spinning thread's poll, and no sign of progress. */
    const bool is_step = thread->state == RUNNABLE || thread->state == PAUSING;
    if (!is_step)
        thread->block->worker->pauses = 0;
    thread->state = RUNNABLE;
    gpusync_cpu_enqueue(thread);
}

/* A seeded clock counts switches, so that timeouts replay. It is held back to real time, so that
 * they never come early. */
static void advance_clock(struct worker *worker, uint64_t ns)
{
    const uint64_t before_ms = worker->virtual_ns / NS_PER_MS;
    worker->virtual_ns += ns;
    if (worker->virtual_ns / NS_PER_MS == before_ms)
        return;
    const uint64_t real_ns = now_ns() - worker->start_ns;
    if (worker->virtual_ns > real_ns)
        sleep_ns(worker->virtual_ns - real_ns);
}

struct fiber *gpusync_cpu_pick(struct worker *worker)
{
    if (worker->length == 0 || atomic_load_explicit(&worker->run->status, memory_order_relaxed))
        return &worker->fiber;
    struct thread **first = &worker->queue[worker->head];
    struct thread **chosen = first;
    if (worker->random) {
        worker->random ^= worker->random << 13;
        worker->random ^= worker->random >> 7;
        worker->random ^= worker->random << 17;
        chosen =
            &worker->queue[(worker->head + worker->random % worker->length) % worker->capacity];
        advance_clock(worker, VIRTUAL_SWITCH_NS);
    }
    worker->current = *chosen;
    *chosen = *first;
    worker->head = (worker->head + 1) % worker->capacity;
    worker->length--;
    return &worker->current->fiber;
}

void gpusync_cpu_switch_away(struct thread *self)
{
    gpusync_fiber_release(self->block->worker); /* it may never run again */
    struct fiber *next = gpusync_cpu_pick(self->block->worker);
    if (next != &self->fiber)
        gpusync_fiber_switch(&self->fiber, next, false);
}

/* Once every thread that can run has paused, the worker gives up its core too. */
void gpusync_cpu_pause(struct thread *self, uint64_t ns)
{
    struct worker *worker = self->block->worker;
    if (worker->pauses++ == 0 || ns < worker->pause_ns)
        worker->pause_ns = ns;
    if (worker->pauses > worker->length) {
        worker->pauses = 0;
        if (worker->random)
            advance_clock(worker, worker->pause_ns);
        if (!worker->random && worker->pause_ns >= 50 * NS_PER_US)
            sleep_ns(worker->pause_ns);
        else
            sched_yield();
    }
    self->state = PAUSING;
    gpusync_cpu_enqueue(self);
    gpusync_cpu_switch_away(self);
    self->state = RUNNABLE;
}
