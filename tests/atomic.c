/* Atomics, and counting with signals. */
#include "atomic_arguments.h"
#include "harness.h"

const char image_name[] = "atomic";

static const struct {
    const char *name;
    gpusync_scope scope;
    const char *probing;
} scopes[] = {{"block", GPUSYNC_SCOPE_BLOCK, "atomic_in_shared"},
              {"agent", GPUSYNC_SCOPE_AGENT, "atomic_in_global"}};

/* The word that the call should leave, if it is wide. */
static uint64_t reference(uint32_t call, uint64_t old, uint64_t value, uint64_t expected)
{
    const bool is_less_if_signed = (int64_t)old < (int64_t)value;
    const uint64_t results[CALLS] = {[CALL_LOAD] = old,
                                     [CALL_STORE] = value,
                                     [CALL_EXCHANGE] = value,
                                     [CALL_CAS] = old == expected ? value : old,
                                     [CALL_ADD] = old + value,
                                     [CALL_MIN] = old < value ? old : value,
                                     [CALL_MAX] = old > value ? old : value,
                                     [CALL_SIGNED_MIN] = is_less_if_signed ? old : value,
                                     [CALL_SIGNED_MAX] = is_less_if_signed ? value : old,
                                     [CALL_AND] = old & value,
                                     [CALL_OR] = old | value};
    return results[call];
}

static void check_probe(const struct atomic_probe *in, const struct atomic_probe *out)
{
    const unsigned shift = in->is_wide ? 0 : 32;
    const uint64_t old = in->word.wide << shift;
    union word want = {reference(in->call, old, in->value << shift, in->expected << shift) >>
                       shift};
    if (!in->is_wide)
        want.wide |= in->word.wide >> 32 << 32;
    if (out->word.wide != want.wide || (in->call != CALL_STORE && out->result != old >> shift))
        ck_abort_msg(
            "call %u on %u bits, order %u, scope %u: %#zx with %#zx left %#zx and gave %#zx",
            in->call, 64 - shift, in->order, in->scope, (size_t)in->word.wide, (size_t)in->value,
            (size_t)out->word.wide, (size_t)out->result);
}

START_TEST(each_call_matches_the_host_at_each_order_and_scope)
{
    static const uint64_t edges[] = {
        0, 5, 0x700000005, 0x7FFFFFFF80000000, 0x800000007FFFFFFF, UINT64_MAX};
    enum {
        EDGES = COUNT_OF(edges),
        BLOCKS = 4 * EDGES * EDGES
    };
    static struct atomic_probe probes[BLOCKS][CALLS];
    for (uint32_t block = 0; block < BLOCKS; block++)
        for (uint32_t call = 0; call < CALLS; call++)
            probes[block][call] = (struct atomic_probe){
                .call = call,
                .is_wide = block % 2,
                .order = block / 4 % 4,
                .scope = block % 5,
                .value = edges[block / 4 % EDGES],
                .expected = edges[(block / 4 / EDGES + block / 2 % 2) % EDGES],
                .word = {edges[block / 4 / EDGES]}};
    const struct atomic_arguments arguments = {.probes = upload(probes, sizeof probes)};
    struct shape shape = SHAPE(BLOCKS, CALLS);
    shape.unchecked = true;
    RUN(scopes[_i].probing, shape, arguments);
    const struct atomic_probe *got = download(arguments.probes, sizeof probes);
    for (uint32_t i = 0; i < BLOCKS * CALLS; i++)
        check_probe(&probes[i / CALLS][i % CALLS], &got[i]);
}
END_TEST

static void check_contended(const struct contended *got, const uint32_t *tickets, uint32_t first,
                            uint32_t count)
{
    struct contended want = {0};
    bool *drawn = zeros(GPUSYNC_MEMORY_HOST, count);
    for (uint32_t thread = first; thread < first + count; thread++) {
        const int64_t value = (int64_t)value_of(0, thread);
        want.sum += (uint64_t)value;
        want.taken += word_of(0, thread);
        want.least = value < want.least ? value : want.least;
        want.most = word_of(0, thread) > want.most ? word_of(0, thread) : want.most;
        want.bits |= 1U << thread % 31;
        if (tickets[thread] >= count || drawn[tickets[thread]])
            ck_abort_msg("ticket %u of %u was drawn twice, or is none", tickets[thread], count);
        drawn[tickets[thread]] = true;
    }
    ck_assert_uint_eq(got->counted, count);
    ck_assert_uint_eq(got->sum, want.sum);
    ck_assert_uint_eq(got->taken + got->swapped, want.taken);
    ck_assert_int_eq(got->least, want.least);
    ck_assert_uint_eq(got->most, want.most);
    ck_assert_uint_eq(got->bits, want.bits);
}

START_TEST(no_update_is_lost_among_many_threads)
{
    const uint32_t blocks = scaled(16, 3);
    const uint32_t threads = warp_width + 7;
    const uint32_t sharing = scopes[_i].scope == GPUSYNC_SCOPE_BLOCK ? threads : blocks * threads;
    struct atomic_arguments arguments = {
        .exercise = make_exercise(1, 1),
        .contended = zeros(GPUSYNC_MEMORY_DEVICE, blocks * sizeof(struct contended)),
        .words = dirty(sizeof(uint32_t) * blocks * threads)};
    arguments.exercise.mode = scopes[_i].scope;
    RUN("atomic_contend", SHAPE(blocks, threads), arguments);
    const struct contended *got = download(arguments.contended, blocks * sizeof *got);
    const uint32_t *tickets = download(arguments.words, sizeof *tickets * blocks * threads);
    for (uint32_t first = 0; first < blocks * threads; first += sharing)
        check_contended(&got[first / sharing], tickets, first, sharing);
}
END_TEST

START_TEST(data_follows_a_release_to_an_acquire)
{
    const uint32_t blocks = scopes[_i].scope == GPUSYNC_SCOPE_BLOCK ? 1 : 2;
    struct atomic_arguments arguments = {.exercise =
                                             make_exercise(2 * warp_width, scaled(20000, 40))};
    arguments.exercise.mode = scopes[_i].scope;
    arguments.exercise.timeout_ns = PATIENT_NS;
    for (int launch = 0; launch < 2; launch++) {
        arguments.words = zeros(GPUSYNC_MEMORY_DEVICE, sizeof(uint32_t));
        change_salt_on(NULL, &arguments.exercise);
        RUN("atomic_hand_over", SHAPE(blocks, 2 * warp_width / blocks), arguments);
        EXPECT(&arguments.exercise, 2 * warp_width, 2, GPUSYNC_OK, arguments.exercise.rounds);
    }
}
END_TEST

static void check_last_goes_on(struct atomic_arguments *arguments, uint32_t blocks, uint32_t groups,
                               uint32_t size)
{
    const struct exercise *exercise = &arguments->exercise;
    const uint32_t threads = blocks * GROUP_BLOCK;
    uint32_t times_last = 0;
    change_salt_on(NULL, exercise);
    RUN("atomic_last_goes_on", SHAPE(blocks, GROUP_BLOCK), *arguments);
    const struct outcome *all = download(exercise->outcomes, threads * sizeof *all);
    for (uint32_t thread = 0; thread < threads; thread++)
        times_last += all[thread].times_last;
    EXPECT(exercise, threads, groups * size, GPUSYNC_OK, exercise->rounds);
    ck_assert_uint_eq(times_last, (size_t)size * exercise->rounds);
}

START_TEST(last_to_add_sees_what_all_have_written)
{
    const uint32_t blocks = scaled(40, 2);
    gpusync_signal *signals = NULL;
    struct atomic_arguments arguments = {.exercise =
                                             make_exercise(blocks * GROUP_BLOCK, scaled(2000, 16))};
    arguments.exercise.mode = scopes[_i].scope;
    arguments.exercise.timeout_ns = PATIENT_NS;
    if (scopes[_i].scope == GPUSYNC_SCOPE_BLOCK) {
        check_last_goes_on(&arguments, 1, GROUP_BLOCK / warp_width, warp_width);
        return;
    }
    OK(gpusync_signal_create(context, 2, NULL, &signals));
    OK(gpusync_signal_get_view(signals, &arguments.signals));
    for (size_t i = 0; i < COUNT_OF(acting_kinds); i++) {
        uint32_t size = 0;
        arguments.exercise.group = group_of_kind(acting_kinds[i], &size);
        OK(gpusync_signal_reset(signals));
        check_last_goes_on(&arguments, blocks, blocks, size);
    }
    gpusync_signal_destroy(signals);
}
END_TEST

START_TEST(host_loads_a_signal_and_a_link_without_atomics_refuses_the_add)
{
    gpusync_signal *signals = NULL;
    uint64_t value = DIRT;
    struct atomic_arguments arguments = {.exercise = make_exercise(1, 1)};
    OK(gpusync_signal_create(context, 2, NULL, &signals));
    FAILS(gpusync_signal_host_load(signals, 0, &value), GPUSYNC_MISUSE, "GPUSYNC_FLAG_HOST");
    gpusync_signal_destroy(signals);

    OK(gpusync_signal_create(context, 2, OPTIONS(.flags = GPUSYNC_FLAG_HOST), &signals));
    FAILS(gpusync_signal_host_load(signals, 2, &value), GPUSYNC_MISUSE, "out of range");
    FAILS(gpusync_signal_host_load(signals, 1, NULL), GPUSYNC_MISUSE, "value");
    FAILS(gpusync_signal_host_load(NULL, 1, &value), GPUSYNC_MISUSE, "signal");
    ck_assert_uint_eq(value, DIRT);
    OK(gpusync_signal_host_set(signals, 1, value_of(1, 2)));
    OK(gpusync_signal_host_load(signals, 1, &value));
    ck_assert_uint_eq(value, value_of(1, 2));

    OK(gpusync_signal_get_view(signals, &arguments.signals));
    RUN("atomic_last_goes_on", SHAPE(1, 1), arguments);
    EXPECT(&arguments.exercise, 1, 1, GPUSYNC_MISUSE, 0);
    FAILS(gpusync_signal_status(signals), GPUSYNC_MISUSE, "GPUSYNC_FLAG_ADD");
    OK(gpusync_signal_host_load(signals, 0, &value));
    ck_assert_uint_eq(value, 0);
    gpusync_signal_destroy(signals);
}
END_TEST

Suite *make_suite(void)
{
    Suite *suite = suite_create("atomic");
    TCase *tests = add_case(suite, "atomic");
    ADD_ROWS(tests, each_call_matches_the_host_at_each_order_and_scope, scopes);
    ADD_ROWS(tests, no_update_is_lost_among_many_threads, scopes);
    ADD_ROWS(tests, data_follows_a_release_to_an_acquire, scopes);
    ADD_ROWS(tests, last_to_add_sees_what_all_have_written, scopes);
    tcase_add_test(tests, host_loads_a_signal_and_a_link_without_atomics_refuses_the_add);
    return suite;
}
