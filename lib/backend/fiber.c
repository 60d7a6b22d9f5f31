/* Fibers on ucontext, with each switch told to whichever sanitizer is present. */
#include "backend/fiber.h"

#define WEAK __attribute__((weak, visibility("default")))
#define TSAN_NO_SYNC 1U

/* NOLINTBEGIN(bugprone-reserved-identifier) */
WEAK void *__tsan_get_current_fiber(void);
WEAK void *__tsan_create_fiber(unsigned flags);
WEAK void __tsan_destroy_fiber(void *fiber);
WEAK void __tsan_switch_to_fiber(void *fiber, unsigned flags);
WEAK void __tsan_release(void *key);
WEAK void __tsan_acquire(void *key);
WEAK void __sanitizer_start_switch_fiber(void **fake_stack, const void *stack, size_t size);
WEAK void __sanitizer_finish_switch_fiber(void *fake_stack, const void **old_stack,
                                          size_t *old_size);
WEAK void __asan_unpoison_memory_region(const volatile void *memory, size_t size);
/* NOLINTEND(bugprone-reserved-identifier) */

void gpusync_fiber_adopt(struct fiber *fiber)
{
    fiber->tsan = __tsan_get_current_fiber ? __tsan_get_current_fiber() : NULL;
}

void gpusync_fiber_create(struct fiber *fiber, void *stack, size_t size, void (*entry)(void))
{
    getcontext(&fiber->context);
    fiber->context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = size};
    fiber->context.uc_link = NULL;
    makecontext(&fiber->context, entry, 0);
    /* Only makecontext needs this. Left there, AddressSanitizer clears the stack at each switch. */
    fiber->context.uc_stack = (stack_t){0};
    fiber->stack = stack;
    fiber->stack_size = size;
    fiber->tsan = __tsan_create_fiber ? __tsan_create_fiber(0) : NULL;
}

/* This is also how the stack of an adopted thread becomes known. */
static void arrived(struct fiber *fiber, void *fake_stack)
{
    if (__sanitizer_finish_switch_fiber)
        __sanitizer_finish_switch_fiber(fake_stack, &fiber->previous->stack,
                                        &fiber->previous->stack_size);
}

void gpusync_fiber_started(struct fiber *fiber)
{
    arrived(fiber, NULL);
}

void gpusync_fiber_switch(struct fiber *from, struct fiber *to, bool for_good)
{
    void *fake_stack = NULL;
    to->previous = from;
    if (__sanitizer_start_switch_fiber)
        __sanitizer_start_switch_fiber(for_good ? NULL : &fake_stack, to->stack, to->stack_size);
    if (__tsan_switch_to_fiber)
        __tsan_switch_to_fiber(to->tsan, TSAN_NO_SYNC);
    swapcontext(&from->context, &to->context);
    arrived(from, fake_stack);
}

void gpusync_fiber_destroy(struct fiber *fiber)
{
    if (__tsan_destroy_fiber)
        __tsan_destroy_fiber(fiber->tsan);
    /* Its last frames never returned, and the next mapping here would inherit their red zones. */
    if (__asan_unpoison_memory_region)
        __asan_unpoison_memory_region(fiber->stack, fiber->stack_size);
}

void gpusync_fiber_release(void *key)
{
    if (__tsan_release)
        __tsan_release(key);
}

void gpusync_fiber_acquire(void *key)
{
    if (__tsan_acquire)
        __tsan_acquire(key);
}
