/* An instruction, decoded from the text that LLVM's disassembler gives. */
#ifndef TESTS_HIP_INTERPRETER_INSTRUCTION_H
#define TESTS_HIP_INTERPRETER_INSTRUCTION_H

#include <stddef.h>

#include "target.h"

/* Scalar registers that have names follow the numbered ones. */
enum {
    VCC = 106,
    TTMP = VCC + 2,
    M0 = TTMP + 16,
    NULL_REGISTER,
    EXEC = NULL_REGISTER + 2,
    FLAT_SCRATCH = EXEC + 2,
    SCC = FLAT_SCRATCH + 2,
    SCALAR_REGISTERS
};

/* The high half of a flat address that means LDS, or a lane's scratch. */
#define SHARED_APERTURE 0x10000000U
#define PRIVATE_APERTURE 0x20000000U

enum operand_kind {
    CONSTANT, /* also "off", which adds 0 to an address */
    SGPR,
    VGPR,
    AGPR
};

struct operand {
    enum operand_kind kind;
    uint32_t index;
    uint32_t words;
    uint64_t value;
    /* A constant's bits depend on the type that the opcode wants; see type_constant(). */
    bool is_real;
    bool is_literal;
    double real;
    /* Unless bits is 0, only a part of the register. */
    uint32_t shift;
    uint32_t bits;
    bool keeps_the_rest;
    bool extends_sign;
    bool absolute;
    bool negated;
};

/* What a memory instruction does. */
struct access {
    uint8_t space;
    uint8_t action;
    uint8_t bytes;
    uint8_t places; /* 2 for the LDS instructions that have two offsets */
    bool is_signed;
    struct operand result; /* absent operands are the constant 0 */
    struct operand address;
    struct operand base;
    struct operand data[2]; /* for each place; or the new value and the expected one */
};

struct wave;

struct instruction {
    void (*execute)(struct wave *wave, const struct instruction *instruction);
    const void *opcode; /* whatever else execute needs */
    uint32_t variant;
    uint32_t size;
    uint32_t count;
    struct operand operands[6];
    int32_t offsets[2];
    struct access access;
    bool clamps;
    /* Of a packed instruction: a bit for each source that gives its high word, to the result's low
     * word and to its high word. */
    uint32_t high_sources[2];
    uint32_t registers[AGPR + 1]; /* by kind: one more than the highest that it names */
    struct instruction *partner;  /* the other half of a dual instruction */
    char name[48];                /* as gfx9 spells it, and without the encoding's suffix */
    char text[160];
};

/* Writes the text of the instruction at @p code and returns its size, or 0 if it is none. */
size_t disassemble(const struct target *target, const uint8_t *code, size_t left, char *text,
                   size_t room);

/* Stops at any opcode, operand or modifier that it does not know. */
struct instruction *decode(const struct target *target, const uint8_t *code, size_t left);
void instruction_destroy(struct instruction *instruction);

/* Each unit sets execute and returns true if the opcode is its own. */
bool decode_access(struct instruction *instruction);
bool decode_comparison(struct instruction *instruction);
bool decode_control(struct instruction *instruction);
bool decode_lanes(struct instruction *instruction);
bool decode_scalar(struct instruction *instruction);
bool decode_vector(struct instruction *instruction);

struct named_opcode {
    const char *name;
    void (*execute)(struct wave *wave, const struct instruction *instruction);
};

bool decode_by_name(struct instruction *instruction, const struct named_opcode *opcodes,
                    size_t count);

/* A source's type is a letter: w for 32 bits, q for 64, i for a signed 64, d for a double, and m
 * for a mask with a bit for each lane. */
void type_constant(struct operand *operand, char type);

bool starts_with(const char *text, const char *start);

#endif
