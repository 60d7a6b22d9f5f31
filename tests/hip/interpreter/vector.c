/* Vector arithmetic. */
#include "numbers.h"
#include "wave.h"

/* Each byte of @p selectors picks a byte of @p bytes, the sign of one, or a constant. */
static uint64_t permute_bytes(uint64_t bytes, uint64_t selectors)
{
    uint64_t result = 0;
    for (uint64_t shift = 0; shift < 32; shift += 8) {
        const uint64_t selector = field(selectors, shift, 8);
        uint64_t byte = selector == 12 ? 0 : 0xFF;
        if (selector < 8)
            byte = field(bytes, 8 * selector, 8);
        else if (selector < 12)
            byte *= field(bytes, 16 * (selector - 8) + 15, 1);
        result |= byte << shift;
    }
    return result;
}

/* X(name, the types of the sources a, b and c, the result).
 *
 * A source that the text lacks is the destination, or VCC for a mask. A division's steps are not
 * modelled: its last, div_fixup, gives the exact quotient. */
// clang-format off
#define OPCODES(X) \
    X(v_mov_b16, "w", u16(a)) \
    X(v_mov_b32, "w", a) \
    X(v_mov_b64, "q", a) \
    X(v_accvgpr_mov_b32, "w", a) \
    X(v_accvgpr_read_b32, "w", a) \
    X(v_accvgpr_write_b32, "w", a) \
    X(v_cndmask_b16, "wwm", u16(c ? b : a)) \
    X(v_cndmask_b32, "wwm", c ? b : a) \
    \
    X(v_not_b32, "w", ~a) \
    X(v_and_b16, "ww", u16(a & b)) \
    X(v_and_b32, "ww", a & b) \
    X(v_or_b16, "ww", u16(a | b)) \
    X(v_or_b32, "ww", a | b) \
    X(v_xor_b16, "ww", u16(a ^ b)) \
    X(v_xor_b32, "ww", a ^ b) \
    X(v_xnor_b32, "ww", ~(a ^ b)) \
    X(v_and_or_b32, "www", (a & b) | c) \
    X(v_or3_b32, "www", a | b | c) \
    X(v_xor3_b32, "www", a ^ b ^ c) \
    X(v_xad_u32, "www", (a ^ b) + c) \
    \
    X(v_lshlrev_b16, "ww", u16(b << a % 16)) \
    X(v_lshlrev_b32, "ww", b << a % 32) \
    X(v_lshlrev_b64, "wq", b << a % 64) \
    X(v_lshrrev_b16, "ww", u16(b) >> a % 16) \
    X(v_lshrrev_b32, "ww", b >> a % 32) \
    X(v_lshrrev_b64, "wq", b >> a % 64) \
    X(v_ashrrev_i32, "ww", i32(b) >> a % 32) \
    X(v_ashrrev_i64, "wi", (int64_t)b >> a % 64) \
    X(v_add_lshl_u32, "www", (a + b) << c % 32) \
    X(v_lshl_add_u32, "www", (a << b % 32) + c) \
    X(v_lshl_add_u64, "qwq", (a << b % 8) + c) \
    X(v_lshl_or_b32, "www", a << b % 32 | c) \
    X(v_alignbit_b32, "www", (a << 32 | b) >> c % 32) \
    \
    X(v_bfe_u32, "www", field(a, b % 32, c % 32)) \
    X(v_bfe_i32, "www", sign_extend((uint64_t)(i32(a) >> b % 32), c % 32)) \
    X(v_bfi_b32, "www", (a & b) | (~a & c)) \
    X(v_bfm_b32, "ww", low_bits(a % 32) << b % 32) \
    X(v_bfrev_b32, "w", reverse_bits(a)) \
    X(v_perm_b32, "www", permute_bytes(a << 32 | b, c)) \
    X(v_ffbl_b32, "w", lowest_bit(a)) \
    X(v_ffbh_u32, "w", leading_zeros(a, 32)) \
    X(v_bcnt_u32_b32, "ww", (uint64_t)__builtin_popcountll(a) + b) \
    X(v_mbcnt_lo_u32_b32, "ww", (uint64_t)__builtin_popcountll(a & low_bits(lane)) + b) \
    X(v_mbcnt_hi_u32_b32, "ww", (uint64_t)__builtin_popcountll(a << 32 & low_bits(lane)) + b) \
    \
    X(v_add_u16, "ww", u16(a + b)) \
    X(v_add_u32, "ww", a + b) \
    X(v_add3_u32, "www", a + b + c) \
    X(v_sub_u16, "ww", u16(a - b)) \
    X(v_sub_u32, "ww", a - b) \
    X(v_subrev_u32, "ww", b - a) \
    X(v_mul_lo_u16, "ww", u16(a * b)) \
    X(v_mul_lo_u32, "ww", a * b) \
    X(v_mul_hi_u32, "ww", a * b >> 32) \
    X(v_mul_hi_i32, "ww", i32(a) * i32(b) >> 32) \
    X(v_mul_u32_u24, "ww", u24(a) * u24(b)) \
    X(v_mul_hi_u32_u24, "ww", u24(a) * u24(b) >> 32) \
    X(v_mul_i32_i24, "ww", sign_extend(a, 24) * sign_extend(b, 24)) \
    X(v_mul_hi_i32_i24, "ww", sign_extend(a, 24) * sign_extend(b, 24) >> 32) \
    X(v_mad_u32_u16, "www", u16(a) * u16(b) + c) \
    X(v_mad_u32_u24, "www", u24(a) * u24(b) + c) \
    X(v_mad_i32_i24, "www", sign_extend(a, 24) * sign_extend(b, 24) + i32(c)) \
    X(v_min_u32, "ww", smaller(a, b)) \
    X(v_max_u32, "ww", larger(a, b)) \
    X(v_min_i32, "ww", i32(a) < i32(b) ? a : b) \
    X(v_max_i32, "ww", i32(a) > i32(b) ? a : b) \
    X(v_min3_u32, "www", smaller(smaller(a, b), c)) \
    X(v_max3_u32, "www", larger(larger(a, b), c)) \
    X(v_med3_u32, "www", larger(smaller(a, b), smaller(larger(a, b), c))) \
    X(v_minmax_u32, "www", larger(smaller(a, b), c)) \
    X(v_maxmin_u32, "www", smaller(larger(a, b), c)) \
    \
    X(v_add_f32, "ww", float_bits(f32(a) + f32(b))) \
    X(v_sub_f32, "ww", float_bits(f32(a) - f32(b))) \
    X(v_mul_f32, "ww", float_bits(f32(a) * f32(b))) \
    X(v_mac_f32, "www", float_bits(f32(a) * f32(b) + f32(c))) \
    X(v_mad_f32, "www", float_bits(f32(a) * f32(b) + f32(c))) \
    X(v_madmk_f32, "www", float_bits(f32(a) * f32(b) + f32(c))) \
    X(v_fma_f32, "www", float_bits(fmaf(f32(a), f32(b), f32(c)))) \
    X(v_fmac_f32, "www", float_bits(fmaf(f32(a), f32(b), f32(c)))) \
    X(v_fmaak_f32, "www", float_bits(fmaf(f32(a), f32(b), f32(c)))) \
    X(v_fmamk_f32, "www", float_bits(fmaf(f32(a), f32(b), f32(c)))) \
    X(v_min_f32, "ww", float_bits(fminf(f32(a), f32(b)))) \
    X(v_max_f32, "ww", float_bits(fmaxf(f32(a), f32(b)))) \
    X(v_trunc_f32, "w", float_bits(truncf(f32(a)))) \
    X(v_rcp_f32, "w", float_bits(1 / f32(a))) \
    X(v_rcp_iflag_f32, "w", float_bits(1 / f32(a))) \
    X(v_div_fmas_f32, "www", a) \
    X(v_div_fixup_f32, "www", float_bits(f32(c) / f32(b))) \
    X(v_ldexp_f32, "ww", float_bits(ldexpf(f32(a), (int)b))) \
    X(v_add_f64, "dd", double_bits(f64(a) + f64(b))) \
    X(v_mul_f64, "dd", double_bits(f64(a) * f64(b))) \
    X(v_fma_f64, "ddd", double_bits(fma(f64(a), f64(b), f64(c)))) \
    X(v_fmac_f64, "ddd", double_bits(fma(f64(a), f64(b), f64(c)))) \
    X(v_min_f64, "dd", double_bits(fmin(f64(a), f64(b)))) \
    X(v_max_f64, "dd", double_bits(fmax(f64(a), f64(b)))) \
    X(v_ldexp_f64, "dw", double_bits(ldexp(f64(a), (int)b))) \
    \
    X(v_cvt_u32_u16, "w", u16(a)) \
    X(v_cvt_u32_f32, "w", to_integer(f32(a), 0, UINT32_MAX)) \
    X(v_cvt_i32_f32, "w", to_integer(f32(a), INT32_MIN, INT32_MAX)) \
    X(v_cvt_f32_ubyte0, "w", float_bits((float)(a & 0xFF))) \
    X(v_cvt_f32_u32, "w", float_bits((float)a)) \
    X(v_cvt_f32_i32, "w", float_bits((float)i32(a))) \
    X(v_cvt_f32_f64, "d", float_bits((float)f64(a))) \
    X(v_cvt_f64_u32, "w", double_bits((double)a)) \
    X(v_cvt_f64_i32, "w", double_bits((double)i32(a))) \
    X(v_cvt_f64_f32, "w", double_bits(f32(a)))

/* These have a mask as a second destination. The fourth column is a lane's bit of it. */
#define OPCODES_WITH_CARRY(X) \
    X(v_add_co_u32, "ww", a + b, result >> 32) \
    X(v_sub_co_u32, "ww", a - b, result >> 32) \
    X(v_subrev_co_u32, "ww", b - a, result >> 32) \
    X(v_addc_co_u32, "wwm", a + b + c, result >> 32) \
    X(v_subb_co_u32, "wwm", a - b - c, result >> 32) \
    X(v_subbrev_co_u32, "wwm", b - a - c, result >> 32) \
    X(v_mad_u64_u32, "wwq", a * b + c, result < c) \
    X(v_mad_i64_i32, "wwi", (uint64_t)(i32(a) * i32(b)) + c, result >> 63) \
    X(v_div_scale_f32, "www", a, 0)
// clang-format on

struct lanes {
    uint64_t sources[3][MOST_LANES];
    uint64_t results[MOST_LANES];
    uint64_t carries;
};

#define DEFINE_WITH_CARRY(name, types, expression, carry)                          \
    static void name(struct lanes *lanes, struct active active)                    \
    {                                                                              \
        uint64_t carries = 0;                                                      \
        FOR_SPAN (lane, active) {                                                  \
            const uint64_t a = lanes->sources[0][lane];                            \
            const uint64_t b = sizeof(types) > 2 ? lanes->sources[1][lane] : 0;    \
            const uint64_t c = sizeof(types) > 3 ? lanes->sources[2][lane] : 0;    \
            const uint64_t result = lanes->results[lane] = (uint64_t)(expression); \
            carries |= (uint64_t)((carry) != 0) << lane % MOST_LANES;              \
            (void)a, (void)b, (void)c, (void)result;                               \
        }                                                                          \
        lanes->carries = carries & active.mask;                                    \
    }
#define DEFINE(name, types, expression) DEFINE_WITH_CARRY(name, types, expression, 0)
OPCODES(DEFINE)
OPCODES_WITH_CARRY(DEFINE_WITH_CARRY)

static const struct opcode {
    const char *name;
    const char *types;
    void (*compute)(struct lanes *lanes, struct active active);
    uint32_t destinations;
} opcodes[] = {
#define ROW(name, types, expression) {#name, types, name, 1},
#define ROW_WITH_CARRY(name, types, expression, carry) {#name, types, name, 2},
    OPCODES(ROW) OPCODES_WITH_CARRY(ROW_WITH_CARRY)};

static void compute(const struct wave *wave, const struct instruction *instruction,
                    struct active active, struct lanes *lanes)
{
    const struct opcode *opcode = instruction->opcode;
    const struct operand *sources = instruction->operands + opcode->destinations;
    for (size_t i = 0; opcode->types[i]; i++) {
        if (opcode->types[i] != 'm') {
            read_lanes(wave, &sources[i], active, lanes->sources[i]);
            continue;
        }
        const uint64_t mask = read_scalar(wave, &sources[i]);
        FOR_SPAN (lane, active)
            lanes->sources[i][lane] = mask >> lane & 1;
    }
    opcode->compute(lanes, active);
    if (instruction->clamps)
        FOR_SPAN (lane, active)
            lanes->results[lane] =
                (int64_t)lanes->results[lane] < 0 ? 0 : smaller(lanes->results[lane], UINT32_MAX);
}

static void execute(struct wave *wave, const struct instruction *instruction)
{
    const struct opcode *opcode = instruction->opcode;
    const struct active active = active_lanes(wave);
    struct lanes lanes;
    compute(wave, instruction, active, &lanes);
    /* Both halves of a dual instruction read before either writes. */
    if (instruction->partner)
        execute(wave, instruction->partner);
    write_lanes(wave, &instruction->operands[0], active, lanes.results);
    if (opcode->destinations > 1)
        write_mask(wave, instruction->operands[1].index, lanes.carries);
}

/* Two 32-bit operations, each on the words of the sources that the instruction picks. */
static void execute_packed(struct wave *wave, const struct instruction *instruction)
{
    const struct opcode *opcode = instruction->opcode;
    const struct active active = active_lanes(wave);
    struct lanes lanes;
    uint64_t both[MOST_LANES] = {0};
    for (uint32_t half = 0; half < 2; half++) {
        for (uint32_t i = 0; opcode->types[i]; i++) {
            /* A move takes a word of each source, where the others take two. */
            const uint32_t source = opcode->compute == v_mov_b32 ? half : i;
            const uint32_t picks =
                instruction->high_sources[opcode->compute == v_mov_b32 ? 0 : half];
            read_lanes(wave, &instruction->operands[1 + source], active, lanes.sources[i]);
            FOR_SPAN (lane, active)
                lanes.sources[i][lane] =
                    field(lanes.sources[i][lane], picks >> source & 1 ? 32 : 0, 32);
        }
        opcode->compute(&lanes, active);
        FOR_SPAN (lane, active)
            both[lane] |= (uint64_t)(uint32_t)lanes.results[lane] << 32 * half;
    }
    write_lanes(wave, &instruction->operands[0], active, both);
}

bool decode_vector(struct instruction *instruction)
{
    const bool is_packed = starts_with(instruction->name, "v_pk_");
    const char *name = instruction->name + (is_packed ? strlen("v_pk") : strlen("v"));
    const struct opcode *opcode = opcodes;
    while (strcmp(opcode->name + strlen("v"), name) != 0)
        if (++opcode == opcodes + COUNT_OF(opcodes))
            return false;
    struct operand *sources = instruction->operands + opcode->destinations;
    for (uint32_t i = 0; opcode->types[i]; i++) {
        if (opcode->destinations + i >= instruction->count)
            sources[i] = opcode->types[i] == 'm'
                             ? (struct operand){.kind = SGPR, .index = VCC, .words = 2}
                             : instruction->operands[0];
        type_constant(&sources[i], opcode->types[i]);
    }
    instruction->opcode = opcode;
    instruction->execute = is_packed ? execute_packed : execute;
    /* Only sums and differences of 32 bits can be clamped here, and only such words packed. */
    const bool is_sum = starts_with(name, "_add") || starts_with(name, "_sub");
    return *instruction->name == 'v' && (!is_packed || strstr(name, "32")) &&
           (!instruction->clamps || (is_sum && strstr(name, "_u32")));
}
