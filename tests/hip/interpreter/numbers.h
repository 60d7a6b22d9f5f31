/* The ways in which instructions read a register's bits, and arithmetic that C lacks. */
#ifndef TESTS_HIP_INTERPRETER_NUMBERS_H
#define TESTS_HIP_INTERPRETER_NUMBERS_H

#include <math.h>
#include <stdint.h>
#include <string.h>

static inline uint64_t low_bits(uint64_t count)
{
    return count >= 64 ? UINT64_MAX : ((uint64_t)1 << count) - 1;
}

static inline uint64_t field(uint64_t value, uint64_t shift, uint64_t bits)
{
    return value >> shift & low_bits(bits);
}

static inline int64_t sign_extend(uint64_t value, uint64_t bits)
{
    return bits ? (int64_t)(value << (64 - bits)) >> (64 - bits) : 0;
}

static inline int64_t i32(uint64_t bits)
{
    return (int32_t)bits;
}

static inline uint64_t u24(uint64_t bits)
{
    return bits & 0xFFFFFF;
}

static inline uint64_t u16(uint64_t bits)
{
    return bits & 0xFFFF;
}

static inline float f32(uint64_t bits)
{
    return (union {
               uint32_t bits;
               float real;
           }){.bits = (uint32_t)bits}
        .real;
}

static inline double f64(uint64_t bits)
{
    return (union {
               uint64_t bits;
               double real;
           }){.bits = bits}
        .real;
}

static inline uint64_t float_bits(float real)
{
    return (union {
               uint32_t bits;
               float real;
           }){.real = real}
        .bits;
}

static inline uint64_t double_bits(double real)
{
    return (union {
               uint64_t bits;
               double real;
           }){.real = real}
        .bits;
}

static inline uint64_t smaller(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t larger(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

/* Conversions saturate, and make 0 of a NaN. */
static inline int64_t to_integer(double real, double least, double most)
{
    return isnan(real) ? 0 : (int64_t)fmin(fmax(real, least), most);
}

static inline int lowest_bit(uint64_t bits)
{
    return bits ? __builtin_ctzll(bits) : -1;
}

static inline int leading_zeros(uint64_t bits, int width)
{
    return bits ? __builtin_clzll(bits) - (64 - width) : -1;
}

static inline uint64_t reverse_bits(uint64_t bits)
{
    uint64_t reversed = 0;
    for (int i = 0; i < 32; i++)
        reversed |= (bits >> i & 1) << (31 - i);
    return reversed;
}

#endif
