/* The bodies of device/atomic.h: a relaxed instruction, between the fences of its order. */
#ifndef GPUSYNC_IMPL_ATOMIC_H
#define GPUSYNC_IMPL_ATOMIC_H

GPUSYNC_PRIV_BEGIN

GPUSYNC_PRIV_INLINE uint64_t gpusync_priv_operate(gpusync_priv_operation operation,
                                                  const volatile void *word, size_t size,
                                                  uint64_t value, uint64_t expected, int acquires,
                                                  gpusync_scope scope)
{
    const union {
        const volatile void *given;
        uint32_t *narrow;
        uint64_t *wide;
    } at = {word};
    return size == sizeof(uint64_t)
               ? gpusync_arch_atomic(operation, at.wide, value, expected, acquires, scope)
               : gpusync_arch_atomic_u32(operation, at.narrow, (uint32_t)value, (uint32_t)expected,
                                         acquires, scope);
}

GPUSYNC_PRIV_INLINE uint64_t gpusync_priv_atomic(gpusync_priv_operation operation,
                                                 const volatile void *word, size_t size,
                                                 uint64_t value, uint64_t expected, uint32_t order,
                                                 gpusync_scope scope)
{
    const int acquires = (order & GPUSYNC_ORDER_ACQUIRE) != 0;
    /* Pairs with the acquire below, or any other, in a thread that reads what this one writes.
     * Without it the word could overtake the data that it announces. */
    if (order & GPUSYNC_ORDER_RELEASE)
        gpusync_arch_fence_release(scope);
    const uint64_t old =
        gpusync_priv_operate(operation, word, size, value, expected, acquires, scope);
    /* Pairs with the release above. Without it the caller could read stale data from its cache. */
    if (acquires)
        gpusync_arch_poll_done(scope);
    return old;
}

GPUSYNC_PRIV_INLINE uint64_t gpusync_priv_atomic_load(const volatile void *word, size_t size,
                                                      gpusync_order order, gpusync_scope scope)
{
    return gpusync_priv_atomic(GPUSYNC_PRIV_LOAD, word, size, 0, 0, order & GPUSYNC_ORDER_ACQUIRE,
                               scope);
}

GPUSYNC_DEVICE_API uint32_t gpusync_atomic_load_u32(const volatile uint32_t *word,
                                                    gpusync_order order, gpusync_scope scope)
{
    return (uint32_t)gpusync_priv_atomic_load(word, sizeof *word, order, scope);
}

GPUSYNC_DEVICE_API uint64_t gpusync_atomic_load_u64(const volatile uint64_t *word,
                                                    gpusync_order order, gpusync_scope scope)
{
    return gpusync_priv_atomic_load(word, sizeof *word, order, scope);
}

GPUSYNC_DEVICE_API void gpusync_atomic_store_u32(volatile uint32_t *word, uint32_t value,
                                                 gpusync_order order, gpusync_scope scope)
{
    gpusync_priv_atomic(GPUSYNC_PRIV_STORE, word, sizeof *word, value, 0,
                        order & GPUSYNC_ORDER_RELEASE, scope);
}

GPUSYNC_DEVICE_API void gpusync_atomic_store_u64(volatile uint64_t *word, uint64_t value,
                                                 gpusync_order order, gpusync_scope scope)
{
    gpusync_priv_atomic(GPUSYNC_PRIV_STORE, word, sizeof *word, value, 0,
                        order & GPUSYNC_ORDER_RELEASE, scope);
}

GPUSYNC_DEVICE_API uint32_t gpusync_atomic_exchange_u32(volatile uint32_t *word, uint32_t value,
                                                        gpusync_order order, gpusync_scope scope)
{
    return (uint32_t)gpusync_priv_atomic(GPUSYNC_PRIV_EXCHANGE, word, sizeof *word, value, 0, order,
                                         scope);
}

GPUSYNC_DEVICE_API uint64_t gpusync_atomic_exchange_u64(volatile uint64_t *word, uint64_t value,
                                                        gpusync_order order, gpusync_scope scope)
{
    return gpusync_priv_atomic(GPUSYNC_PRIV_EXCHANGE, word, sizeof *word, value, 0, order, scope);
}

GPUSYNC_DEVICE_API uint32_t gpusync_atomic_cas_u32(volatile uint32_t *word, uint32_t expected,
                                                   uint32_t value, gpusync_order order,
                                                   gpusync_scope scope)
{
    return (uint32_t)gpusync_priv_atomic(GPUSYNC_PRIV_CAS, word, sizeof *word, value, expected,
                                         order, scope);
}

GPUSYNC_DEVICE_API uint64_t gpusync_atomic_cas_u64(volatile uint64_t *word, uint64_t expected,
                                                   uint64_t value, gpusync_order order,
                                                   gpusync_scope scope)
{
    return gpusync_priv_atomic(GPUSYNC_PRIV_CAS, word, sizeof *word, value, expected, order, scope);
}

GPUSYNC_DEVICE_API uint32_t gpusync_atomic_add_u32(volatile uint32_t *word, uint32_t value,
                                                   gpusync_order order, gpusync_scope scope)
{
    return (uint32_t)gpusync_priv_atomic(GPUSYNC_PRIV_ADD, word, sizeof *word, value, 0, order,
                                         scope);
}

GPUSYNC_DEVICE_API uint64_t gpusync_atomic_add_u64(volatile uint64_t *word, uint64_t value,
                                                   gpusync_order order, gpusync_scope scope)
{
    return gpusync_priv_atomic(GPUSYNC_PRIV_ADD, word, sizeof *word, value, 0, order, scope);
}

GPUSYNC_DEVICE_API uint32_t gpusync_atomic_min_u32(volatile uint32_t *word, uint32_t value,
                                                   gpusync_order order, gpusync_scope scope)
{
    return (uint32_t)gpusync_priv_atomic(GPUSYNC_PRIV_MIN, word, sizeof *word, value, 0, order,
                                         scope);
}

GPUSYNC_DEVICE_API uint64_t gpusync_atomic_min_u64(volatile uint64_t *word, uint64_t value,
                                                   gpusync_order order, gpusync_scope scope)
{
    return gpusync_priv_atomic(GPUSYNC_PRIV_MIN, word, sizeof *word, value, 0, order, scope);
}

GPUSYNC_DEVICE_API int32_t gpusync_atomic_min_i32(volatile int32_t *word, int32_t value,
                                                  gpusync_order order, gpusync_scope scope)
{
    return (int32_t)gpusync_priv_atomic(GPUSYNC_PRIV_SIGNED_MIN, word, sizeof *word,
                                        (uint32_t)value, 0, order, scope);
}

GPUSYNC_DEVICE_API int64_t gpusync_atomic_min_i64(volatile int64_t *word, int64_t value,
                                                  gpusync_order order, gpusync_scope scope)
{
    return (int64_t)gpusync_priv_atomic(GPUSYNC_PRIV_SIGNED_MIN, word, sizeof *word,
                                        (uint64_t)value, 0, order, scope);
}

GPUSYNC_DEVICE_API uint32_t gpusync_atomic_max_u32(volatile uint32_t *word, uint32_t value,
                                                   gpusync_order order, gpusync_scope scope)
{
    return (uint32_t)gpusync_priv_atomic(GPUSYNC_PRIV_MAX, word, sizeof *word, value, 0, order,
                                         scope);
}

GPUSYNC_DEVICE_API uint64_t gpusync_atomic_max_u64(volatile uint64_t *word, uint64_t value,
                                                   gpusync_order order, gpusync_scope scope)
{
    return gpusync_priv_atomic(GPUSYNC_PRIV_MAX, word, sizeof *word, value, 0, order, scope);
}

GPUSYNC_DEVICE_API int32_t gpusync_atomic_max_i32(volatile int32_t *word, int32_t value,
                                                  gpusync_order order, gpusync_scope scope)
{
    return (int32_t)gpusync_priv_atomic(GPUSYNC_PRIV_SIGNED_MAX, word, sizeof *word,
                                        (uint32_t)value, 0, order, scope);
}

GPUSYNC_DEVICE_API int64_t gpusync_atomic_max_i64(volatile int64_t *word, int64_t value,
                                                  gpusync_order order, gpusync_scope scope)
{
    return (int64_t)gpusync_priv_atomic(GPUSYNC_PRIV_SIGNED_MAX, word, sizeof *word,
                                        (uint64_t)value, 0, order, scope);
}

GPUSYNC_DEVICE_API uint32_t gpusync_atomic_and_u32(volatile uint32_t *word, uint32_t value,
                                                   gpusync_order order, gpusync_scope scope)
{
    return (uint32_t)gpusync_priv_atomic(GPUSYNC_PRIV_AND, word, sizeof *word, value, 0, order,
                                         scope);
}

GPUSYNC_DEVICE_API uint64_t gpusync_atomic_and_u64(volatile uint64_t *word, uint64_t value,
                                                   gpusync_order order, gpusync_scope scope)
{
    return gpusync_priv_atomic(GPUSYNC_PRIV_AND, word, sizeof *word, value, 0, order, scope);
}

GPUSYNC_DEVICE_API uint32_t gpusync_atomic_or_u32(volatile uint32_t *word, uint32_t value,
                                                  gpusync_order order, gpusync_scope scope)
{
    return (uint32_t)gpusync_priv_atomic(GPUSYNC_PRIV_OR, word, sizeof *word, value, 0, order,
                                         scope);
}

GPUSYNC_DEVICE_API uint64_t gpusync_atomic_or_u64(volatile uint64_t *word, uint64_t value,
                                                  gpusync_order order, gpusync_scope scope)
{
    return gpusync_priv_atomic(GPUSYNC_PRIV_OR, word, sizeof *word, value, 0, order, scope);
}

GPUSYNC_DEVICE_API void gpusync_fence_async(void)
{
    gpusync_arch_fence_async();
}

GPUSYNC_PRIV_END

#endif
