/* The arithmetic of teams and of peers' addresses in a window. */
#include <gpusync/device/types.h>

#include "harness.h"

const char image_name[] = "lsa";

#define BASE 0x7000000000U
#define GIB4 0x100000000U

static const struct peer_pointer {
    int32_t lsa_rank;
    gpusync_team team;
    int32_t peer;
    uint64_t spacing;
    uint64_t offset;
    uint64_t address;
    enum {
        IN_RANGE,
        OUT_OF_RANGE,
        PAST_THE_LAST_RANK
    } reach;
} pointers[] = {{0, {8, 0, 1}, 0, GIB4, 0, 0x7000000000, IN_RANGE},
                {3, {8, 3, 1}, 3, GIB4, 0, 0x7300000000, IN_RANGE},
                {3, {8, 3, 1}, 4, GIB4, 0, 0x7400000000, IN_RANGE},
                {3, {8, 3, 1}, 7, GIB4, 16, 0x7700000010, IN_RANGE},
                {3, {8, 3, 1}, 0, GIB4, 16, 0x7000000010, IN_RANGE},
                {7, {8, 7, 1}, 6, GIB4, 0x80000000, 0x7680000000, IN_RANGE},
                {2, {4, 1, 2}, 1, GIB4, 8, 0x7200000008, IN_RANGE},
                {2, {4, 1, 2}, 3, GIB4, 8, 0x7600000008, IN_RANGE},
                {5, {4, 2, 2}, 0, GIB4, 8, 0x7100000008, IN_RANGE},
                {5, {4, 2, 2}, 3, 2 * GIB4, 0xFFFFFFFF, 0x7EFFFFFFFF, IN_RANGE},
                {6, {4, 2, 1}, 0, GIB4, 0, 0x7400000000, IN_RANGE},
                {6, {4, 2, 1}, 3, 3 * GIB4, 0x100000000, 0x8600000000, IN_RANGE},
                {4, {2, 0, 1}, 1, 16 * GIB4, 0x234567890, 0xC234567890, IN_RANGE},
                {0, {8, 0, 1}, 1, 65535 * GIB4, 0, 0x1006F00000000, IN_RANGE},
                {0, {8, 0, 1}, 7, 65535 * GIB4, 0xFFFFFFFF, 0x70069FFFFFFFF, IN_RANGE},
                {7, {4, 3, 2}, 0, 65535 * GIB4, 0x80000000, 0x1006F80000000, IN_RANGE},
                {7, {4, 3, 2}, 2, 65535 * GIB4, 0x100000001, 0x5006C00000001, IN_RANGE},
                {1, {8, 1, 1}, 2, GIB4, 0xFFFFFFF8, 0x72FFFFFFF8, IN_RANGE},
                {1, {8, 1, 1}, 2, GIB4, 0xFFFFFFFF, 0x72FFFFFFFF, OUT_OF_RANGE},
                {1, {8, 1, 1}, 2, GIB4, 0x100000000, 0x7300000000, OUT_OF_RANGE},
                {1, {4, 1, 1}, 4, GIB4, 0, 0x7400000000, OUT_OF_RANGE},
                {5, {4, 1, 1}, -1, GIB4, 0, 0x7300000000, OUT_OF_RANGE},
                {6, {4, 1, 2}, 2, GIB4, 0, 0x7800000000, PAST_THE_LAST_RANK}};

enum adoption {
    BY_SPACING,
    BY_TABLE
};

static void check_pointer(const struct peer_pointer *want, enum adoption adoption)
{
    struct pointer_case one = {.team = want->team, .peer = want->peer, .offset = want->offset};
    gpusync_domain *domain = NULL;
    gpusync_window *window = NULL;
    void *bases[8];
    for (uint64_t rank = 0; rank < 8; rank++)
        bases[rank] = (void *)(BASE + rank * want->spacing);
    OK(gpusync_domain_create(
        context,
        &(gpusync_domain_options)GPUSYNC_DOMAIN_OPTIONS_INIT(.rank = want->lsa_rank, .ranks = 8),
        &domain));
    OK(adoption == BY_TABLE
           ? gpusync_window_adopt(domain, bases, want->spacing, &window)
           : gpusync_window_adopt_flat(domain, bases[0], want->spacing, want->spacing, &window));
    OK(gpusync_window_get_view(window, &one.window));
    const struct pointer_arguments arguments = {upload(&one, sizeof one)};
    RUN("lsa_pointers", SHAPE(1, 1), arguments);
    const struct pointer_case *got = download(arguments.cases, sizeof one);
    ck_assert_msg(got->unchecked == want->address &&
                      got->checked == (want->reach == IN_RANGE ? want->address : 0),
                  "from rank %d, offset %#zx of peer %d in a team of %d is %#zx, and %#zx when "
                  "checked; its address is %#zx",
                  want->lsa_rank, (size_t)want->offset, want->peer, want->team.size,
                  (size_t)got->unchecked, (size_t)got->checked, (size_t)want->address);
    gpusync_window_destroy(window);
    gpusync_domain_destroy(domain);
}

START_TEST(peer_pointers_by_spacing_have_their_literal_addresses)
{
    for (size_t i = 0; i < COUNT_OF(pointers); i++)
        check_pointer(&pointers[i], BY_SPACING);
}
END_TEST

START_TEST(peer_pointers_by_table_have_their_literal_addresses)
{
    for (size_t i = 0; i < COUNT_OF(pointers); i++)
        if (pointers[i].reach != PAST_THE_LAST_RANK) /* which the table has no entry for */
            check_pointer(&pointers[i], BY_TABLE);
}
END_TEST

START_TEST(teams_factor_and_translate)
{
    const struct team_results want = {.world = {.size = 24, .rank = 15, .stride = 1},
                                      .lsa = {.size = 12, .rank = 7, .stride = 1},
                                      .inner = {.size = 3, .rank = 1, .stride = 1},
                                      .outer = {.size = 4, .rank = 2, .stride = 3},
                                      .inner_status = GPUSYNC_OK,
                                      .outer_status = GPUSYNC_OK,
                                      .outer_first_in_world = 9,
                                      .inner_has_lsa_first = false,
                                      .session_size = 320,
                                      .session_align = 8};
    const struct team_arguments arguments = {
        .window = {.lsa_rank = 7, .lsa_size = 12, .world_rank = 15, .world_size = 24},
        .inner_size = 3,
        .results = dirty(sizeof want)};
    RUN("lsa_teams", SHAPE(1, 1), arguments);
    ck_assert_mem_eq(download(arguments.results, sizeof want), &want, sizeof want);

    const gpusync_team all = {12, 7, 1};
    const gpusync_team outer = {4, 2, 3};
    gpusync_team team = {-1, -1, -1};
    ck_assert_int_eq(gpusync_team_inner(&team, &all, 5), GPUSYNC_MISUSE);
    ck_assert_int_eq(gpusync_team_outer(&team, &all, 0), GPUSYNC_MISUSE);
    ck_assert_int_eq(team.size, -1);
    ck_assert_int_eq(gpusync_team_translate(&all, 10, &outer), 3);
    ck_assert_int_eq(gpusync_team_translate(&all, 9, &outer), -1);
    ck_assert_int_eq(gpusync_team_translate(&all, 12, &outer), -1);
    ck_assert(gpusync_team_contains(&outer, &all, 1));
}
END_TEST

Suite *make_suite(void)
{
    Suite *suite = suite_create("lsa teams");
    TCase *tests = add_case(suite, "lsa teams");
    tcase_add_test(tests, peer_pointers_by_spacing_have_their_literal_addresses);
    tcase_add_test(tests, peer_pointers_by_table_have_their_literal_addresses);
    tcase_add_test(tests, teams_factor_and_translate);
    return suite;
}
