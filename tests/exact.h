/* The exact sum of doubles, in fixed point. */
#ifndef TESTS_EXACT_H
#define TESTS_EXACT_H

#include <float.h>
#include <math.h>
#include <stdint.h>

#define LEAST_EXPONENT (DBL_MIN_EXP - DBL_MANT_DIG)
#define DIGIT_BITS 24
#define DIGITS ((DBL_MAX_EXP - LEAST_EXPONENT) / DIGIT_BITS + 1)

/* Digit i counts units of 2^(LEAST_EXPONENT + i * DIGIT_BITS), and has room for its carries. */
struct exact {
    int64_t digits[DIGITS];
};

static inline void add_exactly(struct exact *sum, double finite)
{
    while (finite != 0) {
        const int digit = (ilogb(finite) - LEAST_EXPONENT) / DIGIT_BITS;
        const int exponent = LEAST_EXPONENT + digit * DIGIT_BITS;
        const double units = trunc(ldexp(finite, -exponent));
        sum->digits[digit] += (int64_t)units;
        finite -= ldexp(units, exponent);
    }
}

/* From the top, so that it rounds only once cancellation is over. */
static inline long double value_of_exact(const struct exact *sum)
{
    long double value = 0;
    for (int digit = DIGITS - 1; digit >= 0; digit--)
        value += ldexpl((long double)sum->digits[digit], LEAST_EXPONENT + digit * DIGIT_BITS);
    return value;
}

#endif
