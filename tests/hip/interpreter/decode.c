/* From an instruction's text to its name, operands and modifiers. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "numbers.h"
#include "wave.h"

bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static bool take(const char **text, const char *start)
{
    const bool found = starts_with(*text, start);
    *text += found ? strlen(start) : 0;
    return found;
}

/* Each generation has renamed some opcodes. */
static void spell_as_gfx9(char *name)
{
    // clang-format off
    static const char *const changes[][2] = {
        {"_e32", ""}, {"_e64", ""}, {"_sdwa", ""}, {"v_dual_", "v_"}, {"v_s_", "s_"},
        {"_nc_", "_"}, {"_num_", "_"}, {"and_not1", "andn2"}, {"or_not1", "orn2"},
        {"ctz_i32_b", "ff1_i32_b"}, {"v_ff1_i32", "v_ffbl"}, {"v_clz_i32", "v_ffbh"},
        {"mad_co_", "mad_"}, {"s_add_co_ci", "s_addc"}, {"s_sub_co_ci", "s_subb"},
        {"s_add_co", "s_add"}, {"s_addk_co", "s_addk"}, {"s_sub_co", "s_sub"},
        {"add_co_ci", "addc_co"}, {"sub_co_ci", "subb_co"}, {"subrev_co_ci", "subbrev_co"}};
    // clang-format on
    for (size_t i = 0; i < COUNT_OF(changes); i++) {
        char *at = strstr(name, changes[i][0]);
        if (!at)
            continue;
        const char *rest = at + strlen(changes[i][0]);
        memmove(mempcpy(at, changes[i][1], strlen(changes[i][1])), rest, strlen(rest) + 1);
    }
}

static bool parse_named(const char *word, struct operand *operand)
{
    static const struct {
        const char *name;
        struct operand operand;
    } named[] = {
        {"vcc", {.kind = SGPR, .index = VCC, .words = 2}},
        {"vcc_lo", {.kind = SGPR, .index = VCC, .words = 1}},
        {"vcc_hi", {.kind = SGPR, .index = VCC + 1, .words = 1}},
        {"exec", {.kind = SGPR, .index = EXEC, .words = 2}},
        {"exec_lo", {.kind = SGPR, .index = EXEC, .words = 1}},
        {"exec_hi", {.kind = SGPR, .index = EXEC + 1, .words = 1}},
        {"flat_scratch_lo", {.kind = SGPR, .index = FLAT_SCRATCH, .words = 1}},
        {"flat_scratch_hi", {.kind = SGPR, .index = FLAT_SCRATCH + 1, .words = 1}},
        {"m0", {.kind = SGPR, .index = M0, .words = 1}},
        {"null", {.kind = SGPR, .index = NULL_REGISTER, .words = 1}},
        {"src_scc", {.kind = SGPR, .index = SCC, .words = 1}},
        {"off", {.kind = CONSTANT}},
        {"src_shared_base", {.value = (uint64_t)SHARED_APERTURE << 32}},
        {"src_private_base", {.value = (uint64_t)PRIVATE_APERTURE << 32}},
        {"hwreg(HW_REG_SH_MEM_BASES,0,16)", {.value = PRIVATE_APERTURE >> 16}},
        {"hwreg(HW_REG_SH_MEM_BASES,16,16)", {.value = SHARED_APERTURE >> 16}},
    };
    for (size_t i = 0; i < COUNT_OF(named); i++) {
        if (strcmp(word, named[i].name) == 0) {
            *operand = named[i].operand;
            return true;
        }
    }
    return false;
}

/* Such as s4, v[2:3] or v7.h. */
static bool parse_register(const char *word, struct operand *operand)
{
    const uint32_t base = take(&word, "ttmp") ? TTMP : 0;
    if (base || take(&word, "s"))
        operand->kind = SGPR;
    else if (take(&word, "v"))
        operand->kind = VGPR;
    else if (take(&word, "a"))
        operand->kind = AGPR;
    take(&word, "[");
    if (operand->kind == CONSTANT || !isdigit((unsigned char)*word))
        return false;
    char *end = NULL;
    const uint32_t first = (uint32_t)strtoul(word, &end, 10);
    operand->index = base + first;
    operand->words = *end == ':' ? (uint32_t)strtoul(end + 1, NULL, 10) - first + 1 : 1;
    if (*end == '.') {
        operand->shift = end[1] == 'h' ? 16 : 0;
        operand->bits = 16;
        operand->keeps_the_rest = true;
    }
    return true;
}

static bool parse_operand(const char *word, struct operand *operand)
{
    take(&word, "lit(");
    if (isdigit((unsigned char)word[*word == '-'])) {
        operand->is_real = strchr(word, '.');
        operand->is_literal = starts_with(word, "0x");
        operand->real = strtod(word, NULL);
        operand->value = strtoull(word, NULL, 0);
        return true;
    }
    if (parse_named(word, operand))
        return true;
    operand->negated = take(&word, "-");
    operand->absolute = take(&word, "|");
    operand->extends_sign = take(&word, "sext(");
    return parse_register(word, operand);
}

void type_constant(struct operand *operand, char type)
{
    if (operand->kind != CONSTANT)
        return;
    if (operand->is_real)
        operand->value =
            type == 'w' ? float_bits((float)operand->real) : double_bits(operand->real);
    else if (type == 'w')
        operand->value = (uint32_t)operand->value;
    else if (operand->is_literal && type == 'd')
        operand->value <<= 32;
    else if (operand->is_literal && type == 'i')
        operand->value = (uint64_t)i32(operand->value);
}

/* Such as DWORD, WORD_1 or BYTE_3. */
static void select_part(struct operand *operand, const char *part)
{
    if (strcmp(part, "DWORD") == 0)
        return;
    operand->bits = *part == 'W' ? 16 : 8;
    operand->shift = operand->bits * (uint32_t)(part[strlen("WORD_")] - '0');
}

/* Such as [0,1]. */
static uint32_t parse_bits(const char *list)
{
    uint32_t bits = 0;
    for (size_t i = 0; list[2 * i] != ']'; i++)
        bits |= (uint32_t)(list[2 * i + 1] == '1') << i;
    return bits;
}

static bool parse_modifier(const char *word, struct instruction *instruction)
{
    /* Caches are not modelled, and the operands tell the rest. */
    static const char *const ignored[] = {"glc", "slc",    "dlc", "nt",    "sc0",
                                          "sc1", "scope:", "th:", "offen", "dst_unused:UNUSED_PAD"};
    struct operand *sources = instruction->operands + (strstr(instruction->name, "_co_") ? 2 : 1);
    const bool is_packed = starts_with(instruction->name, "v_pk_");
    for (size_t i = 0; i < COUNT_OF(ignored); i++)
        if (starts_with(word, ignored[i]))
            return true;
    if (take(&word, "offset:") || take(&word, "offset0:"))
        instruction->offsets[0] = (int32_t)strtol(word, NULL, 0);
    else if (take(&word, "offset1:"))
        instruction->offsets[1] = (int32_t)strtol(word, NULL, 0);
    else if (take(&word, "dst_sel:"))
        select_part(&instruction->operands[0], word);
    else if (take(&word, "src0_sel:"))
        select_part(&sources[0], word);
    else if (take(&word, "src1_sel:"))
        select_part(&sources[1], word);
    else if (is_packed && take(&word, "op_sel:"))
        instruction->high_sources[0] = parse_bits(word);
    else if (is_packed && take(&word, "op_sel_hi:"))
        instruction->high_sources[1] = parse_bits(word);
    else if (starts_with(word, "op_sel:")) /* it repeats what .l and .h have said */
        return strstr(instruction->text, ".h");
    else if (strcmp(word, "clamp") == 0)
        instruction->clamps = true;
    else
        return false;
    return true;
}

/* Copies the next word. Blanks and commas divide words, but not inside brackets. */
static bool next_word(const char **text, char *word)
{
    *text += strspn(*text, " ,\t");
    char *end = word;
    for (int depth = 0; **text && (depth || !strchr(" ,", **text)); ++*text) {
        depth += (strchr("([", **text) != NULL) - (strchr(")]", **text) != NULL);
        if (**text != ' ')
            *end++ = **text;
    }
    *end = '\0';
    return end > word;
}

bool decode_by_name(struct instruction *instruction, const struct named_opcode *opcodes,
                    size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(instruction->name, opcodes[i].name) == 0)
            instruction->execute = opcodes[i].execute;
    return instruction->execute;
}

static void note_registers(struct instruction *instruction, const struct operand *operand)
{
    uint32_t *needed = &instruction->registers[operand->kind];
    if (operand->kind != SGPR || operand->index < VCC)
        *needed = (uint32_t)larger(*needed, operand->index + operand->words);
}

static void parse(const char *text, struct instruction *instruction, struct instruction *whole)
{
    char word[sizeof instruction->text];
    next_word(&text, word);
    snprintf(instruction->name, sizeof instruction->name, "%.47s", word);
    spell_as_gfx9(instruction->name);
    if (is_without_effect(instruction)) {
        instruction->execute = do_nothing;
        return;
    }
    instruction->high_sources[1] = UINT32_MAX;
    while (next_word(&text, word)) {
        if (strcmp(word, "::") == 0) {
            instruction->partner = allocate_filled(sizeof *instruction, 0);
            parse(text, instruction->partner, whole);
            break;
        }
        if (parse_modifier(word, instruction) || strcmp(word, "sendmsg(MSG_RTN_GET_REALTIME)") == 0)
            continue;
        struct operand *operand = &instruction->operands[instruction->count];
        if (instruction->count++ == COUNT_OF(instruction->operands) ||
            !parse_operand(word, operand))
            stop("unknown operand or modifier %s in: %s", word, whole->text);
        note_registers(whole, operand);
    }
    if (!decode_control(instruction) && !decode_lanes(instruction) &&
        !decode_comparison(instruction) && !decode_access(instruction) &&
        !decode_scalar(instruction) && !decode_vector(instruction))
        stop("unknown instruction: %s", whole->text);
}

struct instruction *decode(const struct target *target, const uint8_t *code, size_t left)
{
    struct instruction *instruction = allocate_filled(sizeof *instruction, 0);
    char text[sizeof instruction->text];
    instruction->size = (uint32_t)disassemble(target, code, left, text, sizeof text);
    if (instruction->size == 0)
        stop("these bytes are no instruction of the %s", target->name);
    snprintf(instruction->text, sizeof instruction->text, "%s", text + strspn(text, "\t"));
    parse(text, instruction, instruction);
    return instruction;
}

void instruction_destroy(struct instruction *instruction)
{
    if (instruction)
        free(instruction->partner);
    free(instruction);
}
