/* The grid barrier. */
#include "grids.h"

const char image_name[] = "barrier";

static gpusync_grid *grid;

START_TEST(late_block_holds_the_others_back)
{
    const enum size_class size_class = (enum size_class)_i;
    const uint32_t blocks = blocks_in_class(size_class);
    const uint32_t threads = scaled(96, size_class == SMALL_GRID ? 70 : 5);
    struct barrier_arguments arguments =
        make_barrier(&grid, blocks, threads, rounds_in_class(size_class, 100000, 400), PATIENT_NS);
    run_barrier(grid, SHAPE(blocks, threads), &arguments);
    begin_part("arrive and wait");
    arguments.exercise.mode = BARRIER_SPLIT;
    arguments.exercise.rounds /= 10;
    run_barrier(grid, SHAPE(blocks, threads), &arguments);
    begin_part("relaxed, with the caller's fences");
    arguments.exercise.mode = BARRIER_FENCES;
    run_barrier(grid, SHAPE(blocks, threads), &arguments);
    ck_assert(!gpusync_context_failed(context));
    gpusync_grid_destroy(grid);
}
END_TEST

START_TEST(any_shape_and_size_reuses_one_barrier)
{
    const struct shape shapes[] = {SHAPE(1, 1),
                                   {.grid = {3, 2, 2}, .block = {7, 3, 2}},
                                   SHAPE(2, 1024),
                                   SHAPE(blocks_in_class(LARGE_GRID), 1),
                                   {.grid = {1, 1, 3}, .block = {2, 4, 17}},
                                   SHAPE(blocks_in_class(MEDIUM_GRID), 33),
                                   SHAPE(5, 65),
                                   SHAPE(blocks_in_class(LARGE_GRID) - 1, 3),
                                   SHAPE(1, 100),
                                   SHAPE(blocks_in_class(MEDIUM_GRID) + 2, 2)};
    struct barrier_arguments arguments = make_barrier(&grid, 1024, 32, 13, PATIENT_NS);
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        const struct shape shape = shapes[i];
        begin_part("%u x %u x %u blocks of %u x %u x %u", shape.grid[0], shape.grid[1],
                   shape.grid[2], shape.block[0], shape.block[1], shape.block[2]);
        if (!skip_part_if(!affordable(1, threads_in(shape)), TOO_LARGE))
            run_barrier(grid, shape, &arguments);
    }
    gpusync_grid_destroy(grid);
}
END_TEST

START_TEST(every_kind_of_group_can_take_part)
{
    struct barrier_arguments arguments =
        make_barrier(&grid, blocks_in_class(LARGE_GRID), GROUP_BLOCK, scaled(300, 6), PATIENT_NS);
    for (enum size_class size_class = SMALL_GRID; size_class <= LARGE_GRID; size_class++) {
        const uint32_t blocks =
            as_many_as_fit(blocks_in_class(size_class), capacity_of("barrier_rounds", GROUP_BLOCK));
        begin_part("%s", size_classes[size_class].name);
        if (skip_part_if(!affordable(blocks, GROUP_BLOCK), TOO_LARGE))
            continue;
        for (size_t i = 0; i < COUNT_OF(acting_kinds); i++) {
            uint32_t size = 0;
            arguments.exercise.group = group_of_kind(acting_kinds[i], &size);
            change_salt_on(NULL, &arguments.exercise);
            RUN("barrier_rounds", SHAPE(blocks, GROUP_BLOCK), arguments);
            EXPECT(&arguments.exercise, blocks * GROUP_BLOCK, blocks * size, GPUSYNC_OK,
                   arguments.exercise.rounds);
        }
    }
    gpusync_grid_destroy(grid);
}
END_TEST

START_TEST(subset_meets_without_the_rest)
{
    struct barrier_arguments arguments =
        make_barrier(&grid, 5, 2 * 40, scaled(1000, 40), PATIENT_NS);
    arguments.exercise.mode = BARRIER_ODD_BLOCKS;
    RUN("barrier_rounds", SHAPE(10, 40), arguments);
    EXPECT(&arguments.exercise, 10 * 40, 5 * 40, GPUSYNC_OK, arguments.exercise.rounds);
    gpusync_grid_destroy(grid);
}
END_TEST

START_TEST(zeroed_memory_needs_no_host_object)
{
    const enum size_class size_class = (enum size_class)_i;
    const uint32_t blocks = blocks_in_class(size_class);
    const uint32_t threads = threads_in_class(size_class);
    struct barrier_arguments arguments = {
        .view = {.state = zeros(GPUSYNC_MEMORY_DEVICE, gpusync_grid_state_size(blocks)),
                 .max_blocks = blocks},
        .exercise = make_exercise(blocks * threads, 40)};
    struct exercise *exercise = &arguments.exercise;
    exercise->mode = BARRIER_BARE_STATE;
    exercise->timeout_ns = PATIENT_NS;
    RUN("barrier_rounds", SHAPE(blocks, threads), arguments);
    EXPECT(exercise, blocks * threads, blocks * threads, GPUSYNC_OK, 40);
    change_salt_on(NULL, exercise);
    RUN("barrier_once", SHAPE(blocks, threads), arguments);
    EXPECT(exercise, blocks * threads, blocks * threads, GPUSYNC_OK, 40);

    exercise->timeout_ns = BRIEF_NS;
    exercise->absent = blocks - 1;
    exercise->absent_round = 3;
    RUN("barrier_once", SHAPE(blocks, threads), arguments);
    EXPECT(exercise, (blocks - 1) * threads, (blocks - 1) * threads, GPUSYNC_TIMEOUT, 2);

    /* A handle that attaches later finds the failure that the state holds. */
    OK(gpusync_grid_create(context, blocks,
                           OPTIONS(.memory = arguments.view.state,
                                   .memory_size = gpusync_grid_state_size(blocks),
                                   .flags = GPUSYNC_FLAG_ATTACH),
                           &grid));
    FAILS(gpusync_grid_status(grid), GPUSYNC_TIMEOUT, "before this handle was attached");
    ck_assert(gpusync_context_failed(context));
    const struct barrier_arguments unattached = arguments;
    OK(gpusync_grid_get_view(grid, 0, &arguments.view));
    take_outcomes(exercise, blocks * threads);
    exercise->mode = BARRIER_SYNC;
    RUN("barrier_rounds", SHAPE(1, threads), arguments);
    EXPECT(exercise, threads, threads, GPUSYNC_TIMEOUT, 0);

    /* A failure behind its back reaches it with its next kernel. */
    OK(gpusync_grid_reset(grid));
    RUN("barrier_once", SHAPE(blocks, threads), unattached);
    OK(gpusync_grid_status(grid));
    RUN("barrier_rounds", SHAPE(1, threads), arguments);
    FAILS(gpusync_grid_status(grid), GPUSYNC_TIMEOUT, "another wait had failed");
    gpusync_grid_destroy(grid);
}
END_TEST

START_TEST(graph_replays_need_no_reset)
{
    const uint32_t times = scaled(200, 10);
    struct barrier_arguments arguments =
        make_barrier(&grid, blocks_in_class(MEDIUM_GRID), 33, 3, PATIENT_NS);
    struct shape shape = SHAPE(blocks_in_class(MEDIUM_GRID), 33);
    arguments.exercise.late_ns = 20000;
    kernel_named("change_salt");
    kernel_named("barrier_rounds");
    shape.stream = begin_capture();
    change_salt_on(shape.stream, &arguments.exercise);
    LAUNCH("barrier_rounds", shape, arguments);
    end_capture();
    replay(times);
    EXPECT(&arguments.exercise, threads_in(shape), threads_in(shape), GPUSYNC_OK, 3 * times);
    OK(gpusync_grid_reset(grid));
    replay(2);
    EXPECT(&arguments.exercise, threads_in(shape), threads_in(shape), GPUSYNC_OK, 6);
    gpusync_grid_destroy(grid);
}
END_TEST

START_TEST(captured_graph_sees_a_new_deadline)
{
    struct barrier_arguments arguments = make_barrier(&grid, 2, 8, 1, 10 * PATIENT_NS);
    struct shape shape = SHAPE(2, 8);
    arguments.exercise.absent = 1;
    kernel_named("barrier_rounds");
    shape.stream = begin_capture();
    LAUNCH("barrier_rounds", shape, arguments);
    end_capture();
    gpusync_grid_set_timeout(grid, 20 * MS);
    replay(1);
    EXPECT(&arguments.exercise, 16, 8, GPUSYNC_TIMEOUT, 0);
    gpusync_grid_destroy(grid);
}
END_TEST

static void run_from_epoch(enum size_class size_class, uint32_t epoch)
{
    const uint32_t blocks = blocks_in_class(size_class);
    struct barrier_arguments arguments = make_barrier(&grid, blocks, 6, 12, PATIENT_NS);
    arguments.exercise.late_every = 1;
    set_epochs(&arguments.view, epoch);
    run_barrier(grid, SHAPE(blocks, 6), &arguments);
    run_barrier(grid, SHAPE(blocks, 6), &arguments);
    gpusync_grid_destroy(grid);
}

START_TEST(epoch_survives_signed_wraparound)
{
    run_from_epoch((enum size_class)_i, INT32_MAX - 5);
}
END_TEST

START_TEST(epoch_survives_unsigned_wraparound)
{
    run_from_epoch((enum size_class)_i, UINT32_MAX - 5);
}
END_TEST

static void check_reductions(const struct reduce_arguments *arguments, struct shape shape,
                             uint32_t size)
{
    const uint32_t threads = threads_in(shape);
    const uint32_t rounds = arguments->exercise.rounds;
    uint32_t writers[1024];
    for (uint32_t block = 0; block < shape.grid[0]; block++)
        writers[block] = block * size;
    change_salt_on(NULL, &arguments->exercise);
    RUN("barrier_reduce", shape, *arguments);
    const struct outcome *outcomes =
        download(arguments->exercise.outcomes, threads * sizeof *outcomes);
    const struct numbers *results =
        download(arguments->results, (size_t)rounds * threads * sizeof *results);
    EXPECT(&arguments->exercise, threads, shape.grid[0] * size, GPUSYNC_OK, rounds);
    for (uint32_t round = 0; round < rounds; round++) {
        const struct numbers *first = NULL;
        uint32_t sum = 0;
        for (uint32_t block = 0; block < shape.grid[0]; block++)
            sum += numbers_of(round, writers[block]).broadcast32;
        for (uint32_t thread = 0; thread < threads; thread++) {
            const struct numbers *got = &results[round * threads + thread];
            if (outcomes[thread].ran && !first)
                expect_numbers(first = got, round, writers, shape.grid[0], size);
            if (outcomes[thread].ran &&
                (got->broadcast32 != sum || got->any != first->any || got->all != first->all ||
                 memcmp((const char *)got, (const char *)first,
                        offsetof(struct numbers, broadcast64)) != 0))
                ck_abort_msg("%s, round %u: thread %u has other results than the first",
                             kind_name(arguments->exercise.group.kind), round, thread);
        }
    }
}

START_TEST(reductions_match_the_host_in_every_thread)
{
    const enum size_class size_class = (enum size_class)_i;
    const uint32_t blocks =
        as_many_as_fit(blocks_in_class(size_class), capacity_of("barrier_reduce", GROUP_BLOCK));
    const uint32_t most_threads = blocks * GROUP_BLOCK;
    const struct {
        const char *name;
        enum group_kind kind;
        gpusync_order order;
    } parts[] = {{"blocks", KIND_BLOCK, GPUSYNC_ORDER_ACQ_REL},
                 {"blocks, relaxed", KIND_BLOCK, GPUSYNC_ORDER_RELAXED},
                 {"spans", KIND_SPAN, GPUSYNC_ORDER_ACQ_REL},
                 {"lanes", KIND_LANES, GPUSYNC_ORDER_ACQ_REL},
                 {"threads", KIND_THREAD, GPUSYNC_ORDER_ACQ_REL}};
    const struct barrier_arguments barrier =
        make_barrier(&grid, blocks, GROUP_BLOCK, scaled(15, 5), PATIENT_NS);
    struct reduce_arguments arguments = {
        .view = barrier.view,
        .exercise = barrier.exercise,
        .results = zeros(GPUSYNC_MEMORY_DEVICE, sizeof(struct numbers) * 15 * most_threads)};
    set_epochs(&arguments.view, 0xFFFFFFF0U);
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        const bool whole_block = parts[i].kind == KIND_BLOCK;
        const uint32_t threads = whole_block ? threads_in_class(size_class) : GROUP_BLOCK;
        uint32_t size = 0;
        arguments.exercise.group = group_of_kind(parts[i].kind, &size);
        arguments.order = parts[i].order;
        begin_part("%s", parts[i].name);
        if (skip_part_if(on_cpu() && size_class != SMALL_GRID && !whole_block, TOO_SLOW) ||
            skip_part_if(!affordable(blocks, threads), TOO_LARGE))
            continue;
        check_reductions(&arguments, SHAPE(blocks, threads), whole_block ? threads : size);
    }
    gpusync_grid_destroy(grid);
}
END_TEST

START_TEST(ordering_is_cumulative_across_spans)
{
    const uint32_t blocks = scaled(100, 3);
    struct barrier_arguments arguments =
        make_barrier(&grid, blocks, 2 * warp_width, scaled(10000, 30), PATIENT_NS);
    RUN("barrier_handover", SHAPE(blocks, 2 * warp_width), arguments);
    EXPECT(&arguments.exercise, blocks * 2 * warp_width, blocks * 2 * warp_width, GPUSYNC_OK,
           arguments.exercise.rounds);
    gpusync_grid_destroy(grid);
}
END_TEST

static void create_and_destroy_others(void)
{
    gpusync_grid *other = NULL;
    gpusync_notifier *notifier = NULL;
    OK(gpusync_grid_create(context, 1000, NULL, &other));
    OK(gpusync_notifier_create(context, 8, OPTIONS(.flags = GPUSYNC_FLAG_HOST), &notifier));
    OK(gpusync_grid_reset(other));
    gpusync_grid_destroy(other);
    gpusync_notifier_destroy(notifier);
}

/* Had any call waited for the kernel, which fills the device, that would have timed out. */
START_TEST(other_objects_come_and_go_while_a_kernel_waits)
{
    const uint32_t blocks = on_cpu() ? 4 : capacity_of("barrier_rounds", 32);
    struct barrier_arguments arguments = make_barrier(&grid, blocks + 1, 32, 1, PATIENT_NS);
    struct shape shape = SHAPE(blocks + 1, 32);
    shape.unchecked = true;
    /* On a GPU the last block does not fit. On the CPU it does, so the first stays away. */
    arguments.exercise.absent = on_cpu() ? 0 : NOBODY;
    LAUNCH("barrier_rounds", shape, arguments);
    await_report("blocks waiting");
    create_and_destroy_others();
    gpusync_context_abort(context);
    finish(NULL);
    FAILS(gpusync_grid_status(grid), GPUSYNC_ABORTED, "halo");
    gpusync_grid_destroy(grid);
}
END_TEST

START_TEST(other_objects_come_and_go_during_a_capture)
{
    struct barrier_arguments arguments = make_barrier(&grid, 2, 8, 3, PATIENT_NS);
    struct shape shape = SHAPE(2, 8);
    kernel_named("barrier_rounds");
    shape.stream = begin_capture();
    create_and_destroy_others();
    LAUNCH("barrier_rounds", shape, arguments);
    end_capture();
    replay(1);
    EXPECT(&arguments.exercise, 16, 16, GPUSYNC_OK, 3);
    gpusync_grid_destroy(grid);
}
END_TEST

Suite *make_suite(void)
{
    Suite *suite = suite_create("barrier");
    TCase *tests = add_case(suite, "barrier");
    ADD_ROWS(tests, late_block_holds_the_others_back, size_classes);
    tcase_add_test(tests, any_shape_and_size_reuses_one_barrier);
    tcase_add_test(tests, every_kind_of_group_can_take_part);
    tcase_add_test(tests, subset_meets_without_the_rest);
    ADD_ROWS(tests, zeroed_memory_needs_no_host_object, size_classes);
    tcase_add_test(tests, graph_replays_need_no_reset);
    tcase_add_test(tests, captured_graph_sees_a_new_deadline);
    ADD_ROWS(tests, epoch_survives_signed_wraparound, size_classes);
    ADD_ROWS(tests, epoch_survives_unsigned_wraparound, size_classes);
    ADD_ROWS(tests, reductions_match_the_host_in_every_thread, size_classes);
    tcase_add_test(tests, ordering_is_cumulative_across_spans);
    tcase_add_test(tests, other_objects_come_and_go_while_a_kernel_waits);
    tcase_add_test(tests, other_objects_come_and_go_during_a_capture);
    return suite;
}
