/* Instructions that move words between lanes or registers. */
#include "numbers.h"
#include "wave.h"

static void read_lane(struct wave *wave, const struct instruction *instruction)
{
    const struct operand *operands = instruction->operands;
    const uint64_t lane = read_scalar(wave, &operands[2]) % wave->width;
    write_scalar(wave, &operands[0], lanes_of(wave, &operands[1], 0)[lane]);
}

static void read_first_lane(struct wave *wave, const struct instruction *instruction)
{
    const struct operand *operands = instruction->operands;
    write_scalar(wave, &operands[0], lanes_of(wave, &operands[1], 0)[active_lanes(wave).first]);
}

static void write_lane(struct wave *wave, const struct instruction *instruction)
{
    const struct operand *operands = instruction->operands;
    const uint64_t lane = read_scalar(wave, &operands[2]) % wave->width;
    lanes_of(wave, &operands[0], 0)[lane] = (uint32_t)read_scalar(wave, &operands[1]);
}

/* Each lane reads the one at a byte address. An inactive lane gives 0. */
static void permute(struct wave *wave, const struct instruction *instruction)
{
    const struct active active = active_lanes(wave);
    const uint32_t *addresses = lanes_of(wave, &instruction->operands[1], 0);
    const uint32_t *data = lanes_of(wave, &instruction->operands[2], 0);
    uint64_t values[MOST_LANES];
    FOR_SPAN (lane, active) {
        const uint32_t from =
            (addresses[lane] + (uint32_t)instruction->offsets[0]) / 4 % wave->width;
        values[lane] = active.mask >> from & 1 ? data[from] : 0;
    }
    write_lanes(wave, &instruction->operands[0], active, values);
}

static void swap(struct wave *wave, const struct instruction *instruction)
{
    const struct active active = active_lanes(wave);
    uint64_t values[2][MOST_LANES];
    for (int i = 0; i < 2; i++)
        read_lanes(wave, &instruction->operands[i], active, values[i]);
    for (int i = 0; i < 2; i++)
        write_lanes(wave, &instruction->operands[i], active, values[1 - i]);
}

bool decode_lanes(struct instruction *instruction)
{
    static const struct named_opcode opcodes[] = {{"v_readlane_b32", read_lane},
                                                  {"v_readfirstlane_b32", read_first_lane},
                                                  {"v_writelane_b32", write_lane},
                                                  {"ds_bpermute_b32", permute},
                                                  {"v_swap_b32", swap}};
    return decode_by_name(instruction, opcodes, COUNT_OF(opcodes));
}
