/* The grid's reductions over every thread, against the host's arithmetic. */
#include "exact.h"
#include "grids.h"
#include "reduce_arguments.h"

const char image_name[] = "reduce";

#define MOST_ROUNDS 32
#define ORDERED GPUSYNC_ORDER_ACQ_REL
#define RELAXED GPUSYNC_ORDER_RELAXED

static gpusync_grid *grid;
static struct steps_arguments arguments;
static struct exercise *const exercise = &arguments.exercise;
static struct step steps[MOST_ROUNDS];
static union values *inputs;
static const union values *results;
static uint32_t members; /* of the grid */
static uint64_t random_state;

static uint64_t draw_bits(void)
{
    random_state = random_state * 6364136223846793005U + 1442695040888963407U;
    return random_state ^ random_state >> 32;
}

static void open_grid(uint32_t blocks, uint32_t threads, const gpusync_options *options)
{
    arguments = (struct steps_arguments){.exercise = make_exercise(blocks * threads, 0)};
    inputs = zeros(GPUSYNC_MEMORY_HOST, sizeof *inputs * MOST_ROUNDS * blocks * threads);
    OK(gpusync_grid_create(context, blocks, options, &grid));
    gpusync_grid_set_timeout(grid, PATIENT_NS);
    OK(gpusync_grid_get_view(grid, 0, &arguments.view));
}

static bool is_float(uint32_t type)
{
    return type == TYPE_F32 || type == TYPE_F64;
}

static double real_of(const union values *values, uint32_t type, uint32_t nth)
{
    return type == TYPE_F32 ? (double)values->f32[nth] : values->f64[nth];
}

static void set_real(union values *values, uint32_t type, uint32_t nth, double real)
{
    if (type == TYPE_F32)
        values->f32[nth] = (float)real;
    else
        values->f64[nth] = real;
}

/* Widened by its sign, if it has one. */
static uint64_t integer_of(const union values *values, uint32_t type, uint32_t nth)
{
    return type == TYPE_I32   ? (uint64_t)values->i32[nth]
           : type == TYPE_U32 ? values->u32[nth]
                              : values->u64[nth];
}

/* Inputs for a round. Reals are small integers times 2^@p exponent, so their sums are exact in any
 * order. Integers have a few bits that all agree on, for AND and OR. */
static void add_step(struct step step, int exponent)
{
    union values *values = &inputs[(size_t)exercise->rounds * members];
    const uint64_t half = draw_bits();
    const uint64_t fixed = half & half >> 7 & draw_bits();
    const uint64_t common = draw_bits();
    steps[exercise->rounds++] = step;
    for (uint32_t member = 0; member < members; member++)
        for (uint32_t nth = 0; nth < GPUSYNC_GRID_MAX_VALUES; nth++) {
            const uint64_t bits = draw_bits();
            if (is_float(step.type))
                set_real(&values[member], step.type, nth,
                         ldexp((double)(bits % 61) - 30, exponent));
            else
                values[member].u64[nth] = (bits & ~fixed) | (common & fixed);
        }
}

static void launch_steps(const char *kernel, struct shape shape)
{
    const size_t size = sizeof *inputs * exercise->rounds * members;
    arguments.steps = upload(steps, sizeof steps);
    arguments.values = upload(inputs, size);
    change_salt_on(NULL, exercise);
    RUN(kernel, shape, arguments);
    results = download(arguments.values, size);
}

static uint64_t combine(struct step step, uint64_t a, uint64_t b)
{
    const bool is_signed = step.type == TYPE_I32 || step.type == TYPE_I64;
    const bool is_less = is_signed ? (int64_t)a < (int64_t)b : a < b;
    const uint64_t combined[] = {[GPUSYNC_OP_SUM] = a + b,
                                 [GPUSYNC_OP_MIN] = is_less ? a : b,
                                 [GPUSYNC_OP_MAX] = is_less ? b : a,
                                 [GPUSYNC_OP_AND] = a & b,
                                 [GPUSYNC_OP_OR] = a | b};
    return combined[step.op];
}

static bool integer_is_right(struct step step, const union values *in, const union values *got,
                             uint32_t nth)
{
    uint64_t want = integer_of(in, step.type, nth);
    for (uint32_t member = 1; member < members; member++)
        want = combine(step, want, integer_of(&in[member], step.type, nth));
    return (want ^ integer_of(got, step.type, nth)) << (step.type < TYPE_I64 ? 32 : 0) == 0;
}

/* Zeros' signs count, and NaNs' payloads do not. */
static bool is_same_real(double a, double b)
{
    return isnan(a) ? isnan(b) : a == b && signbit(a) == signbit(b);
}

/* A sum may be off by so many @p roundings of the sum of the magnitudes. */
static bool real_is_right(struct step step, const union values *in, const union values *got,
                          uint32_t nth, int roundings)
{
    const double result = real_of(got, step.type, nth);
    struct exact error = {0};
    long double magnitudes = 0;
    double special = -0.0; /* the sum of the zeros and of what is not finite */
    double best = NAN;
    for (uint32_t member = 0; member < members; member++) {
        const double real = real_of(&in[member], step.type, nth);
        const bool is_less = real < best || (real == best && signbit(real));
        if (!isnan(real) && (isnan(best) || is_less == (step.op == GPUSYNC_OP_MIN)))
            best = real;
        special += isfinite(real) && real != 0 ? 0.0 : real;
        magnitudes += isfinite(real) ? fabsl(real) : 0;
        add_exactly(&error, isfinite(real) ? real : 0);
    }
    if (step.op != GPUSYNC_OP_SUM)
        return is_same_real(best, result);
    if (!isfinite(special) || magnitudes == 0)
        return is_same_real(special, result);
    if (!isfinite(result))
        return step.type == TYPE_F32 ? (float)value_of_exact(&error) == (float)result
                                     : (double)value_of_exact(&error) == result;
    add_exactly(&error, -result);
    return fabsl(value_of_exact(&error)) <=
           roundings * magnitudes * (step.type == TYPE_F32 ? FLT_EPSILON : DBL_EPSILON) / 2;
}

static void check_round(uint32_t round, int roundings)
{
    const struct step step = steps[round];
    const union values *in = &inputs[(size_t)round * members];
    const union values *got = &results[(size_t)round * members];
    const size_t size = step.count * (step.type < TYPE_I64 ? sizeof(uint32_t) : sizeof(uint64_t));
    for (uint32_t nth = 0; nth < step.count; nth++)
        ck_assert_msg(is_float(step.type) ? real_is_right(step, in, got, nth, roundings)
                                          : integer_is_right(step, in, got, nth),
                      "%sround %u, type %u, op %u: value %u of %u is wrong", current_part(), round,
                      step.type, step.op, nth, step.count);
    for (uint32_t member = 0; member < members; member++)
        if (memcmp(&got[member], got, size) != 0 ||
            memcmp((const char *)&got[member] + size, (const char *)&in[member] + size,
                   sizeof *in - size) != 0)
            ck_abort_msg("%sround %u: member %u has other results than the first, or too many",
                         current_part(), round, member);
}

#define EXACTLY 0

static void run_steps(const char *kernel, struct shape shape, int roundings)
{
    launch_steps(kernel, shape);
    EXPECT(exercise, threads_in(shape), members, GPUSYNC_OK, exercise->rounds);
    for (uint32_t round = 0; round < exercise->rounds; round++)
        check_round(round, roundings);
}

static void begin_steps(uint32_t count)
{
    members = count;
    exercise->rounds = 0;
}

/* Types, operations and counts change from round to round. */
static void add_mixed_steps(uint32_t rounds, uint32_t order)
{
    for (uint32_t round = 0; round < rounds; round++) {
        const uint32_t type = round % TYPES;
        add_step((struct step){type, round / TYPES % (is_float(type) ? 3 : 5),
                               1 + (uint32_t)(draw_bits() % 4), order},
                 0);
    }
}

START_TEST(every_type_and_operation_under_every_kind_of_group)
{
    const uint32_t blocks = scaled(37, 3);
    open_grid(blocks, GROUP_BLOCK, NULL);
    exercise->late_every = 3;
    for (size_t i = 0; i < COUNT_OF(acting_kinds); i++) {
        uint32_t size = 0;
        exercise->group = group_of_kind(acting_kinds[i], &size);
        begin_part("%s", kind_name(acting_kinds[i]));
        begin_steps(blocks * size);
        add_mixed_steps(is_slow() && i > 0 ? 2 * TYPES : 5 * TYPES, _i ? ORDERED : RELAXED);
        run_steps("reduce_steps", SHAPE(blocks, GROUP_BLOCK), EXACTLY);
    }
    gpusync_grid_destroy(grid);
}
END_TEST

START_TEST(blocks_of_any_size_take_part)
{
    const uint32_t sizes[] = {
        1,   5, warp_width, warp_width + 1, 2 * warp_width, 3 * warp_width - 1, 10 * warp_width,
        1024};
    open_grid(3, 1024, NULL);
    exercise->late_every = 2;
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        begin_part("%u threads", sizes[i]);
        if (skip_part_if(!affordable(3, sizes[i]), TOO_LARGE) ||
            skip_part_if(capacity_of("reduce_steps", sizes[i]) < 3,
                         "this kernel has too many registers"))
            continue;
        begin_steps(3 * sizes[i]);
        add_mixed_steps(scaled(2 * TYPES, TYPES), ORDERED);
        run_steps("reduce_steps", SHAPE(3, sizes[i]), EXACTLY);
    }
    gpusync_grid_destroy(grid);
}
END_TEST

static const struct {
    const char *name;
    bool is_callers;
} memories[] = {{"the library's memory", false}, {"the caller's memory", true}};

/* Around the counts at which a reduction takes another clerk, runs, or one value at a time. */
START_TEST(sums_are_right_at_each_limit)
{
    /* Downwards, so that each launch finds stale values beyond its own. */
    const uint32_t of_gpu[] = {1056, 641, 640, 505, 504, 193, 161, 160,
                               127,  126, 97,  96,  25,  24,  1,   0};
    const uint32_t of_interpreter[] = {127, 65, 49, 1, 0};
    const uint32_t of_cpu[] = {35, 17, 16, 5, 4, 1, 0};
    const uint32_t *counts = on_cpu() ? of_cpu : is_interpreted() ? of_interpreter : of_gpu;
    const uint32_t threads = scaled(4, 2) * warp_width;
    const size_t size = gpusync_grid_state_size(counts[0]);
    char *memory = dirty(size + 4096);
    open_grid(counts[0], threads,
              memories[_i].is_callers ? OPTIONS(.memory = memory, .memory_size = size) : NULL);
    exercise->late_every = 2;
    for (size_t i = 0; counts[i]; i++)
        for (uint32_t count = 1; count <= 4; count += 3) {
            const char *kernel = count == 1 ? "sum_one" : "sum_four";
            begin_part("%u blocks, %u values", counts[i], count);
            if (skip_part_if(!affordable(counts[i], threads), TOO_LARGE) ||
                skip_part_if(counts[i] > capacity_of(kernel, threads), "the GPU is too small"))
                continue;
            begin_steps(counts[i] * threads);
            for (int round = 0; round < 3; round++)
                add_step((struct step){TYPE_F64, GPUSYNC_OP_SUM, count, RELAXED}, round);
            run_steps(kernel, SHAPE(counts[i], threads), EXACTLY);
        }
    const char *beyond = download(memory + size, 4096);
    ck_assert(beyond[0] == DIRT && memcmp(beyond, beyond + 1, 4095) == 0);
    gpusync_grid_destroy(grid);
}
END_TEST

static const struct {
    const char *name;
    uint32_t type;
    int least_exponent;
    int most_exponent;
    double largest;
} reals[] = {{"floats", TYPE_F32, FLT_MIN_EXP - FLT_MANT_DIG, FLT_MAX_EXP, FLT_MAX},
             {"doubles", TYPE_F64, LEAST_EXPONENT, DBL_MAX_EXP, DBL_MAX}};

/* Adds a round in which the last member's first value is @p last, and the others' @p rest. */
static void add_special(uint32_t type, uint32_t op, double rest, double last)
{
    union values *values = &inputs[(size_t)exercise->rounds * members];
    add_step((struct step){type, op, 1 + exercise->rounds % 2, RELAXED}, 0);
    for (uint32_t member = 0; member < members; member++)
        set_real(&values[member], type, 0, member + 1 < members ? rest : last);
}

START_TEST(denormals_infinities_nans_and_zeros_are_right)
{
    const uint32_t type = reals[_i].type;
    const struct shape shape = SHAPE(scaled(132, 3), 2 * warp_width);
    const double pairs[][2] = {
        {1, INFINITY}, {1, -INFINITY}, {INFINITY, -INFINITY},
        {1, NAN},      {NAN, NAN},     {-0.0, -0.0},
        {-0.0, 0.0},   {0.0, -0.0},    {reals[_i].largest, reals[_i].largest}};
    open_grid(shape.grid[0], shape.block[0], NULL);
    begin_steps(threads_in(shape));
    for (uint32_t op = GPUSYNC_OP_SUM; op <= GPUSYNC_OP_MAX; op++) {
        for (size_t i = 0; i < COUNT_OF(pairs); i++)
            add_special(type, op, pairs[i][0], pairs[i][1]);
        add_step((struct step){type, op, 1 + op, RELAXED}, reals[_i].least_exponent);
    }
    add_step((struct step){type, GPUSYNC_OP_SUM, 4, RELAXED}, reals[_i].most_exponent - 20);
    run_steps("reduce_steps", shape, EXACTLY);
    gpusync_grid_destroy(grid);
}
END_TEST

/* A session's first round takes another path than the rest, and a late block makes it take a third.
 */
START_TEST(inexact_sums_are_close_and_repeat_bit_for_bit)
{
    const uint32_t type = reals[_i / 3].type;
    const uint32_t threads = scaled(4, 2) * warp_width;
    const uint32_t blocks = as_many_as_fit(blocks_in_class((enum size_class)(_i % 3)),
                                           capacity_of("reduce_steps", threads));
    SKIP_IF(!affordable(blocks, threads), TOO_LARGE);
    SKIP_IF(is_interpreted() && _i % 3 == LARGE_GRID, "it would take the interpreter too long");
    open_grid(blocks, threads, NULL);
    exercise->late_every = 3;
    exercise->late_ns = 500000;
    for (uint32_t count = 1; count <= 3; count += 2) {
        const int spread = count == 1 ? 8 : reals[_i / 3].most_exponent;
        begin_part("%u values", count);
        begin_steps(blocks * threads);
        for (uint32_t round = 0; round < scaled(12, 4); round++)
            add_step((struct step){type, GPUSYNC_OP_SUM, count, RELAXED}, 0);
        for (uint32_t i = 0; i < members * count; i++)
            set_real(
                &inputs[i / count], type, i % count,
                ldexp((double)(int64_t)draw_bits(), -64 - (int)(draw_bits() % (unsigned)spread)));
        for (uint32_t round = 1; round < exercise->rounds; round++)
            memcpy(&inputs[(size_t)round * members], inputs, members * sizeof *inputs);
        exercise->seed = count;
        const int roundings = 32; /* no value goes through more additions */
        run_steps("reduce_steps", SHAPE(blocks, threads), roundings);
        for (uint32_t round = 1; round < exercise->rounds; round++)
            ck_assert_mem_eq(&results[(size_t)round * members], results, sizeof *results);
    }
    gpusync_grid_destroy(grid);
}
END_TEST

/* Three blocks, and three rounds of one ordinary sum, with a fault in the middle block's last. */
static struct shape open_for_fault(void)
{
    open_grid(3, GROUP_BLOCK, NULL);
    begin_steps(3 * GROUP_BLOCK);
    for (int round = 0; round < 3; round++)
        add_step((struct step){TYPE_U32, GPUSYNC_OP_SUM, 1, RELAXED}, 0);
    exercise->absent = 1;
    exercise->absent_round = 3;
    return SHAPE(3, GROUP_BLOCK);
}

/* Checks how many threads have failed the last round with @p status, and that none has passed it or
 * lost its values. */
static void expect_last_round_failed(gpusync_status status, uint32_t threads)
{
    const struct outcome *outcomes = take_outcomes(exercise, members);
    const size_t last = (size_t)(exercise->rounds - 1) * members;
    uint32_t failed = 0;
    for (uint32_t member = 0; member < members; member++)
        failed += outcomes[member].status == status;
    ck_assert_uint_eq(failed, threads);
    ck_assert(memcmp((const char *)&results[last], (const char *)&inputs[last],
                     members * sizeof *inputs) == 0);
}

START_TEST(threads_that_have_returned_fail_a_sum_of_threads)
{
    const struct shape shape = open_for_fault();
    const uint64_t start = now_ns();
    for (uint32_t part = 0; part < 4; part++) {
        exercise->absent_round = exercise->rounds = part % 2 ? 1 : 3;
        arguments.staying = 2 * warp_width + part / 2 * 4;
        begin_part("%u stay in round %u", arguments.staying, exercise->rounds);
        launch_steps("reduce_steps", shape);
        expect_last_round_failed(GPUSYNC_MISUSE, 2 * GROUP_BLOCK + arguments.staying);
        FAILS(gpusync_grid_status(grid), GPUSYNC_MISUSE,
              "block (1,0,0): a reduction needs a value from every thread");
        OK(gpusync_grid_reset(grid));
    }
    expect_prompt_since(start);
    gpusync_grid_destroy(grid);
}
END_TEST

/* Its last lane. The others of a span's warp would add whatever its register holds. */
START_TEST(lane_that_has_returned_fails_a_narrow_group)
{
    const struct shape shape = open_for_fault();
    uint32_t size = 0;
    exercise->group = group_of_kind(_i == REDUCE_LEADERS ? KIND_WARP : KIND_SPAN, &size);
    exercise->mode = (uint32_t)_i;
    members = 3 * size;
    arguments.staying = size - 1;
    launch_steps("reduce_steps", shape);
    FAILS(gpusync_grid_status(grid), GPUSYNC_MISUSE, "block (1,0,0)");
    gpusync_grid_destroy(grid);
}
END_TEST

/* In a large grid the first block is a relay, and a part of its second warp would gather. */
START_TEST(threads_that_have_returned_do_not_harm_a_sum_of_leaders)
{
    const uint32_t threads = 2 * warp_width;
    const uint32_t blocks = !_i ? 3 : on_cpu() ? 20 : 700;
    SKIP_IF(!affordable(blocks, threads) || (_i && is_interpreted()), TOO_LARGE);
    open_grid(blocks, threads, NULL);
    begin_steps(blocks * threads);
    for (int round = 0; round < 3; round++)
        add_step((struct step){TYPE_U32, GPUSYNC_OP_SUM, 1, RELAXED}, 0);
    exercise->mode = REDUCE_LEADERS;
    exercise->absent = 0;
    exercise->absent_round = 3;
    for (arguments.staying = warp_width; arguments.staying <= warp_width + 1; arguments.staying++) {
        const size_t last = (size_t)2 * members;
        uint32_t sum = 0;
        launch_steps("reduce_steps", SHAPE(blocks, threads));
        OK(gpusync_grid_status(grid));
        for (uint32_t member = 0; member < members; member += threads)
            sum += inputs[last + member].u32[0];
        for (uint32_t member = 0; member < members; member++)
            if (member >= threads || member < arguments.staying)
                ck_assert_uint_eq(results[last + member].u32[0], sum);
    }
    gpusync_grid_destroy(grid);
}
END_TEST

START_TEST(block_that_syncs_instead_is_named)
{
    const struct shape shape = open_for_fault();
    exercise->mode = REDUCE_ABSENT_SYNCS;
    gpusync_grid_set_timeout(grid, BRIEF_NS);
    launch_steps("reduce_steps", shape);
    expect_last_round_failed(GPUSYNC_TIMEOUT, 2 * GROUP_BLOCK);
    FAILS(gpusync_grid_status(grid), GPUSYNC_TIMEOUT, "block (1,0,0) has not arrived");
    gpusync_grid_destroy(grid);
}
END_TEST

START_TEST(bad_arguments_are_misuse)
{
    const struct shape shape = open_for_fault();
    const struct step bad[] = {{TYPE_U32, GPUSYNC_OP_SUM, 0, RELAXED},
                               {TYPE_U32, GPUSYNC_OP_SUM, GPUSYNC_GRID_MAX_VALUES + 1, RELAXED},
                               {TYPE_F64, GPUSYNC_OP_OR, 1, RELAXED}};
    exercise->absent = NOBODY;
    exercise->rounds = 1;
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        steps[0] = bad[i];
        launch_steps("reduce_steps", shape);
        expect_last_round_failed(GPUSYNC_MISUSE, members);
        FAILS(gpusync_grid_status(grid), GPUSYNC_MISUSE, "an argument is invalid");
        OK(gpusync_grid_reset(grid));
    }
    gpusync_grid_destroy(grid);
}
END_TEST

/* One sum with new values, for which the last block is late. */
static void sum_once(struct shape shape)
{
    begin_steps(threads_in(shape));
    exercise->mode = REDUCE_THREADS;
    exercise->late_every = 1;
    exercise->late_ns = 20 * MS;
    add_step((struct step){TYPE_U64, GPUSYNC_OP_SUM, 1, RELAXED}, 0);
    run_steps("reduce_steps", shape, EXACTLY);
}

/* The early blocks load the late one's old value, and keep it if its tag is right. */
START_TEST(old_values_do_not_pass_for_new_ones)
{
    const struct shape shape = SHAPE(
        as_many_as_fit(blocks_in_class((enum size_class)_i), capacity_of("reduce_steps", 3)), 3);
    const uint32_t tag_rounds = 1U << 28;
    open_grid(shape.grid[0] + 500, shape.block[0], NULL);
    sum_once(shape);
    begin_part("after a reset");
    OK(gpusync_grid_reset(grid));
    sum_once(shape);

    begin_part("when their tag comes round again");
    set_epochs(&arguments.view, tag_rounds / 2 - 1);
    exercise->mode = REDUCE_ONLY_SYNCS;
    launch_steps("reduce_steps", shape);
    EXPECT(exercise, members, members, GPUSYNC_OK, 1);
    set_epochs(&arguments.view, tag_rounds);
    sum_once(shape);

    begin_part("after the caller has zeroed the state");
    OK(gpusync_memory_zero(context, arguments.view.state,
                           gpusync_grid_state_size(arguments.view.max_blocks)));
    sum_once(shape);
    gpusync_grid_destroy(grid);
}
END_TEST

Suite *make_suite(void)
{
    Suite *suite = suite_create("reduce");
    TCase *tests = add_case(suite, "reduce");
    for (int is_ordered = 0; is_ordered < 2; is_ordered++)
        add_row(tests, every_type_and_operation_under_every_kind_of_group, is_ordered,
                is_ordered ? "ordered" : "relaxed");
    tcase_add_test(tests, blocks_of_any_size_take_part);
    ADD_ROWS(tests, sums_are_right_at_each_limit, memories);
    ADD_ROWS(tests, denormals_infinities_nans_and_zeros_are_right, reals);
    for (int i = 0; i < 6; i++)
        add_row(tests, inexact_sums_are_close_and_repeat_bit_for_bit, i, "%s, %s",
                reals[i / 3].name, size_classes[i % 3].name);
    tcase_add_test(tests, threads_that_have_returned_fail_a_sum_of_threads);
    add_row(tests, lane_that_has_returned_fails_a_narrow_group, REDUCE_THREADS, "a span's threads");
    add_row(tests, lane_that_has_returned_fails_a_narrow_group, REDUCE_LEADERS, "a warp's leader");
    for (int has_relays = 0; has_relays < 2; has_relays++)
        add_row(tests, threads_that_have_returned_do_not_harm_a_sum_of_leaders, has_relays,
                has_relays ? "two hops" : "one hop");
    tcase_add_test(tests, block_that_syncs_instead_is_named);
    tcase_add_test(tests, bad_arguments_are_misuse);
    ADD_ROWS(tests, old_values_do_not_pass_for_new_ones, size_classes);
    return suite;
}
