/** @file
 * Atomics on aligned words of global or shared memory. Each is the target's instruction, and
 * returns what the word held before.
 *
 * Callers:  any thread.
 * Ordering: as in C11, an acquire that reads what a release wrote sees all that came before that.
 *           The scope must include every thread that uses the word.
 * Links:    beyond the device, all but loads and stores need a link that has atomics. */
#ifndef GPUSYNC_DEVICE_ATOMIC_H
#define GPUSYNC_DEVICE_ATOMIC_H

#include <gpusync/device/thread.h>

GPUSYNC_PRIV_BEGIN

/** Reads the word. Of @p order, only the acquire counts. */
GPUSYNC_DEVICE_API uint32_t gpusync_atomic_load_u32(const volatile uint32_t *word,
                                                    gpusync_order order, gpusync_scope scope);

/** As gpusync_atomic_load_u32(). */
GPUSYNC_DEVICE_API uint64_t gpusync_atomic_load_u64(const volatile uint64_t *word,
                                                    gpusync_order order, gpusync_scope scope);

/** Writes the word. Of @p order, only the release counts. */
GPUSYNC_DEVICE_API void gpusync_atomic_store_u32(volatile uint32_t *word, uint32_t value,
                                                 gpusync_order order, gpusync_scope scope);

/** As gpusync_atomic_store_u32(). */
GPUSYNC_DEVICE_API void gpusync_atomic_store_u64(volatile uint64_t *word, uint64_t value,
                                                 gpusync_order order, gpusync_scope scope);

/** Replaces the word with @p value. */
GPUSYNC_DEVICE_API uint32_t gpusync_atomic_exchange_u32(volatile uint32_t *word, uint32_t value,
                                                        gpusync_order order, gpusync_scope scope);

/** As gpusync_atomic_exchange_u32(). */
GPUSYNC_DEVICE_API uint64_t gpusync_atomic_exchange_u64(volatile uint64_t *word, uint64_t value,
                                                        gpusync_order order, gpusync_scope scope);

/** Replaces the word with @p value if it holds @p expected, which it then returns. It never fails
 * spuriously, and @p order holds either way. */
GPUSYNC_DEVICE_API uint32_t gpusync_atomic_cas_u32(volatile uint32_t *word, uint32_t expected,
                                                   uint32_t value, gpusync_order order,
                                                   gpusync_scope scope);

/** As gpusync_atomic_cas_u32(). */
GPUSYNC_DEVICE_API uint64_t gpusync_atomic_cas_u64(volatile uint64_t *word, uint64_t expected,
                                                   uint64_t value, gpusync_order order,
                                                   gpusync_scope scope);

/** Adds @p value, and wraps around. */
GPUSYNC_DEVICE_API uint32_t gpusync_atomic_add_u32(volatile uint32_t *word, uint32_t value,
                                                   gpusync_order order, gpusync_scope scope);

/** As gpusync_atomic_add_u32(). */
GPUSYNC_DEVICE_API uint64_t gpusync_atomic_add_u64(volatile uint64_t *word, uint64_t value,
                                                   gpusync_order order, gpusync_scope scope);

/** Keeps the smaller of the word and @p value. */
GPUSYNC_DEVICE_API uint32_t gpusync_atomic_min_u32(volatile uint32_t *word, uint32_t value,
                                                   gpusync_order order, gpusync_scope scope);

/** As gpusync_atomic_min_u32(). */
GPUSYNC_DEVICE_API uint64_t gpusync_atomic_min_u64(volatile uint64_t *word, uint64_t value,
                                                   gpusync_order order, gpusync_scope scope);

/** As gpusync_atomic_min_u32(). */
GPUSYNC_DEVICE_API int32_t gpusync_atomic_min_i32(volatile int32_t *word, int32_t value,
                                                  gpusync_order order, gpusync_scope scope);

/** As gpusync_atomic_min_u32(). */
GPUSYNC_DEVICE_API int64_t gpusync_atomic_min_i64(volatile int64_t *word, int64_t value,
                                                  gpusync_order order, gpusync_scope scope);

/** Keeps the larger of the word and @p value. */
GPUSYNC_DEVICE_API uint32_t gpusync_atomic_max_u32(volatile uint32_t *word, uint32_t value,
                                                   gpusync_order order, gpusync_scope scope);

/** As gpusync_atomic_max_u32(). */
GPUSYNC_DEVICE_API uint64_t gpusync_atomic_max_u64(volatile uint64_t *word, uint64_t value,
                                                   gpusync_order order, gpusync_scope scope);

/** As gpusync_atomic_max_u32(). */
GPUSYNC_DEVICE_API int32_t gpusync_atomic_max_i32(volatile int32_t *word, int32_t value,
                                                  gpusync_order order, gpusync_scope scope);

/** As gpusync_atomic_max_u32(). */
GPUSYNC_DEVICE_API int64_t gpusync_atomic_max_i64(volatile int64_t *word, int64_t value,
                                                  gpusync_order order, gpusync_scope scope);

/** Clears the bits that @p value lacks. */
GPUSYNC_DEVICE_API uint32_t gpusync_atomic_and_u32(volatile uint32_t *word, uint32_t value,
                                                   gpusync_order order, gpusync_scope scope);

/** As gpusync_atomic_and_u32(). */
GPUSYNC_DEVICE_API uint64_t gpusync_atomic_and_u64(volatile uint64_t *word, uint64_t value,
                                                   gpusync_order order, gpusync_scope scope);

/** Sets the bits of @p value. */
GPUSYNC_DEVICE_API uint32_t gpusync_atomic_or_u32(volatile uint32_t *word, uint32_t value,
                                                  gpusync_order order, gpusync_scope scope);

/** As gpusync_atomic_or_u32(). */
GPUSYNC_DEVICE_API uint64_t gpusync_atomic_or_u64(volatile uint64_t *word, uint64_t value,
                                                  gpusync_order order, gpusync_scope scope);

/** Orders the caller's loads and stores with asynchronous copies, such as NVIDIA's bulk and tensor
 * copies. Call it after writing what such a copy will read, or after acquiring that from another
 * block, and before the copy starts. It waits for no copy, and is nothing on targets with none. */
GPUSYNC_DEVICE_API void gpusync_fence_async(void);

GPUSYNC_PRIV_END

#ifndef GPUSYNC_PRIV_LINKED
#include <gpusync/impl/atomic.h>
#endif

#endif
