/* libgpusync inside a runtime that has its own streams, pool and processes, for CUDA or HIP.
 *
 * Two processes each shift an array with a grid barrier, meet on their streams, and add the other's
 * array to their own. A graph repeats that. Then one stays away, and the other names it. */
#include <cstdio>
#include <vector>

#include <sys/wait.h>
#include <unistd.h>

#include <gpusync/gpusync.hpp>

#include "runtime.cuh"

constexpr uint32_t blocks = 4;
constexpr uint32_t threads = 64;
constexpr uint32_t count = blocks * threads;
constexpr size_t bytes = count * sizeof(uint32_t);
constexpr int steps = 20;

__host__ __device__ static uint32_t first_value(uint32_t rank, uint32_t i)
{
    return 1000 * rank + i;
}

__global__ void start(uint32_t *values, uint32_t rank)
{
    const uint32_t self = blockIdx.x * blockDim.x + threadIdx.x;
    values[self] = first_value(rank, self);
}

__global__ void copy(uint32_t *to, const uint32_t *from)
{
    const uint32_t self = blockIdx.x * blockDim.x + threadIdx.x;
    to[self] = from[self];
}

/* Moves each value one block to the left, in place, and shows it to the peer. */
__global__ void shift(uint32_t *values, uint32_t *shown, gpusync_grid_view view)
{
    gpusync::grid grid(view);
    const uint32_t self = blockIdx.x * blockDim.x + threadIdx.x;
    const uint32_t value = values[(self + threads) % count];
    if (grid.sync())
        values[self] = shown[self] = value;
}

__global__ void add_peer(uint32_t *values, gpusync_window_view window)
{
    gpusync_team team;
    gpusync_team_lsa(&team, &window);
    const uint32_t self = blockIdx.x * blockDim.x + threadIdx.x;
    const void *const theirs = gpusync_window_peer(&window, 0, &team, 1 - team.rank);
    values[self] += 2 * static_cast<const uint32_t *>(theirs)[self];
}

static std::vector<uint32_t> expected(uint32_t rank)
{
    std::vector<uint32_t> values(count);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t own = first_value(rank, (i + steps * threads) % count);
        uint32_t other = first_value(1 - rank, (i + steps * threads) % count);
        for (int step = 0; step < steps; step++) {
            const uint32_t sum = own + 2 * other;
            other += 2 * own;
            own = sum;
        }
        values[i] = own;
    }
    return values;
}

static gpusync_allocator allocator_of(pool &memory)
{
    return {[](void *user, size_t size, size_t) { return static_cast<pool *>(user)->take(size); },
            [](void *user, void *block, size_t) { static_cast<pool *>(user)->give_back(block); },
            &memory};
}

/* Whether the result is right. */
static bool compute(const gpusync::domain &ranks, uint32_t rank, gpusync::lsa_barrier &barrier,
                    pool &memory, const stream &queue)
{
    auto *const values = static_cast<uint32_t *>(memory.take(bytes));
    auto *const shown = static_cast<uint32_t *>(memory.take(bytes));
    const gpusync::window window(ranks, shown, bytes);
    if (ranks.context().capacity(shift, threads, 0, queue.handle) < blocks)
        throw std::runtime_error("the grid does not fit on this stream");

    auto *const temporary = static_cast<uint32_t *>(memory.take(bytes));
    start<<<blocks, threads, 0, queue.handle>>>(temporary, rank);
    copy<<<blocks, threads, 0, queue.handle>>>(values, temporary);
    memory.give_back(temporary);

    /* The barrier gets that very block, so it must not be zeroed before the copy has run. */
    const gpusync_allocator allocator = allocator_of(memory);
    gpusync::options from_pool("shift");
    from_pool.allocator = &allocator;
    const gpusync::grid_barrier grid(blocks, from_pool.on_stream(queue.handle), ranks.context());

    queue.repeat(steps, [&] {
        shift<<<blocks, threads, 0, queue.handle>>>(values, shown, grid);
        barrier.sync_on_stream(0, queue.handle); /* both have shown their values */
        add_peer<<<blocks, threads, 0, queue.handle>>>(values, window);
        barrier.sync_on_stream(0, queue.handle); /* both have read them */
    });
    grid.check();
    barrier.check();

    std::vector<uint32_t> result(count);
    must(GPU(MemcpyAsync)(result.data(), values, bytes, GPU(MemcpyDeviceToHost), queue.handle));
    queue.wait();
    return result == expected(rank);
}

/* Whether rank 0 names the other, which stays away. */
static bool names_the_absent(gpusync::lsa_barrier &barrier, const stream &queue)
try {
    barrier.set_timeout(300000000);
    barrier.sync_on_stream(0, queue.handle);
    queue.wait();
    barrier.check();
    return false;
} catch (const gpusync::error &failure) {
    std::printf("%s\n", failure.what());
    return std::strstr(failure.what(), "rank 1 has not arrived") != nullptr;
}

static bool live(process self)
try {
    int devices = 0;
    must(GPU(GetDeviceCount)(&devices));
    must(GPU(SetDevice)(self.rank % devices));
    const stream queue;
    pool memory(4);

    gpusync_domain_options joining = GPUSYNC_DOMAIN_OPTIONS_INIT();
    joining.rank = self.rank;
    joining.ranks = 2;
    joining.allgather = process::allgather;
    joining.user = &self;
    gpusync::domain ranks(joining);
    ranks.context().prepare_streams();
    bool is_right = false;
    {
        gpusync::lsa_barrier barrier(ranks, 1, {"step", 20000000000});
        is_right = compute(ranks, self.rank, barrier, memory, queue);
        std::printf("rank %d: %d steps are %s\n", self.rank, steps, is_right ? "right" : "wrong");
        is_right &= self.rank == 1 || names_the_absent(barrier, queue);
    }
    ranks.unmap(); /* before either frees its pool */
    return is_right;
} catch (const std::exception &failure) {
    std::fprintf(stderr, "rank %d: %s\n", self.rank, failure.what());
    return false;
}

/* It forks before any driver has started. */
int main()
{
    int sockets[2];
    const pid_t child = socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) == 0 ? fork() : -1;
    if (child < 0) {
        std::perror("runtime");
        return 1;
    }
    const int rank = child == 0;
    close(sockets[1 - rank]);
    const bool is_right = live({rank, sockets[rank]});
    close(sockets[rank]);
    int status = 0;
    const bool child_is_right = child == 0 || (waitpid(child, &status, 0) == child && status == 0);
    return is_right && child_is_right ? 0 : 1;
}
