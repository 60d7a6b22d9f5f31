/* Arithmetic on the six reducible types, each carried in the low bits of a 64-bit word so that a
 * reduction is written once. The type is always a constant, so the tests on it fold. */
#ifndef GPUSYNC_IMPL_GROUP_NUMBER_H
#define GPUSYNC_IMPL_GROUP_NUMBER_H

#include <gpusync/types.h>

GPUSYNC_PRIV_BEGIN

typedef enum gpusync_priv_type {
    GPUSYNC_PRIV_I32,
    GPUSYNC_PRIV_U32,
    GPUSYNC_PRIV_F32,
    GPUSYNC_PRIV_I64,
    GPUSYNC_PRIV_U64,
    GPUSYNC_PRIV_F64
} gpusync_priv_type;

typedef union gpusync_priv_number {
    uint32_t u32;
    float f32;
    uint64_t u64;
    double f64;
} gpusync_priv_number;

GPUSYNC_PRIV_INLINE int gpusync_priv_is_64(gpusync_priv_type type)
{
    return type >= GPUSYNC_PRIV_I64;
}

GPUSYNC_PRIV_INLINE int gpusync_priv_is_float(gpusync_priv_type type)
{
    return type == GPUSYNC_PRIV_F32 || type == GPUSYNC_PRIV_F64;
}

GPUSYNC_PRIV_INLINE int gpusync_priv_op_is_valid(gpusync_priv_type type, gpusync_op op)
{
    return (uint32_t)op <= (gpusync_priv_is_float(type) ? GPUSYNC_OP_MAX : GPUSYNC_OP_OR);
}

GPUSYNC_PRIV_INLINE uint64_t gpusync_priv_f32_bits(float value)
{
    gpusync_priv_number number;
    number.f32 = value;
    return number.u32;
}

GPUSYNC_PRIV_INLINE float gpusync_priv_bits_f32(uint64_t bits)
{
    gpusync_priv_number number;
    number.u32 = (uint32_t)bits;
    return number.f32;
}

GPUSYNC_PRIV_INLINE uint64_t gpusync_priv_f64_bits(double value)
{
    gpusync_priv_number number;
    number.f64 = value;
    return number.u64;
}

GPUSYNC_PRIV_INLINE double gpusync_priv_bits_f64(uint64_t bits)
{
    gpusync_priv_number number;
    number.u64 = bits;
    return number.f64;
}

GPUSYNC_PRIV_INLINE uint64_t gpusync_priv_sign_bit(gpusync_priv_type type)
{
    return (uint64_t)1 << (gpusync_priv_is_64(type) ? 63 : 31);
}

GPUSYNC_PRIV_INLINE uint64_t gpusync_priv_all_bits(gpusync_priv_type type)
{
    return 2 * gpusync_priv_sign_bit(type) - 1;
}

/* Maps a value to an unsigned one in the same order, with -0 below +0. */
GPUSYNC_PRIV_INLINE uint64_t gpusync_priv_sort_key(gpusync_priv_type type, uint64_t bits)
{
    const uint64_t sign = gpusync_priv_sign_bit(type);
    if (type == GPUSYNC_PRIV_U32 || type == GPUSYNC_PRIV_U64)
        return bits;
    return bits ^
           (gpusync_priv_is_float(type) && (bits & sign) ? gpusync_priv_all_bits(type) : sign);
}

GPUSYNC_PRIV_INLINE uint64_t gpusync_priv_from_sort_key(gpusync_priv_type type, uint64_t key)
{
    if (!gpusync_priv_is_float(type))
        return gpusync_priv_sort_key(type, key);
    return key & gpusync_priv_sign_bit(type) ? key ^ gpusync_priv_sign_bit(type)
                                             : key ^ gpusync_priv_all_bits(type);
}

GPUSYNC_PRIV_INLINE uint64_t gpusync_priv_infinity(gpusync_priv_type type)
{
    return type == GPUSYNC_PRIV_F32 ? 0x7F800000 : (uint64_t)0x7FF00000 << 32;
}

/* By its bits, so that -ffast-math does not change the answer. */
GPUSYNC_PRIV_INLINE int gpusync_priv_is_nan(gpusync_priv_type type, uint64_t bits)
{
    return gpusync_priv_is_float(type) &&
           (bits & ~gpusync_priv_sign_bit(type)) > gpusync_priv_infinity(type);
}

/* Commutative, so that both sides of an exchange get the same result. */
GPUSYNC_PRIV_INLINE uint64_t gpusync_priv_combine(gpusync_priv_type type, gpusync_op op, uint64_t a,
                                                  uint64_t b)
{
    if (op == GPUSYNC_OP_AND)
        return a & b;
    if (op == GPUSYNC_OP_OR)
        return a | b;
    if (op != GPUSYNC_OP_SUM) {
        if (gpusync_priv_is_nan(type, a) || gpusync_priv_is_nan(type, b))
            return gpusync_priv_is_nan(type, a) ? b : a;
        return (gpusync_priv_sort_key(type, a) < gpusync_priv_sort_key(type, b)) ==
                       (op == GPUSYNC_OP_MIN)
                   ? a
                   : b;
    }
    if (type == GPUSYNC_PRIV_F32)
        return gpusync_priv_f32_bits(gpusync_priv_bits_f32(a) + gpusync_priv_bits_f32(b));
    if (type == GPUSYNC_PRIV_F64)
        return gpusync_priv_f64_bits(gpusync_priv_bits_f64(a) + gpusync_priv_bits_f64(b));
    return (a + b) & gpusync_priv_all_bits(type);
}

/* The value that changes nothing. For floating point that is -0 in a sum, and otherwise a NaN. */
GPUSYNC_PRIV_INLINE uint64_t gpusync_priv_identity(gpusync_priv_type type, gpusync_op op)
{
    if (gpusync_priv_is_float(type))
        return op == GPUSYNC_OP_SUM ? gpusync_priv_sign_bit(type) : gpusync_priv_all_bits(type);
    const uint64_t key =
        op == GPUSYNC_OP_MIN || op == GPUSYNC_OP_AND ? gpusync_priv_all_bits(type) : 0;
    return op == GPUSYNC_OP_MIN || op == GPUSYNC_OP_MAX ? gpusync_priv_sort_key(type, key) : key;
}

GPUSYNC_PRIV_END

#endif
