/* Fibers that sanitizers can follow. To ThreadSanitizer each is a thread of its own, and a switch
 * orders nothing. The hooks are weak, so a sanitized program can use a plain library. */
#ifndef GPUSYNC_LIB_BACKEND_FIBER_H
#define GPUSYNC_LIB_BACKEND_FIBER_H

#include <stdbool.h>
#include <stddef.h>
#include <ucontext.h>

struct fiber {
    ucontext_t context;
    const void *stack;
    size_t stack_size;
    void *tsan;
    struct fiber *previous; /* who last switched here */
};

/* Stands for the calling thread, so that fibers can switch back to it. */
void gpusync_fiber_adopt(struct fiber *fiber);

/* @p entry must first call gpusync_fiber_started(), and must not return. */
void gpusync_fiber_create(struct fiber *fiber, void *stack, size_t size, void (*entry)(void));
void gpusync_fiber_started(struct fiber *fiber);
void gpusync_fiber_switch(struct fiber *from, struct fiber *to, bool for_good);
void gpusync_fiber_destroy(struct fiber *fiber);

/* To ThreadSanitizer, a release of @p key happens before its later acquires. */
void gpusync_fiber_release(void *key);
void gpusync_fiber_acquire(void *key);

#endif
