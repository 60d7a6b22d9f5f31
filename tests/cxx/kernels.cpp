/* Verification kernels of the C++ header. A wrong result counts as a stale word. */
#include <gpusync/gpusync.hpp>

#include "../../kernels/verify.h"
#include "arguments.hpp"

GPUSYNC_PRIV_INLINE gpusync::status sync_anew(const gpusync_grid_view &view)
{
    return gpusync::grid(view).sync();
}

/* All its grids share one scratch. The second barrier has twice the rounds of the first. */
GPUSYNC_KERNEL(cxx_two_barriers, struct cxx_arguments, arguments)
{
    const exercise *work = &arguments.exercise;
    outcome *own = begin(work);
    gpusync::grid first(arguments.first);
    if (!first.sync_relaxed())
        return;
    gpusync::grid second(arguments.second);
    for (uint32_t round = 1; round <= work->rounds; round++) {
        hold_back(work, round, first.rank(), first.size());
        write_word(work, work->payload, round, flat_thread());
        if (is_absent(work, first.rank(), round))
            return;
        if (round % 3 == 1)
            second.arrive();
        const gpusync::status status = round % 3 == 0   ? first.sync()
                                       : round % 3 == 1 ? second.wait()
                                                        : sync_anew(arguments.second);
        if (!count_call(own, status.code()))
            return;
        check_word(work, own, work->payload, round,
                   partner(first.rank(), first.size(), round) * gpusync_thread_count() +
                       gpusync_thread_rank());
    }
}

/* The span's second warp never comes. */
GPUSYNC_KERNEL(cxx_span_of_a_grid, struct cxx_arguments, arguments)
{
    const gpusync::grid grid(arguments.first);
    if (warp_id() == 0)
        begin(&arguments.exercise)->status = grid.members().span(0, 2, 1).sync().code();
}

/* Values that no narrower or less signed type would keep. */
template <typename T> GPUSYNC_PRIV_INLINE bool group_is_right(const gpusync::group &group, T unit)
{
    const T rank = static_cast<T>(group.thread_rank());
    const T size = static_cast<T>(group.size());
    T greatest = rank * unit;
    T before = unit;
    T total = 0;
    T last = rank * unit;
    return group.reduce(unit > 0 ? GPUSYNC_OP_MAX : GPUSYNC_OP_MIN, greatest) &&
           greatest == (size - 1) * unit &&
           group.scan(GPUSYNC_OP_SUM, GPUSYNC_EXCLUSIVE, before, &total) && before == rank * unit &&
           total == size * unit && group.broadcast(last, group.size() - 1) &&
           last == (size - 1) * unit;
}

GPUSYNC_KERNEL(cxx_groups, struct cxx_arguments, arguments)
{
    outcome *own = begin(&arguments.exercise);
    const gpusync::block block;
    const gpusync::group tile = gpusync::group::tile(8);
    own->stale +=
        !group_is_right(block, -3) + !group_is_right(block, 0.25) +
        !group_is_right(tile, 1U << 28) + !group_is_right(gpusync::group::warp(), -(1L << 40)) +
        !group_is_right(gpusync::group::lanes(~0ULL), 0.5F) + !group_is_right(tile, 1UL << 60) +
        !group_is_right(gpusync::group::thread(), -(1LL << 40)) +
        !group_is_right(tile.partition(tile.thread_rank() % 2), 1ULL << 61);

    float mirrored = static_cast<float>(tile.thread_rank());
    uint64_t votes = 0;
    bool any = tile.thread_rank() == 3;
    bool all = any;
    own->stale +=
        !(tile.shuffle(mirrored, 7 - tile.thread_rank()) &&
          mirrored == static_cast<float>(7 - tile.thread_rank()) && tile.ballot(any, votes) &&
          votes == 8 && tile.any(any) && any && tile.all(all) && !all);
    own->stale += tile.tile_rank() != block.thread_rank() / 8 ||
                  tile.tile_count() != block.size() / 8 || gpusync::group::active().size() == 0 ||
                  !gpusync::group::bare_block().sync();
    own->status = gpusync::group::tile(3).sync().code();
    own->passed = block.span(0, 1, 0).size() ==
                  (block.thread_rank() < gpusync_warp_width() ? gpusync_warp_width() : 0);
}

GPUSYNC_KERNEL(cxx_grid_sums, struct cxx_arguments, arguments)
{
    outcome *own = begin(&arguments.exercise);
    gpusync::grid grid(arguments.first, gpusync::block());
    const long long threads = static_cast<long long>(grid.size()) * gpusync_thread_count();
    long long pair[] = {1LL << 40, -1};
    float most = static_cast<float>(flat_thread());
    unsigned leaders = 1;
    bool any = flat_thread() == 5;
    bool all = !any;
    own->passed = grid.reduce(GPUSYNC_OP_SUM, pair) &&
                  grid.reduce(GPUSYNC_OP_MAX, most, GPUSYNC_ORDER_RELAXED) &&
                  grid.reduce_leaders(GPUSYNC_OP_SUM, leaders) && grid.any(any) && grid.all(all);
    own->stale += pair[0] != threads << 40 || pair[1] != -threads ||
                  most != static_cast<float>(threads - 1) || leaders != grid.size() || !any || all;
}

/* Each of three blocks waits for the flag in its own way. */
GPUSYNC_KERNEL(cxx_watch, struct cxx_arguments, arguments)
{
    const uint32_t self = gpusync_block_rank();
    const uint32_t *flag = arguments.flag;
    const auto load = [=] {
        return gpusync_atomic_load_u32(flag, GPUSYNC_ORDER_ACQUIRE, GPUSYNC_SCOPE_SYSTEM);
    };
    outcome *own = begin(&arguments.exercise);
    if (self == 0)
        own->status = gpusync::wait(arguments.watch, arguments.flag, GPUSYNC_EQ, 1, 70,
                                    GPUSYNC_ORDER_ACQUIRE, GPUSYNC_SCOPE_SYSTEM)
                          .code();
    if (self == 1)
        for (gpusync::spin spin(arguments.watch, 71); !own->status && load() != 1;)
            own->status = spin.tick(flag, GPUSYNC_EQ, 1, 0).code();
    if (self == 2)
        GPUSYNC_WATCH (spin, &arguments.watch, 72)
            while (!own->status && load() != 1)
                own->status = gpusync_watch_tick(&spin);
}

/* A bulk copy brings back what the thread has just written, under an mbarrier. In its absent round
 * it expects bytes that never come. Other targets do not run. */
GPUSYNC_KERNEL(cxx_bulk_copy, struct cxx_arguments, arguments)
{
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
    __shared__ uint64_t barrier;
    __shared__ __align__(16) uint32_t copy[4];
    const exercise *work = &arguments.exercise;
    const uint32_t at = static_cast<uint32_t>(__cvta_generic_to_shared(&barrier));
    const uint32_t to = static_cast<uint32_t>(__cvta_generic_to_shared(copy));
    outcome *own = begin(work);
    asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::"r"(at) : "memory");
    for (uint32_t round = 1; round <= work->rounds && !own->status; round++) {
        write_word(work, work->payload, round, 1);
        gpusync_fence_async();
        asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(at),
                     "r"(is_absent(work, 0, round) ? 32 : 16)
                     : "memory");
        asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], "
                     "[%1], 16, [%2];" ::"r"(to),
                     "l"(work->payload), "r"(at)
                     : "memory");
        const auto ready = [=] {
            uint32_t done;
            asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], %2; "
                         "selp.u32 %0, 1, 0, p; }"
                         : "=r"(done)
                         : "r"(at), "r"((round - 1) % 2)
                         : "memory");
            return done;
        };
        for (gpusync::spin spin(arguments.watch, round); !own->status && !ready();)
            own->status = spin.tick().code();
        if (count_call(own, static_cast<gpusync_status>(own->status)))
            check_word(work, own, copy, round, 1);
    }
#else
    static_cast<void>(arguments);
#endif
}
