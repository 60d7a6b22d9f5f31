/* What a runtime has before it meets libgpusync: streams, graphs, a memory pool and processes. */
#ifndef RUNTIME_CUH
#define RUNTIME_CUH

#include <cstddef>
#include <cstring>
#include <map>
#include <stdexcept>

#include <sys/socket.h>

#ifdef __HIP__
#include <hip/hip_runtime.h>
#define GPU(name) hip##name
#else
#include <cuda_runtime.h>
#define GPU(name) cuda##name
#endif

inline void must(GPU(Error_t) error)
{
    if (error != GPU(Success))
        throw std::runtime_error(GPU(GetErrorString)(error));
}

struct stream {
    GPU(Stream_t) handle = nullptr;

    stream()
    {
        must(GPU(StreamCreateWithFlags)(&handle, GPU(StreamNonBlocking)));
    }

    stream(const stream &) = delete;

    ~stream()
    {
        static_cast<void>(GPU(StreamDestroy)(handle));
    }

    void wait() const
    {
        must(GPU(StreamSynchronize)(handle));
    }

    /* Captures what @p queue queues, runs it so many @p times, and waits. */
    template <typename Queue> void repeat(int times, Queue queue) const
    {
        GPU(Graph_t) graph = nullptr;
        GPU(GraphExec_t) executable = nullptr;
        must(GPU(StreamBeginCapture)(handle, GPU(StreamCaptureModeGlobal)));
        queue();
        must(GPU(StreamEndCapture)(handle, &graph));
        must(GPU(GraphInstantiateWithFlags)(&executable, graph, 0));
        for (int i = 0; i < times; i++)
            must(GPU(GraphLaunch)(executable, handle));
        wait();
        must(GPU(GraphExecDestroy)(executable));
        must(GPU(GraphDestroy)(graph));
    }
};

/* A caching allocator for one stream. As with PyTorch's, a block can be given back while queued
 * kernels still use it, since whoever gets it next queues behind them. */
class pool
{
  public:
    static constexpr size_t block_size = size_t{1} << 16;

    explicit pool(size_t blocks)
    {
        must(GPU(Malloc)(&arena_, blocks * block_size));
        for (size_t i = 0; i < blocks; i++)
            is_free_[static_cast<char *>(arena_) + i * block_size] = true;
    }

    pool(const pool &) = delete;

    ~pool()
    {
        static_cast<void>(GPU(Free)(arena_));
    }

    void *take(size_t size)
    {
        for (auto &[block, is_free] : is_free_) {
            if (is_free && size <= block_size) {
                is_free = false;
                return block;
            }
        }
        return nullptr;
    }

    void give_back(void *block)
    {
        is_free_[block] = true;
    }

  private:
    void *arena_ = nullptr;
    std::map<void *, bool> is_free_;
};

/* One of two processes, with a socket to the other. If that one dies, the all-gather fails. */
struct process {
    int rank;
    int socket;

    static int allgather(void *user, const void *own, void *all, size_t size)
    {
        const process &self = *static_cast<process *>(user);
        char *const slots = static_cast<char *>(all);
        const auto whole = static_cast<ssize_t>(size);
        std::memcpy(slots + self.rank * size, own, size);
        return send(self.socket, own, size, MSG_NOSIGNAL) != whole ||
               recv(self.socket, slots + (1 - self.rank) * size, size, MSG_WAITALL) != whole;
    }
};

#endif
