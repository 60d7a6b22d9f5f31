/* Comparisons, scalar and vector. Their names are such as v_cmpx_lt_u64. */
#include <stdio.h>

#include "numbers.h"
#include "wave.h"

/* A relation is the set of these for which it holds. */
enum order {
    LESS = 1,
    EQUAL = 2,
    GREATER = 4,
    UNORDERED = 8
};

#define DEFINE(name, convert)                                                          \
    static uint64_t name(const uint64_t *a, const uint64_t *b, uint32_t relation,      \
                         struct active active)                                         \
    {                                                                                  \
        uint64_t mask = 0;                                                             \
        FOR_SPAN (lane, active) {                                                      \
            const uint32_t order = (convert(a[lane]) < convert(b[lane])) * LESS |      \
                                   (convert(a[lane]) == convert(b[lane])) * EQUAL |    \
                                   (convert(a[lane]) > convert(b[lane])) * GREATER;    \
            mask |= (uint64_t)(((order ? order : UNORDERED) & relation) != 0) << lane; \
        }                                                                              \
        return mask & active.mask;                                                     \
    }
DEFINE(compare_u16, u16)
DEFINE(compare_i16, (int16_t))
DEFINE(compare_i32, i32)
DEFINE(compare_u64, (uint64_t))
DEFINE(compare_i64, (int64_t))
DEFINE(compare_f32, f32)
DEFINE(compare_f64, f64)

static const struct type {
    const char *name;
    char letter;
    uint64_t (*compare)(const uint64_t *a, const uint64_t *b, uint32_t relation,
                        struct active active);
} types[] = {{"u16", 'w', compare_u16}, {"i16", 'w', compare_i16}, {"u32", 'w', compare_u64},
             {"i32", 'w', compare_i32}, {"u64", 'q', compare_u64}, {"i64", 'i', compare_i64},
             {"f32", 'w', compare_f32}, {"f64", 'd', compare_f64}};

static void compare_scalars(struct wave *wave, const struct instruction *instruction)
{
    const struct type *type = instruction->opcode;
    const uint64_t a = read_scalar(wave, &instruction->operands[0]);
    const uint64_t b = read_scalar(wave, &instruction->operands[1]);
    wave->sgprs[SCC] = type->compare(&a, &b, instruction->variant, (struct active){1, 0, 1}) != 0;
}

static void test_bit(struct wave *wave, const struct instruction *instruction)
{
    const uint64_t bits = strstr(instruction->name, "b64") ? 64 : 32;
    const uint64_t bit = read_scalar(wave, &instruction->operands[1]) % bits;
    wave->sgprs[SCC] =
        field(read_scalar(wave, &instruction->operands[0]), bit, 1) == instruction->variant;
}

/* The sources are the last two operands. From gfx10 on, a v_cmpx has no other. */
static void compare_lanes(struct wave *wave, const struct instruction *instruction)
{
    const struct type *type = instruction->opcode;
    const struct active active = active_lanes(wave);
    uint64_t a[MOST_LANES];
    uint64_t b[MOST_LANES];
    read_lanes(wave, &instruction->operands[instruction->count - 2], active, a);
    read_lanes(wave, &instruction->operands[instruction->count - 1], active, b);
    const uint64_t mask = type->compare(a, b, instruction->variant, active);
    if (instruction->count > 2)
        write_mask(wave, instruction->operands[0].index, mask);
    if (instruction->name[strlen("v_cmp")] == 'x')
        write_mask(wave, EXEC, mask);
}

bool decode_comparison(struct instruction *instruction)
{
    // clang-format off
    static const char *const relations[] = {"f", "lt", "eq", "le", "gt", "lg", "ge", "o",
                                            "u", "nge", "nlg", "ngt", "nle", "neq", "nlt", "t"};
    // clang-format on
    char relation[8];
    char type_name[8];
    if (starts_with(instruction->name, "s_bitcmp")) {
        instruction->variant = starts_with(instruction->name, "s_bitcmp1");
        instruction->execute = test_bit;
        return true;
    }
    if (!starts_with(instruction->name + 1, "_cmp") ||
        sscanf(instruction->name, "%*c_%*[^_]_%7[^_]_%7s", relation, type_name) != 2)
        return false;

    const struct type *type = types;
    while (strcmp(type->name, type_name) != 0)
        if (++type == types + COUNT_OF(types))
            return false;
    while (strcmp(relations[instruction->variant], strcmp(relation, "ne") ? relation : "lg") != 0)
        if (++instruction->variant == COUNT_OF(relations))
            return false;
    struct operand *sources = &instruction->operands[instruction->count - 2];
    if (starts_with(instruction->name, "s_cmpk") && *type_name == 'i')
        sources[1].value = (uint64_t)sign_extend(sources[1].value, 16);
    type_constant(&sources[0], type->letter);
    type_constant(&sources[1], type->letter);
    instruction->opcode = type;
    instruction->execute = *instruction->name == 's' ? compare_scalars : compare_lanes;
    return true;
}
