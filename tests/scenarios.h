/* Drawn exercises of every primitive, on objects that last from one to the next. */
#ifndef TESTS_SCENARIOS_H
#define TESTS_SCENARIOS_H

#include "harness.h"

#define MOST_GRIDS 60

enum primitive {
    BARRIER,
    NOTIFIER,
    LSA,
    SIGNAL,
    GROUP,
    PRIMITIVES
};

struct limits {
    uint32_t blocks; /* in all the launches that run at once */
    uint32_t grids;  /* that run at once, each on its own barrier */
    uint32_t rounds;
    bool faults;
};

/* A number below @p bound. */
uint32_t draw(uint32_t bound);
void seed_draws(uint32_t seed);

/* Loads every kernel, so that no later load waits for a running one. */
void open_scenarios(uint32_t blocks);
void close_scenarios(void);
/* Runs and checks one. Returns the rounds that succeeded. */
uint64_t run_scenario(enum primitive primitive, struct limits limits);

#endif
