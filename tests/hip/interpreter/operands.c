/* Reading and writing an operand in every active lane. */
#include "numbers.h"
#include "wave.h"

static uint64_t apply_modifiers(const struct operand *operand, uint64_t value)
{
    const uint64_t sign = (uint64_t)1 << (operand->words > 1 ? 63 : 31);
    if (operand->bits)
        value = field(value, operand->shift, operand->bits);
    if (operand->bits && operand->extends_sign)
        value = (uint32_t)sign_extend(value, operand->bits);
    return (operand->absolute ? value & ~sign : value) ^ (operand->negated ? sign : 0);
}

void read_lanes(const struct wave *wave, const struct operand *operand, struct active active,
                uint64_t *restrict values)
{
    if (operand->kind == CONSTANT || operand->kind == SGPR) {
        const uint64_t value = read_scalar(wave, operand);
        FOR_SPAN (lane, active)
            values[lane] = value;
    } else if (operand->words == 1) {
        const uint32_t *low = lanes_of(wave, operand, 0);
        FOR_SPAN (lane, active)
            values[lane] = low[lane];
    } else {
        const uint32_t *low = lanes_of(wave, operand, 0);
        const uint32_t *high = lanes_of(wave, operand, 1);
        FOR_SPAN (lane, active)
            values[lane] = low[lane] | (uint64_t)high[lane] << 32;
    }
    if (operand->bits || operand->absolute || operand->negated)
        FOR_SPAN (lane, active)
            values[lane] = apply_modifiers(operand, values[lane]);
}

void write_lanes(struct wave *wave, const struct operand *operand, struct active active,
                 const uint64_t *restrict values)
{
    if (operand->bits) {
        uint32_t *to = lanes_of(wave, operand, 0);
        const uint64_t part = low_bits(operand->bits) << operand->shift;
        const uint64_t kept = operand->keeps_the_rest ? ~part : 0;
        FOR_ACTIVE (lane, active)
            to[lane] = (uint32_t)((values[lane] << operand->shift & part) | (to[lane] & kept));
        return;
    }
    const bool has_gaps = active.mask >> active.first != low_bits(active.end - active.first);
    for (uint32_t word = 0; word < operand->words; word++) {
        uint32_t *to = lanes_of(wave, operand, word);
        if (has_gaps) {
            FOR_ACTIVE (lane, active)
                to[lane] = (uint32_t)(values[lane] >> 32 * word);
        } else {
            FOR_SPAN (lane, active)
                to[lane] = (uint32_t)(values[lane] >> 32 * word);
        }
    }
}
