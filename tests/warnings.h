/* Collects what a watchdog says. */
#ifndef TESTS_WARNINGS_H
#define TESTS_WARNINGS_H

#include <stdatomic.h>
#include <stdio.h>

struct warnings {
    atomic_int count; /* rises last, so that a test which polls it can read the rest */
    int aborts;
    char last[3000];
};

/* An on_warning, whose @p user is a struct warnings. */
static inline void take_warning(void *user, const char *text, int aborting)
{
    struct warnings *warnings = user;
    warnings->aborts += aborting;
    snprintf(warnings->last, sizeof warnings->last, "%s", text);
    warnings->count++;
}

#endif
