/* Loads, stores and atomics. Each takes effect at once, so memory is sequentially consistent. */
#include <stdlib.h>

#include "numbers.h"
#include "region.h"
#include "wave.h"

enum space {
    GLOBAL,
    FLAT,
    SCRATCH,
    BUFFER, /* which compilers use only for scratch */
    LDS,
    SCALAR
};

enum action {
    LOAD,
    STORE,
    COMPARE_SWAP,
    SWAP,
    ADD,
    SUBTRACT,
    MIN,
    MAX,
    AND,
    OR,
    XOR
};

static uint8_t *within(uint8_t *bytes, uint32_t size, uint32_t offset, uint32_t wanted,
                       const char *what)
{
    if ((uint64_t)offset + wanted > size)
        stop("an access of %u bytes at %u is outside the %u bytes of %s", wanted, offset, size,
             what);
    return bytes + offset;
}

static uint8_t *locate(const struct wave *wave, const struct access *access, uint64_t address,
                       size_t lane)
{
    const struct block *block = wave->block;
    const uint32_t aperture = access->space == FLAT ? (uint32_t)(address >> 32) : 0;
    const bool is_atomic = access->action > STORE;
    if (is_atomic && address % access->bytes)
        stop("an atomic at %#lx is misaligned", address);
    if (access->space == LDS || aperture == SHARED_APERTURE)
        return within(block->lds, block->lds_size, (uint32_t)address, access->bytes, "LDS");
    if (access->space == SCRATCH || access->space == BUFFER || aperture == PRIVATE_APERTURE) {
        const uint32_t size = block->kernel->scratch_size;
        if (is_atomic)
            stop("scratch has no atomics");
        return within(wave->scratch + lane * size, size, (uint32_t)address, access->bytes,
                      "scratch");
    }
    return region_reach(block->device, address, access->bytes, is_atomic);
}

/* Up to 8 bytes. An aligned word goes whole, since the host and other processes may share it. */
static inline uint64_t load(const void *place, uint32_t size)
{
    uint64_t value = 0;
    if (size == 8 && (uintptr_t)place % 8 == 0)
        return __atomic_load_n((const uint64_t *)place, __ATOMIC_ACQUIRE);
    if (size == 4 && (uintptr_t)place % 4 == 0)
        return __atomic_load_n((const uint32_t *)place, __ATOMIC_ACQUIRE);
    for (uint32_t i = 0; i < size; i++)
        value |= (uint64_t)((const uint8_t *)place)[i] << 8 * i;
    return value;
}

static inline void store(void *place, uint32_t size, uint64_t value)
{
    if (size == 8 && (uintptr_t)place % 8 == 0)
        __atomic_store_n((uint64_t *)place, value, __ATOMIC_RELEASE);
    else if (size == 4 && (uintptr_t)place % 4 == 0)
        __atomic_store_n((uint32_t *)place, (uint32_t)value, __ATOMIC_RELEASE);
    else
        memcpy(place, &value, size);
}

static uint64_t combine(const struct access *access, uint64_t old, uint64_t data, uint64_t expected)
{
    const uint32_t shift = 64U - 8U * access->bytes;
    const uint64_t sign = (uint64_t)access->is_signed << 63;
    switch (access->action) {
    case COMPARE_SWAP:
        return old == expected ? data : old;
    case ADD:
        return old + data;
    case SUBTRACT:
        return old - data;
    case MIN:
    case MAX:
        return ((old << shift ^ sign) < (data << shift ^ sign)) == (access->action == MIN) ? old
                                                                                           : data;
    case AND:
        return old & data;
    case OR:
        return old | data;
    case XOR:
        return old ^ data;
    default:
        return data;
    }
}

static uint64_t update(const struct access *access, void *word, uint64_t data, uint64_t expected)
{
    for (;;) {
        const uint64_t old = load(word, access->bytes);
        const uint64_t new = combine(access, old, data, expected);
        if (access->bytes == 8
                ? __sync_bool_compare_and_swap((uint64_t *)word, old, new)
                : __sync_bool_compare_and_swap((uint32_t *)word, (uint32_t)old, (uint32_t)new))
            return old;
    }
}

/* The registers that hold @p size bytes of an operand, from byte @p first on. */
static struct operand piece_of(struct operand operand, uint32_t first, uint32_t size)
{
    operand.index += first / 4;
    operand.words = (size + 3) / 4;
    return operand;
}

/* Bytes @p first on of place @p nth, up to 8 of them, in every lane. */
static void access_piece(struct wave *wave, const struct access *access, struct active active,
                         uint8_t *const *places, uint32_t nth, uint32_t first)
{
    const uint32_t size = (uint32_t)smaller(access->bytes - first, 8);
    const struct operand data = piece_of(access->data[nth], first, size);
    const struct operand result = piece_of(access->result, nth * access->bytes + first, size);
    uint64_t values[MOST_LANES];
    uint64_t expected[MOST_LANES];
    if (access->action == LOAD) {
        FOR_ACTIVE (lane, active)
            values[lane] = load(places[lane] + first, size);
    } else if (access->action == STORE) {
        read_lanes(wave, &data, active, values);
        FOR_ACTIVE (lane, active)
            store(places[lane] + first, size, values[lane]);
        return;
    } else {
        read_lanes(wave, &data, active, values);
        read_lanes(wave, &access->data[1], active, expected);
        FOR_ACTIVE (lane, active)
            values[lane] = update(access, places[lane], values[lane], expected[lane]);
    }
    if (access->is_signed)
        FOR_ACTIVE (lane, active)
            values[lane] = (uint64_t)sign_extend(values[lane], (uint64_t)8 * size);
    if (result.kind != CONSTANT)
        write_lanes(wave, &result, active, values);
}

static void execute(struct wave *wave, const struct instruction *instruction)
{
    const struct access *access = &instruction->access;
    const struct active active = active_lanes(wave);
    uint64_t base = read_scalar(wave, &access->base);
    uint64_t addresses[MOST_LANES];
    uint8_t *places[MOST_LANES];
    if (access->space == BUFFER) /* its offset counts the bytes of the whole wave */
        base /= wave->width;
    read_lanes(wave, &access->address, active, addresses);
    for (uint32_t nth = 0; nth < access->places; nth++) {
        const uint64_t offset = base + (uint64_t)instruction->offsets[nth];
        FOR_ACTIVE (lane, active)
            places[lane] = locate(wave, access, addresses[lane] + offset, lane);
        for (uint32_t first = 0; first < access->bytes; first += 8)
            access_piece(wave, access, active, places, nth, first);
    }
    wave->has_polled |= access->space != SCRATCH && access->space != BUFFER;
}

static void execute_scalar_load(struct wave *wave, const struct instruction *instruction)
{
    const struct access *access = &instruction->access;
    const uint64_t address = read_scalar(wave, &instruction->operands[1]) +
                             read_scalar(wave, &instruction->operands[2]) +
                             (uint64_t)instruction->offsets[0];
    const uint64_t aligned = address - address % smaller(access->bytes, 4);
    uint32_t *to = &wave->sgprs[instruction->operands[0].index];
    const uint8_t *from = region_reach(wave->block->device, aligned, access->bytes, false);
    for (uint32_t first = 0; first < access->bytes; first += 4)
        to[first / 4] = (uint32_t)load(from + first, (uint32_t)smaller(access->bytes, 4));
    if (access->is_signed)
        *to = (uint32_t)sign_extend(*to, (uint64_t)8 * access->bytes);
}

struct keyword {
    const char *word;
    uint8_t value;
};

/* Takes the first keyword that @p name goes on with, and a _ after it. */
static bool take_keyword(const char **name, const struct keyword *keywords, uint8_t *value)
{
    while (keywords->word && !starts_with(*name, keywords->word))
        keywords++;
    if (!keywords->word)
        return false;
    *value = keywords->value;
    *name += strlen(keywords->word);
    *name += **name == '_';
    return true;
}

/* A name is a space, an action, its forms and a size, as in ds_load_2addr_b64. */
static bool parse_name(const char *name, struct access *access, uint8_t *shift)
{
    // clang-format off
    static const struct keyword spaces[] = {
        {"global_", GLOBAL}, {"flat_", FLAT}, {"scratch_", SCRATCH}, {"buffer_", BUFFER},
        {"ds_", LDS}, {"s_", SCALAR}, {0}};
    static const struct keyword actions[] = {
        {"storexchg", SWAP}, {"wrxchg", SWAP},
        {"load", LOAD}, {"read", LOAD}, {"store", STORE}, {"write", STORE},
        {"cmpswap", COMPARE_SWAP}, {"cmpstore", COMPARE_SWAP}, {"cmpst", COMPARE_SWAP},
        {"swap", SWAP}, {"add", ADD}, {"sub", SUBTRACT}, {"and", AND}, {"or", OR}, {"xor", XOR},
        {"min", MIN}, {"smin", MIN}, {"umin", MIN}, {"max", MAX}, {"smax", MAX}, {"umax", MAX}, {0}};
    static const struct keyword forms[] = {{"2addr", 2}, {"2_", 2}, {"rtn", 1}, {0}};
    static const struct keyword halves[] = {{"d16_hi", 16}, {"d16", 0}, {0}};
    static const struct keyword sizes[] = {
        {"dwordx16", 64}, {"dwordx8", 32}, {"dwordx4", 16}, {"dwordx3", 12}, {"dwordx2", 8},
        {"dword", 4}, {"ushort", 2}, {"sshort", 2}, {"short", 2}, {"ubyte", 1}, {"sbyte", 1},
        {"byte", 1}, {"b512", 64}, {"b256", 32}, {"b128", 16}, {"b96", 12}, {"b64", 8}, {"b32", 4},
        {"b16", 2}, {"b8", 1}, {"u64", 8}, {"u32", 4}, {"u16", 2}, {"u8", 1}, {"i16", 2}, {"i8", 1},
        {"i64", 8}, {"i32", 4}, {"x2", 8}, {0}};
    // clang-format on
    if (!take_keyword(&name, spaces, &access->space))
        return false;
    name += starts_with(name, "atomic_") ? strlen("atomic_") : 0;
    const bool compares_signed = starts_with(name, "sm");
    if (!take_keyword(&name, actions, &access->action))
        return false;
    take_keyword(&name, forms, &access->places);
    take_keyword(&name, halves, shift);
    access->is_signed =
        compares_signed || *name == 'i' || starts_with(name, "sb") || starts_with(name, "ss");
    take_keyword(&name, sizes, &access->bytes);
    take_keyword(&name, halves, shift);
    return *name == '\0' && (access->space != SCALAR || access->action == LOAD);
}

/* The text lists the result, the address, the data and the base, or those of them that there are.
 */
static void sort_operands(const struct instruction *instruction, struct access *access)
{
    const struct operand *next = instruction->operands;
    const bool has_base = access->space == GLOBAL || access->space == SCRATCH;
    if (access->space == BUFFER) {
        access->result = access->data[0] = next[0];
        access->address = next[1];
        access->base = next[3];
        return;
    }
    uint32_t data_count = access->action == LOAD ? 0 : access->places;
    data_count += access->space == LDS && access->action == COMPARE_SWAP;
    if (instruction->count > 1 + data_count + has_base)
        access->result = *next++;
    access->address = *next++;
    /* Before gfx11, LDS takes the expected value first. */
    const bool is_reversed = starts_with(instruction->name, "ds_cmpst_");
    for (uint32_t i = 0; i < data_count; i++)
        access->data[i ^ is_reversed] = *next++;
    access->base = *next;
    if (access->action == COMPARE_SWAP && data_count == 1) {
        access->data[0].words /= 2;
        access->data[1] = access->data[0];
        access->data[1].index += access->data[0].words;
    }
}

bool decode_access(struct instruction *instruction)
{
    struct access access = {.bytes = 4, .places = 1};
    uint8_t shift = 0;
    if (!parse_name(instruction->name, &access, &shift))
        return false;
    if (access.space != SCALAR)
        sort_operands(instruction, &access);
    /* These move half of a register, and keep the other. */
    struct operand *moved = access.action == LOAD ? &access.result : &access.data[0];
    if (strstr(instruction->name, "d16")) {
        moved->bits = 16;
        moved->shift = shift;
        moved->keeps_the_rest = true;
    }
    for (int i = 0; i < 2 && access.places == 2; i++)
        instruction->offsets[i] *= access.bytes;
    instruction->access = access;
    instruction->execute = access.space == SCALAR ? execute_scalar_load : execute;
    return true;
}
