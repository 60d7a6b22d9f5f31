/* The host's steady clock, and how host threads back off. */
#ifndef GPUSYNC_LIB_CLOCK_H
#define GPUSYNC_LIB_CLOCK_H

#include <pthread.h>
#include <sched.h>
#include <stdint.h>
#include <time.h>

#define NS_PER_US ((uint64_t)1000)
#define NS_PER_MS (1000 * NS_PER_US)
#define NS_PER_S (1000 * NS_PER_MS)

static inline uint64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec;
}

static inline struct timespec to_timespec(uint64_t ns)
{
    return (struct timespec){.tv_sec = (time_t)(ns / NS_PER_S), .tv_nsec = (long)(ns % NS_PER_S)};
}

/* Makes a condition whose timed waits are on this clock. */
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

/* Spins at first, then yields, then sleeps for 1/16 of the time waited, up to 1 ms. */
static inline void back_off(uint64_t waited_ns)
{
    if (waited_ns >= 200 * NS_PER_US)
        sleep_ns(waited_ns < 16 * NS_PER_MS ? waited_ns / 16 : NS_PER_MS);
    else if (waited_ns >= 20 * NS_PER_US)
        sched_yield();
}

#endif
