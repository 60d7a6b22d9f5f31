/* The host's clocks. */
#ifndef GPUSYNC_LIB_BASE_CLOCK_H
#define GPUSYNC_LIB_BASE_CLOCK_H

#include <pthread.h>
#include <stdint.h>
#include <time.h>

#include <gpusync/private/trace.h>

#define NS_PER_US ((uint64_t)1000)
#define NS_PER_MS (1000 * NS_PER_US)
#define NS_PER_S (1000 * NS_PER_MS)

static inline uint64_t read_clock_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec;
}

static inline uint64_t now_ns(void)
{
    return read_clock_ns(CLOCK_MONOTONIC);
}

/* Since 1970. It can jump, so it ends no wait, but other machines can read it. */
static inline uint64_t date_ns(void)
{
    return read_clock_ns(CLOCK_REALTIME);
}

static inline struct timespec to_timespec(uint64_t ns)
{
    return (struct timespec){.tv_sec = (time_t)(ns / NS_PER_S), .tv_nsec = (long)(ns % NS_PER_S)};
}

/* Makes a condition whose timed waits are on the clock of now_ns(). */
static inline void init_steady_condition(pthread_cond_t *condition)
{
    pthread_condattr_t steady;
    pthread_condattr_init(&steady);
    pthread_condattr_setclock(&steady, CLOCK_MONOTONIC);
    pthread_cond_init(condition, &steady);
    pthread_condattr_destroy(&steady);
}

static inline void sleep_ns(uint64_t ns)
{
    const struct timespec time = to_timespec(ns);
    nanosleep(&time, NULL);
}

/* The time that a thread has waited, without that in which it was stopped. */
struct stopwatch {
    uint64_t read_at;
    uint64_t waited_ns;
};

static inline struct stopwatch stopwatch_start(void)
{
    return (struct stopwatch){.read_at = now_ns()};
}

static inline uint64_t stopwatch_read(struct stopwatch *stopwatch)
{
    const uint64_t gap = now_ns() - stopwatch->read_at;
    stopwatch->read_at += gap;
    stopwatch->waited_ns += gap < GPUSYNC_PRIV_LONGEST_GAP_NS ? gap : GPUSYNC_PRIV_LONGEST_GAP_NS;
    return stopwatch->waited_ns;
}

#endif
