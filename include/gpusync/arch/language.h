/** @file
 * How each compiler spells kernels, device functions and shared memory.
 *
 * @def GPUSYNC_KERNEL(name, type, argument)
 * Starts a kernel for gpusync_launch(), which takes one struct by value. The body follows.
 * @def GPUSYNC_DEVICE
 * Starts a function of the caller's own that kernels call.
 * @def GPUSYNC_GLOBAL
 * Starts a device variable that the host can find by name.
 * @def GPUSYNC_SHARED(type, name, count)
 * Declares @p name as a pointer to @p count uninitialised objects shared by the block.
 * @def GPUSYNC_DYNAMIC_SHARED(type, name)
 * Declares @p name as a pointer to the shared memory that the launch asked for.
 * @def GPUSYNC_MUST_USE
 * Marks a status that the compiler warns of dropping, under -DGPUSYNC_WARN_UNUSED_STATUS. A call
 * whose failure later calls return too, such as opening a session, has no mark.
 */
#ifndef GPUSYNC_ARCH_LANGUAGE_H
#define GPUSYNC_ARCH_LANGUAGE_H

#ifdef __CUDACC_RTC__
/* NVRTC has no system headers, so its users declare these types themselves, and not all alike. We
 * keep one that is declared already, and otherwise agree with libcu++. A parameter `int(name)`
 * tells which: it is a function if the name is a type, and else an int. */
extern "C++" {
template <typename Probe, typename Otherwise> struct gpusync_priv_declared {
    typedef Otherwise type;
};
template <typename Type, typename Otherwise>
struct gpusync_priv_declared<void(int (*)(Type)), Otherwise> {
    typedef Type type;
};
#ifndef int32_t
typedef gpusync_priv_declared<void(int(int32_t)), signed int>::type int32_t;
#endif
#ifndef uint32_t
typedef gpusync_priv_declared<void(int(uint32_t)), unsigned int>::type uint32_t;
#endif
#ifndef int64_t
typedef gpusync_priv_declared<void(int(int64_t)), signed long long>::type int64_t;
#endif
#ifndef uint64_t
typedef gpusync_priv_declared<void(int(uint64_t)), unsigned long long>::type uint64_t;
#endif
}
#else
#include <stddef.h>
#include <stdint.h>
#endif

#ifdef __cplusplus
#define GPUSYNC_PRIV_BEGIN extern "C" {
#define GPUSYNC_PRIV_END }
#define GPUSYNC_PRIV_NULL nullptr
#define GPUSYNC_PRIV_ZERO \
    {                     \
    }
#define GPUSYNC_PRIV_EXTERN extern "C"
#define GPUSYNC_PRIV_ASSERT(condition) static_assert(condition, #condition)
#else
#define GPUSYNC_PRIV_BEGIN
#define GPUSYNC_PRIV_END
#define GPUSYNC_PRIV_NULL ((void *)0)
#define GPUSYNC_PRIV_ZERO {0}
#define GPUSYNC_PRIV_EXTERN
#define GPUSYNC_PRIV_ASSERT(condition) _Static_assert(condition, #condition)
#endif

#define GPUSYNC_API __attribute__((visibility("default")))

#ifdef GPUSYNC_WARN_UNUSED_STATUS
#define GPUSYNC_MUST_USE __attribute__((warn_unused_result))
#else
#define GPUSYNC_MUST_USE
#endif

#if defined(__HIP__) || defined(__AMDGCN__)
#define GPUSYNC_PRIV_AMDGPU 1
#define GPUSYNC_PRIV_ENTRY amdgpu_kernel
#elif defined(__CUDACC__) || defined(__CUDA__) || defined(__NVPTX__)
#define GPUSYNC_PRIV_NVPTX 1
#define GPUSYNC_PRIV_ENTRY nvptx_kernel
#endif

/* Type names and declarators cannot be parenthesised. NOLINTBEGIN(bugprone-macro-parentheses) */
#if defined(__HIP__) || defined(__CUDACC__) || defined(__CUDA__)

#ifdef __HIP__
#include <hip/hip_runtime.h>
#define GPUSYNC_PRIV_OCCUPANCY hipOccupancyMaxActiveBlocksPerMultiprocessor
#define GPUSYNC_PRIV_RESOLVE(found, function) (void)(function) /* HIP has no clusters */
#define GPUSYNC_PRIV_GET_DEVICE hipGetDevice
#define GPUSYNC_PRIV_BACKEND GPUSYNC_BACKEND_HIP
#elif !defined(__CUDACC_RTC__)
#define GPUSYNC_PRIV_OCCUPANCY cudaOccupancyMaxActiveBlocksPerMultiprocessor
#define GPUSYNC_PRIV_RESOLVE(found, function) \
    (void)cudaGetFuncBySymbol(reinterpret_cast<cudaFunction_t *>(found), function)
#define GPUSYNC_PRIV_GET_DEVICE cudaGetDevice
#define GPUSYNC_PRIV_BACKEND GPUSYNC_BACKEND_CUDA
#endif
#define GPUSYNC_PRIV_SINGLE_SOURCE 1
#define GPUSYNC_PRIV_ON_DEVICE __device__
#ifdef __CUDACC_RTC__
#define GPUSYNC_PRIV_ON_HOST
#else
#define GPUSYNC_PRIV_ON_HOST __host__
#endif
#define GPUSYNC_GLOBAL __device__
#define GPUSYNC_KERNEL(name, type, argument) extern "C" __global__ void name(type argument)
#define GPUSYNC_SHARED(type, name, count)              \
    __shared__ type gpusync_priv_shared_##name[count]; \
    type *const name = gpusync_priv_shared_##name
#define GPUSYNC_DYNAMIC_SHARED(type, name)                                      \
    extern __shared__ __attribute__((aligned(16))) char gpusync_priv_dynamic[]; \
    type *const name = (type *)(void *)gpusync_priv_dynamic

#elif defined(GPUSYNC_PRIV_ENTRY) /* freestanding C for a GPU */

#define GPUSYNC_PRIV_ON_DEVICE
#define GPUSYNC_PRIV_ON_HOST
#define GPUSYNC_GLOBAL __attribute__((used, visibility("protected")))
#define GPUSYNC_KERNEL(name, type, argument)                                               \
    __attribute__((GPUSYNC_PRIV_ENTRY, visibility("protected"))) void name(type argument); \
    __attribute__((GPUSYNC_PRIV_ENTRY)) void name(type argument)
#define GPUSYNC_SHARED(type, name, count)                                                \
    static __attribute__((address_space(3),                                              \
                          loader_uninitialized)) type gpusync_priv_shared_##name[count]; \
    type *const name = (type *)gpusync_priv_shared_##name
#define GPUSYNC_DYNAMIC_SHARED(type, name)                                             \
    extern __attribute__((address_space(3), aligned(16))) char gpusync_priv_dynamic[]; \
    type *const name = (type *)(void *)gpusync_priv_dynamic

#else /* the CPU back end; these expand to names from arch/cpu.h */

#define GPUSYNC_PRIV_ON_DEVICE
#define GPUSYNC_PRIV_ON_HOST
#define GPUSYNC_GLOBAL __attribute__((used, visibility("default")))
#define GPUSYNC_KERNEL(name, type, argument)                                                      \
    static void name(type argument);                                                              \
    static void gpusync_priv_enter_##name(gpusync_priv_cpu_thread *self, const void *bytes)       \
    {                                                                                             \
        gpusync_priv_cpu_resume(self);                                                            \
        if (self)                                                                                 \
            name(*(type const *)bytes);                                                           \
    }                                                                                             \
    GPUSYNC_PRIV_EXTERN GPUSYNC_GLOBAL const gpusync_priv_cpu_kernel gpusync_priv_kernel_##name = \
        {GPUSYNC_PRIV_CPU_VERSION, sizeof(type), gpusync_priv_enter_##name};                      \
    static void name(type argument)
#define GPUSYNC_SHARED(type, name, count)                                           \
    static char gpusync_priv_shared_##name;                                         \
    type *const name = (type *)gpusync_priv_cpu_shared(&gpusync_priv_shared_##name, \
                                                       sizeof(type) * (count), __alignof__(type))
#define GPUSYNC_DYNAMIC_SHARED(type, name) \
    type *const name = (type *)gpusync_priv_cpu_self()->block->dynamic_shared

#endif
/* NOLINTEND(bugprone-macro-parentheses) */

#define GPUSYNC_DEVICE static inline GPUSYNC_PRIV_ON_DEVICE

/* Forced inlining is what folds a group's kind tag and keeps sessions in registers. In a debug
 * build it would only pile every function's variables into the kernel's. */
#if defined(GPUSYNC_PRIV_ENTRY) && !defined(__CUDACC_DEBUG__) && \
    (defined(__OPTIMIZE__) || defined(__NVCC__) || defined(__CUDACC_RTC__))
#define GPUSYNC_PRIV_FORCED __attribute__((always_inline))
#else
#define GPUSYNC_PRIV_FORCED
#endif
#define GPUSYNC_PRIV_INLINE GPUSYNC_DEVICE GPUSYNC_PRIV_FORCED
#define GPUSYNC_PRIV_MEMBER inline GPUSYNC_PRIV_ON_DEVICE GPUSYNC_PRIV_FORCED /* of a C++ class */
#define GPUSYNC_PRIV_ANYWHERE GPUSYNC_PRIV_INLINE GPUSYNC_PRIV_ON_HOST

/* The bitcode library defines these as empty, which turns the inline API into real symbols. */
#ifndef GPUSYNC_DEVICE_API
#define GPUSYNC_PRIV_API_IS_INLINE
#define GPUSYNC_DEVICE_API GPUSYNC_PRIV_INLINE
#define GPUSYNC_COMMON_API GPUSYNC_PRIV_ANYWHERE
#endif

#if defined(__clang__) || defined(__CUDACC__)
#define GPUSYNC_PRIV_NO_UNROLL _Pragma("unroll 1")
#else
#define GPUSYNC_PRIV_NO_UNROLL
#endif

/* Shows in a GPU's assembly where the handling of a failure starts. */
#ifdef GPUSYNC_PRIV_ENTRY
#define GPUSYNC_PRIV_FAILING() __asm__ volatile("// MARK_FAILING")
#else
#define GPUSYNC_PRIV_FAILING() (void)0
#endif

#define GPUSYNC_PRIV_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define GPUSYNC_PRIV_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

#endif
