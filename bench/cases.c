/* What the benchmark runs. */
#include "bench.h"

/* Lists end with zeros. */
static const struct shape grids[] = {{8, 256},    {32, 256},   {132, 256},  {132, 1024},
                                     {264, 256},  {528, 256},  {1056, 128}, {2112, 64},
                                     {264, 1024}, {1056, 256}, {4224, 64},  {0}};
static const struct shape sums[] = {{32, 256}, {132, 256}, {396, 256}, {528, 256}, {0}};
static const struct shape one_grid[] = {{132, 256}, {0}};
static const struct shape ranks[] = {{2, 256}, {4, 256}, {MOST_RANKS, 256}, {0}};
static const struct shape one_block[] = {{1, GROUP_THREADS}, {0}};
static const struct shape one_thread[] = {{1, 1}, {0}};
static const struct shape two_threads[] = {{2, 1}, {0}};
static const struct shape chains[] = {{16, 32}, {132, 32}, {528, 32}, {MOST_BLOCKS, 32}, {0}};
static const struct shape contenders[] = {{1, 128},   {2, 128},   {8, 128}, {32, 128},
                                          {132, 128}, {528, 128}, {0}};
static const struct shape best_grid[] = {{BEST_GRID, GROUP_THREADS}, {0}};

// clang-format off
#define OURS(kernel) {"gpusync", OUR_IMAGE, kernel, 0, NULL}
#define FLOOR(impl, kernel) {impl, OUR_IMAGE, kernel, 0, NULL}
#define GRID_SYNC(kernel) {"grid.sync", PEER_IMAGE, kernel "_cg", COOPERATIVE, NULL}
#define BARRIER(kernel) {"cuda::barrier", PEER_IMAGE, kernel "_barrier", 0, "barrier_init"}
#define SLOTS(kernel) {"slots", PEER_IMAGE, kernel "_slots", COOPERATIVE, NULL}
#define SUM(name, ...) {name, time_kernel, sums, 4000, .contenders = {OURS(name), __VA_ARGS__}}
#define CHECKED(kernel) .contenders = {{"gpusync", CHECKED_IMAGE, kernel, 0, NULL}, FLOOR("unchecked", kernel)}
#define GROUP_CASE(name) \
    {name, time_kernel, one_block, 200000, .contenders = {OURS(name), {"cooperative groups", PEER_IMAGE, name "_cg", 0, NULL}}}
#define RANKS_CASE(name, timer, kernel) \
    {name, timer, ranks, 10000, .blocks_are_ranks = true, .contenders = {OURS(kernel), {"nccl", PEER_IMAGE, kernel "_nccl", NCCL, NULL}}}
#define WATCH_CASE(name) \
    {name, time_kernel, two_threads, 10000, .contenders = {OURS(name), {"bare spin", PEER_IMAGE, "watch_bare", 0, NULL}}}
#define LOCK_CASE(name, setup, ...) \
    {name, time_lock, contenders, 16000, .contenders = {OURS(name), {"libcu++", PEER_IMAGE, name "_libcu", 0, setup}, __VA_ARGS__}}
#define PROGRAM(name, timer, shapes, rounds, variant, kernel, peer, peer_kernel, flags, ...) \
    {name, timer, shapes, rounds, variant, .is_program = true, \
     .contenders = {{"gpusync", PROGRAM_IMAGE, kernel, 0, NULL}, {peer, PROGRAM_IMAGE, peer_kernel, flags, NULL}, __VA_ARGS__}}
#define CHAIN(name, late_ms) PROGRAM(name, time_chain, chains, MOST_BLOCKS, late_ms, "chain", "atomic_ref", "chain_bare", 0, {0})
#define SEARCH(name, degree) PROGRAM(name, time_search, best_grid, 1024, degree, "search", "grid.sync", "search_cg", COOPERATIVE, {0})
#define TASKS(name) PROGRAM(name, time_tasks, best_grid, 32, 0, name, "libcu++", "tasks_bare", 0, {0})
#define SOLVER(side) PROGRAM("solver_" #side, time_solver, best_grid, side, 0, "solver", "grid.sync", "solver_cg", COOPERATIVE, \
                            {"atomics", PROGRAM_IMAGE, "solver_atomics", COOPERATIVE, NULL})

const struct bench_case cases[] = {
    SOLVER(64),
    SOLVER(256),
    SOLVER(1024),
    CHAIN("chain", 0),
    CHAIN("chain_2ms", 2),
    CHAIN("chain_20ms", 20),
    PROGRAM("chain_watched", time_chain, chains, MOST_BLOCKS, 0, "chain_watched", "atomic_ref", "chain_bare", 0, {0}),
    SEARCH("search_mesh", MESH_DEGREE),
    SEARCH("search_random", 8),
    TASKS("tasks"),
    TASKS("tasks_spans"),
    {"grid", time_kernel, grids, 10000, .contenders = {OURS("grid"), GRID_SYNC("grid"), BARRIER("grid")}},
    {"grid_skewed", time_kernel, grids, 4000,
     .contenders = {OURS("grid_skewed"), GRID_SYNC("grid_skewed"), BARRIER("grid_skewed")}},
    {"grid_traced", time_kernel, one_grid, 10000,
     .contenders = {{"gpusync", OUR_IMAGE, "grid", TRACED, NULL}, FLOOR("untraced", "grid")}},
    {"grid_checked", time_kernel, one_grid, 10000, CHECKED("grid")},
    {"grid_relaxed", time_kernel, one_grid, 10000, .contenders = {OURS("grid_relaxed"), GRID_SYNC("grid_relaxed")}},
    SUM("sum", SLOTS("sum"), {"atomics", PEER_IMAGE, "sum_atomics", COOPERATIVE, NULL}),
    SUM("sum_relaxed", SLOTS("sum_relaxed")),
    SUM("sum_four", SLOTS("sum_four")),
    SUM("pair", SLOTS("sum")),
    SUM("pair_relaxed", SLOTS("sum_relaxed")),
    {"broadcast_relaxed", time_kernel, one_grid, 10000, .contenders = {OURS("broadcast_relaxed"), GRID_SYNC("broadcast")}},
    {"broadcast", time_kernel, one_grid, 10000, .contenders = {OURS("broadcast"), GRID_SYNC("broadcast")}},
    {"reduce", time_kernel, one_grid, 10000, .contenders = {OURS("reduce"), GRID_SYNC("reduce")}},
    {"reduce_value", time_kernel, one_grid, 10000, .contenders = {OURS("reduce_value"), GRID_SYNC("reduce")}},
    RANKS_CASE("lsa", time_ranks, "lsa"),
    RANKS_CASE("lsa_relaxed", time_ranks, "lsa_relaxed"),
    RANKS_CASE("lsa_graph", time_ranks_in_graph, "lsa"),
    {"lsa_checked", time_ranks, ranks, 10000, .blocks_are_ranks = true, CHECKED("lsa")},
    {"lsa_devices", time_ranks_on_devices, ranks, 10000, .blocks_are_ranks = true, .contenders = {OURS("lsa_devices")}},
    WATCH_CASE("watch_wait"),
    WATCH_CASE("watch_tick"),
    LOCK_CASE("mutex", "mutex_init", {"ticket lock", PEER_IMAGE, "mutex_ticket", 0, NULL}),
    LOCK_CASE("mutex_skewed", "mutex_init", {0}),
    LOCK_CASE("semaphore", "semaphore_init", {0}),
    GROUP_CASE("warp_sync"),
    GROUP_CASE("warp_broadcast"),
    GROUP_CASE("warp_reduce"),
    GROUP_CASE("block_sync"),
    GROUP_CASE("block_broadcast"),
    GROUP_CASE("block_reduce"),
    {"round_trip", time_round_trip, one_thread, 100000,
     .contenders = {OURS("round_trip"), FLOOR("bare flag", "round_trip_bare")}},
    {"abort", time_abort, one_grid, 1, .contenders = {OURS("stuck")}},
    {"floor", time_kernel, two_threads, 10000, .contenders = {FLOOR("one hop", "hop")}},
    {"relaunch", time_relaunch, one_grid, 1, .contenders = {FLOOR("empty kernel", "empty")}},
};
// clang-format on

const size_t case_count = COUNT_OF(cases);
_Static_assert(COUNT_OF(cases) <= MOST_CASES, "each can be chosen");
