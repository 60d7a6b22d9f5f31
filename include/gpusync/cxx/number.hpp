/* Which C function serves each of C++'s numbers. Both long and long long are here, though only one
 * is int64_t. */
#ifndef GPUSYNC_CXX_NUMBER_HPP
#define GPUSYNC_CXX_NUMBER_HPP

#include <gpusync/device.h>

template <typename T> struct gpusync_priv_cxx_number {
    static_assert(sizeof(T) == 0, "gpusync takes integers and floats of 32 and 64 bits");
};

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define GPUSYNC_PRIV_CXX_CALL(member, function)                              \
    template <typename... Arguments>                                         \
    static GPUSYNC_PRIV_MEMBER gpusync_status member(Arguments... arguments) \
    {                                                                        \
        return function(arguments...);                                       \
    }

#define GPUSYNC_PRIV_CXX_NUMBER(T, c_type, suffix, width)                           \
    template <> struct gpusync_priv_cxx_number<T> {                                 \
        typedef c_type type;                                                        \
        typedef uint##width##_t word;                                               \
        union bits {                                                                \
            T value;                                                                \
            word raw;                                                               \
        };                                                                          \
        GPUSYNC_PRIV_CXX_CALL(reduce, gpusync_group_reduce_##suffix)                \
        GPUSYNC_PRIV_CXX_CALL(scan, gpusync_group_scan_##suffix)                    \
        GPUSYNC_PRIV_CXX_CALL(reduce_threads, gpusync_grid_reduce_threads_##suffix) \
        GPUSYNC_PRIV_CXX_CALL(reduce_leaders, gpusync_grid_reduce_##suffix)         \
        GPUSYNC_PRIV_CXX_CALL(broadcast, gpusync_group_broadcast_u##width)          \
        GPUSYNC_PRIV_CXX_CALL(shuffle, gpusync_group_shuffle_u##width)              \
        GPUSYNC_PRIV_CXX_CALL(wait, gpusync_watch_wait_u##width)                    \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

GPUSYNC_PRIV_CXX_NUMBER(int, int32_t, i32, 32);
GPUSYNC_PRIV_CXX_NUMBER(unsigned, uint32_t, u32, 32);
GPUSYNC_PRIV_CXX_NUMBER(long, int64_t, i64, 64);
GPUSYNC_PRIV_CXX_NUMBER(unsigned long, uint64_t, u64, 64);
GPUSYNC_PRIV_CXX_NUMBER(long long, int64_t, i64, 64);
GPUSYNC_PRIV_CXX_NUMBER(unsigned long long, uint64_t, u64, 64);
GPUSYNC_PRIV_CXX_NUMBER(float, float, f32, 32);
GPUSYNC_PRIV_CXX_NUMBER(double, double, f64, 64);

#endif
