/** @file
 * Owning handles for hosts in C++. They throw where a C call would fail, and pass to a kernel as
 * their views. Each keeps its context alive. One that is given none makes its own, and so waits for
 * the device's kernels when it is destroyed. */
#ifndef GPUSYNC_CXX_HOST_HPP
#define GPUSYNC_CXX_HOST_HPP

#include <memory>
#include <stdexcept>

#include <gpusync/gpusync.h>

namespace gpusync
{

/** Its what() is gpusync_error_message(), and so the report of a wait that has failed. */
class error : public std::runtime_error
{
  public:
    error(gpusync_status code, const char *message) : std::runtime_error(message), code_(code)
    {
    }

    gpusync_status code() const noexcept
    {
        return code_;
    }

  private:
    gpusync_status code_;
};

/** Throws if a C call has failed. */
inline void check(gpusync_status code)
{
    if (code != GPUSYNC_OK)
        throw error(code, gpusync_error_message());
}

/** The options for the current device of the caller's HIP or CUDA runtime. With any other compiler
 * they are the defaults, so each file has its own copy of this function. */
static inline gpusync_context_options current_device()
{
    gpusync_context_options chosen = GPUSYNC_CONTEXT_OPTIONS_INIT();
#ifdef GPUSYNC_PRIV_GET_DEVICE
    chosen.backend = GPUSYNC_PRIV_BACKEND;
    /* If there is none, making the context says why. */
    static_cast<void>(GPUSYNC_PRIV_GET_DEVICE(&chosen.device));
#endif
    return chosen;
}

/** A gpusync_context, which copies share. The last to go waits for the device's kernels. */
class context
{
  public:
    explicit context(const gpusync_context_options &options = current_device())
    {
        gpusync_context *made = nullptr;
        check(gpusync_context_create(&options, &made));
        context_.reset(made, gpusync_context_destroy);
    }

    /** Borrows one, which must outlive it. */
    context(gpusync_context *borrowed) : context_(std::shared_ptr<void>(), borrowed)
    {
    }

    gpusync_context *get() const noexcept
    {
        return context_.get();
    }

    const gpusync_device_info &device() const noexcept
    {
        return *gpusync_context_device(get());
    }

    /** gpusync_stream_prepare(). */
    void prepare_streams() const
    {
        check(gpusync_stream_prepare(get()));
    }

#ifdef GPUSYNC_PRIV_OCCUPANCY
    /** gpusync_global_launch_capacity(), so it throws if no block fits. */
    template <typename... Parameters>
    uint32_t capacity(void (*kernel)(Parameters...), uint32_t threads, size_t shared_bytes = 0,
                      void *stream = nullptr) const
    {
        gpusync_launch_options launch = GPUSYNC_LAUNCH_OPTIONS_INIT();
        launch.block[0] = threads;
        launch.shared_bytes = shared_bytes;
        launch.stream = stream;
        uint32_t blocks = 0;
        check(gpusync_global_launch_capacity(get(), reinterpret_cast<const void *>(kernel), &launch,
                                             &blocks));
        return blocks;
    }
#endif

  private:
    std::shared_ptr<gpusync_context> context_;
};

/** A gpusync_options. A name alone converts to one. */
struct options : gpusync_options {
    options(const char *called = nullptr, uint64_t deadline_ns = GPUSYNC_TIMEOUT_DEFAULT)
        : gpusync_options(GPUSYNC_OPTIONS_INIT())
    {
        name = called;
        timeout_ns = deadline_ns;
    }

    /** Names the stream, which may be the default one. */
    options &on_stream(void *ordered_by)
    {
        stream = ordered_by;
        flags |= GPUSYNC_FLAG_STREAM;
        return *this;
    }
};

/** Owns a C handle. It can be moved, but not copied. */
template <typename Handle, void (*destroy)(Handle *)> class owner
{
  public:
    Handle *get() const noexcept
    {
        return handle_.get();
    }

    const gpusync::context &context() const noexcept
    {
        return handle_.get_deleter().parent;
    }

  protected:
    template <typename Create, typename... Arguments>
    owner(const gpusync::context &parent, Create create, Arguments... arguments)
        : handle_(nullptr, deleter{parent})
    {
        Handle *made = nullptr;
        gpusync::check(create(arguments..., &made));
        handle_.reset(made);
    }

    /** What a C @p call gives through its last parameter. */
    template <typename Result, typename Call, typename... Arguments>
    Result ask(Call call, Arguments... arguments) const
    {
        Result result = Result();
        gpusync::check(call(get(), arguments..., &result));
        return result;
    }

  private:
    struct deleter {
        gpusync::context parent;

        void operator()(Handle *handle) const noexcept
        {
            destroy(handle);
        }
    };

    std::unique_ptr<Handle, deleter> handle_;
};

/* What every primitive's handle has. check() throws its first failure since the last reset, and
 * does not wait for kernels. */
#define GPUSYNC_PRIV_CXX_OBJECT(name)                                    \
    operator gpusync_##name##_view() const                               \
    {                                                                    \
        return view();                                                   \
    }                                                                    \
    void check() const                                                   \
    {                                                                    \
        gpusync::check(gpusync_##name##_status(get()));                  \
    }                                                                    \
    void abort() noexcept                                                \
    {                                                                    \
        gpusync_##name##_abort(get());                                   \
    }                                                                    \
    void set_timeout(uint64_t timeout_ns) noexcept                       \
    {                                                                    \
        gpusync_##name##_set_timeout(get(), timeout_ns);                 \
    }                                                                    \
    void reset()                                                         \
    {                                                                    \
        gpusync::check(gpusync_##name##_reset(get()));                   \
    }                                                                    \
    void reset_on_stream(void *stream)                                   \
    {                                                                    \
        gpusync::check(gpusync_##name##_reset_on_stream(get(), stream)); \
    }

/** Owns a gpusync_grid. */
class grid_barrier : public owner<gpusync_grid, gpusync_grid_destroy>
{
  public:
    explicit grid_barrier(uint32_t max_blocks, const options &how = options(),
                          const gpusync::context &parent = gpusync::context())
        : owner(parent, gpusync_grid_create, parent.get(), max_blocks, &how)
    {
    }

#ifdef GPUSYNC_PRIV_OCCUPANCY
    /** For as many blocks of a @p kernel as fit at once, on the stream that the options may name.
     * max_blocks() then gives that. */
    template <typename... Parameters>
    grid_barrier(void (*kernel)(Parameters...), uint32_t threads, size_t shared_bytes = 0,
                 const options &how = options(),
                 const gpusync::context &parent = gpusync::context())
        : grid_barrier(parent.capacity(kernel, threads, shared_bytes, how.stream), how, parent)
    {
    }
#endif

    gpusync_grid_view view(uint32_t index = 0) const
    {
        return ask<gpusync_grid_view>(gpusync_grid_get_view, index);
    }

    uint32_t max_blocks() const
    {
        return view().max_blocks;
    }

    GPUSYNC_PRIV_CXX_OBJECT(grid)
};

/** Owns a gpusync_notifier of up to agent scope. */
class notifier : public owner<gpusync_notifier, gpusync_notifier_destroy>
{
  public:
    explicit notifier(uint32_t max_blocks, const options &how = options(),
                      const gpusync::context &parent = gpusync::context())
        : owner(parent, gpusync_notifier_create, parent.get(), max_blocks, &how)
    {
    }

    gpusync_notifier_view view(uint32_t index = 0) const
    {
        return ask<gpusync_notifier_view>(gpusync_notifier_get_view, index);
    }

    GPUSYNC_PRIV_CXX_OBJECT(notifier)
};

/** Owns a gpusync_signal. */
class signals : public owner<gpusync_signal, gpusync_signal_destroy>
{
  public:
    explicit signals(uint32_t count, const options &how = options(),
                     const gpusync::context &parent = gpusync::context())
        : owner(parent, gpusync_signal_create, parent.get(), count, &how)
    {
    }

    gpusync_signal_view view() const
    {
        return ask<gpusync_signal_view>(gpusync_signal_get_view);
    }

    void set(uint32_t index, uint64_t value)
    {
        gpusync::check(gpusync_signal_host_set(get(), index, value));
    }

    uint64_t load(uint32_t index) const
    {
        return ask<uint64_t>(gpusync_signal_host_load, index);
    }

    /** Returns the value seen. */
    uint64_t wait(uint32_t index, gpusync_compare compare, uint64_t target,
                  uint64_t timeout_ns = GPUSYNC_TIMEOUT_DEFAULT)
    {
        return ask<uint64_t>(gpusync_signal_host_wait, index, compare, target, timeout_ns);
    }

    void set_on_stream(uint32_t index, uint64_t value, void *stream)
    {
        gpusync::check(gpusync_signal_set_on_stream(get(), index, value, stream));
    }

    void wait_on_stream(uint32_t index, gpusync_compare compare, uint64_t target, void *stream,
                        uint64_t timeout_ns = GPUSYNC_TIMEOUT_DEFAULT)
    {
        gpusync::check(
            gpusync_signal_wait_on_stream(get(), index, compare, target, timeout_ns, stream));
    }

    void zero_on_stream(void *stream)
    {
        gpusync::check(gpusync_signal_zero_on_stream(get(), stream));
    }

    GPUSYNC_PRIV_CXX_OBJECT(signal)
};

/** Owns a gpusync_lock. */
class locks : public owner<gpusync_lock, gpusync_lock_destroy>
{
  public:
    explicit locks(uint32_t count, const options &how = options(),
                   const gpusync::context &parent = gpusync::context())
        : owner(parent, gpusync_lock_create, parent.get(), count, &how)
    {
    }

    gpusync_lock_view view() const
    {
        return ask<gpusync_lock_view>(gpusync_lock_get_view);
    }

    void zero_on_stream(void *stream)
    {
        gpusync::check(gpusync_lock_zero_on_stream(get(), stream));
    }

    GPUSYNC_PRIV_CXX_OBJECT(lock)
};

/** Owns a gpusync_watch. */
class watch : public owner<gpusync_watch, gpusync_watch_destroy>
{
  public:
    explicit watch(const options &how = options(),
                   const gpusync::context &parent = gpusync::context())
        : owner(parent, gpusync_watch_create, parent.get(), &how)
    {
    }

    gpusync_watch_view view() const
    {
        return ask<gpusync_watch_view>(gpusync_watch_get_view);
    }

    template <typename T> void name_memory(const T *address, size_t count, const char *name)
    {
        gpusync::check(gpusync_watch_name_memory(get(), address, count, sizeof(T), name));
    }

    void name_tags(uint32_t first, uint32_t count, const char *name)
    {
        gpusync::check(gpusync_watch_name_tags(get(), first, count, name));
    }

    GPUSYNC_PRIV_CXX_OBJECT(watch)
};

/** Owns a gpusync_domain. */
class domain : public owner<gpusync_domain, gpusync_domain_destroy>
{
  public:
    explicit domain(const gpusync_domain_options &how,
                    const gpusync::context &parent = gpusync::context())
        : owner(parent, gpusync_domain_create, parent.get(), &how)
    {
    }

    void unmap()
    {
        gpusync::check(gpusync_domain_unmap(get()));
    }
};

/** Owns a gpusync_window. */
class window : public owner<gpusync_window, gpusync_window_destroy>
{
  public:
    /** With memory of its own. */
    window(const domain &ranks, size_t size)
        : owner(ranks.context(), gpusync_window_create, ranks.get(), size)
    {
    }

    /** Registers and binds the caller's. */
    window(const domain &ranks, void *memory, size_t size)
        : owner(ranks.context(), gpusync_window_register, ranks.get(), memory, size)
    {
        gpusync_window *const self = get();
        gpusync::check(gpusync_window_bind(ranks.get(), &self, 1));
    }

    void *local() const noexcept
    {
        return gpusync_window_local(get());
    }

    gpusync_window_view view() const
    {
        return ask<gpusync_window_view>(gpusync_window_get_view);
    }

    operator gpusync_window_view() const
    {
        return view();
    }
};

/** Owns a gpusync_lsa. */
class lsa_barrier : public owner<gpusync_lsa, gpusync_lsa_destroy>
{
  public:
    lsa_barrier(const domain &ranks, uint32_t indices, const options &how = options())
        : owner(ranks.context(), gpusync_lsa_create, ranks.get(), indices, &how)
    {
    }

    gpusync_lsa_view view() const
    {
        return ask<gpusync_lsa_view>(gpusync_lsa_get_view);
    }

    void sync_on_stream(uint32_t index, void *stream, const gpusync_team *team = nullptr)
    {
        gpusync::check(gpusync_lsa_sync_on_stream(get(), team, index, stream));
    }

    GPUSYNC_PRIV_CXX_OBJECT(lsa)
};

} // namespace gpusync

#endif
