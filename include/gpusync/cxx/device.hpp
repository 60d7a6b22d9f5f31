/** @file
 * Groups, the grid barrier and watched waits, for kernels in C++. */
#ifndef GPUSYNC_CXX_DEVICE_HPP
#define GPUSYNC_CXX_DEVICE_HPP

#include <gpusync/cxx/number.hpp>

#define GPUSYNC_PRIV_CXX_STATUS GPUSYNC_MUST_USE GPUSYNC_PRIV_MEMBER status

/* A kernel has this once, however many blocks and grids it makes. */
GPUSYNC_PRIV_INLINE gpusync_scratch *gpusync_priv_cxx_scratch()
{
    GPUSYNC_SCRATCH(scratch);
    return scratch;
}

namespace gpusync
{

/** A call's result. **Unlike a gpusync_status, it is true on success.** */
class status
{
  public:
    GPUSYNC_PRIV_MEMBER status(gpusync_status code) : code_(code)
    {
    }

    GPUSYNC_PRIV_MEMBER explicit operator bool() const
    {
        return code_ == GPUSYNC_OK;
    }

    GPUSYNC_PRIV_MEMBER gpusync_status code() const
    {
        return code_;
    }

  private:
    gpusync_status code_;
};

/** A gpusync_group. One that could not be made has the size 0, and its calls fail. */
class group
{
  public:
    GPUSYNC_PRIV_MEMBER group(const gpusync_group &made) : group_(made)
    {
    }

    static GPUSYNC_PRIV_MEMBER group thread()
    {
        group made;
        gpusync_group_thread(made.get());
        return made;
    }

    static GPUSYNC_PRIV_MEMBER group tile(uint32_t width)
    {
        group made;
        gpusync_group_tile(made.get(), width);
        return made;
    }

    static GPUSYNC_PRIV_MEMBER group warp()
    {
        group made;
        gpusync_group_warp(made.get());
        return made;
    }

    /** gpusync_group_lanes_clipped(). */
    static GPUSYNC_PRIV_MEMBER group lanes(uint64_t mask)
    {
        group made;
        gpusync_group_lanes_clipped(made.get(), mask);
        return made;
    }

    static GPUSYNC_PRIV_MEMBER group active()
    {
        group made;
        gpusync_group_active(made.get());
        return made;
    }

    static GPUSYNC_PRIV_MEMBER group bare_block()
    {
        group made;
        gpusync_group_bare_block(made.get());
        return made;
    }

    GPUSYNC_PRIV_MEMBER group span(uint32_t first_warp, uint32_t warps, uint32_t id) const
    {
        group made;
        gpusync_group_span(made.get(), get(), first_warp, warps, id);
        return made;
    }

    GPUSYNC_PRIV_MEMBER group partition(bool predicate) const
    {
        group made;
        gpusync_group_partition(made.get(), get(), predicate);
        return made;
    }

    GPUSYNC_PRIV_MEMBER gpusync_group *get()
    {
        return &group_;
    }

    GPUSYNC_PRIV_MEMBER const gpusync_group *get() const
    {
        return &group_;
    }

    GPUSYNC_PRIV_MEMBER uint32_t thread_rank() const
    {
        return gpusync_group_thread_rank(get());
    }

    GPUSYNC_PRIV_MEMBER uint32_t size() const
    {
        return gpusync_group_size(get());
    }

    GPUSYNC_PRIV_MEMBER uint32_t tile_rank() const
    {
        return gpusync_group_tile_rank(get());
    }

    GPUSYNC_PRIV_MEMBER uint32_t tile_count() const
    {
        return gpusync_group_tile_count(get());
    }

    GPUSYNC_PRIV_CXX_STATUS sync() const
    {
        return gpusync_group_sync(get());
    }

    GPUSYNC_PRIV_CXX_STATUS any(bool &predicate) const
    {
        int own = predicate;
        const status result = gpusync_group_any(get(), &own);
        predicate = own != 0;
        return result;
    }

    GPUSYNC_PRIV_CXX_STATUS all(bool &predicate) const
    {
        int own = predicate;
        const status result = gpusync_group_all(get(), &own);
        predicate = own != 0;
        return result;
    }

    GPUSYNC_PRIV_CXX_STATUS ballot(bool predicate, uint64_t &votes) const
    {
        return gpusync_group_ballot(get(), predicate, &votes);
    }

    template <typename T> GPUSYNC_PRIV_CXX_STATUS broadcast(T &value, uint32_t root) const
    {
        typename gpusync_priv_cxx_number<T>::bits own = {value};
        const status result = gpusync_priv_cxx_number<T>::broadcast(get(), &own.raw, root);
        value = own.value;
        return result;
    }

    template <typename T> GPUSYNC_PRIV_CXX_STATUS shuffle(T &value, uint32_t source) const
    {
        typename gpusync_priv_cxx_number<T>::bits own = {value};
        const status result = gpusync_priv_cxx_number<T>::shuffle(get(), &own.raw, source);
        value = own.value;
        return result;
    }

    template <typename T> GPUSYNC_PRIV_CXX_STATUS reduce(gpusync_op op, T &value) const
    {
        typename gpusync_priv_cxx_number<T>::type own = value;
        const status result = gpusync_priv_cxx_number<T>::reduce(get(), op, &own);
        value = own;
        return result;
    }

    template <typename T>
    GPUSYNC_PRIV_CXX_STATUS scan(gpusync_op op, gpusync_scan kind, T &value,
                                 T *total = nullptr) const
    {
        typename gpusync_priv_cxx_number<T>::type own = value;
        typename gpusync_priv_cxx_number<T>::type of_all = 0;
        const status result = gpusync_priv_cxx_number<T>::scan(get(), op, kind, &own, &of_all);
        value = own;
        if (total && result)
            *total = of_all;
        return result;
    }

  protected:
    group() = default;

  private:
    gpusync_group group_;
};

/** gpusync_group_block(), and so a block barrier. Unless it is given a scratch, it takes the one
 * that all of a kernel's blocks and grids share. After a grid, take its members() instead. */
class block : public group
{
  public:
    GPUSYNC_PRIV_MEMBER explicit block(gpusync_scratch *scratch = gpusync_priv_cxx_scratch())
    {
        gpusync_group_block(get(), scratch);
    }
};

/** A session on a grid barrier. If it fails to open, its calls give that status. */
class grid
{
  public:
    /** Unless it is given a group, it makes a block, and all the block's threads must call it. */
    GPUSYNC_PRIV_MEMBER explicit grid(const gpusync_grid_view &view, const group &members = block())
    {
        gpusync_grid_open(get(), &view, members.get());
    }

    GPUSYNC_PRIV_MEMBER gpusync_grid_session *get()
    {
        return &session_;
    }

    /** Its group. The barrier's deadline, abort and report also hold for spans of this. */
    GPUSYNC_PRIV_MEMBER group members() const
    {
        return session_.group;
    }

    GPUSYNC_PRIV_MEMBER uint32_t rank() const
    {
        return gpusync_grid_rank(&session_);
    }

    GPUSYNC_PRIV_MEMBER uint32_t size() const
    {
        return gpusync_grid_size(&session_);
    }

    GPUSYNC_PRIV_MEMBER status arrive()
    {
        return gpusync_grid_arrive(get());
    }

    GPUSYNC_PRIV_CXX_STATUS wait()
    {
        return gpusync_grid_wait(get());
    }

    GPUSYNC_PRIV_CXX_STATUS sync()
    {
        return gpusync_grid_sync(get());
    }

    GPUSYNC_PRIV_CXX_STATUS sync_relaxed()
    {
        return gpusync_grid_sync_relaxed(get());
    }

    GPUSYNC_PRIV_CXX_STATUS any(bool &predicate, gpusync_order order = GPUSYNC_ORDER_ACQ_REL)
    {
        int own = predicate;
        const status result = gpusync_grid_any(get(), &own, order);
        predicate = own != 0;
        return result;
    }

    GPUSYNC_PRIV_CXX_STATUS all(bool &predicate, gpusync_order order = GPUSYNC_ORDER_ACQ_REL)
    {
        int own = predicate;
        const status result = gpusync_grid_all(get(), &own, order);
        predicate = own != 0;
        return result;
    }

    /** Over every thread's value, as gpusync_grid_reduce_threads_i32(). */
    template <typename T>
    GPUSYNC_PRIV_CXX_STATUS reduce(gpusync_op op, T &value,
                                   gpusync_order order = GPUSYNC_ORDER_ACQ_REL)
    {
        typename gpusync_priv_cxx_number<T>::type own = value;
        const status result =
            gpusync_priv_cxx_number<T>::reduce_threads(get(), op, &own, 1U, order);
        value = own;
        return result;
    }

    /** The same for each of several. */
    template <typename T, uint32_t count>
    GPUSYNC_PRIV_CXX_STATUS reduce(gpusync_op op, T (&values)[count],
                                   gpusync_order order = GPUSYNC_ORDER_ACQ_REL)
    {
        static_assert(count <= GPUSYNC_GRID_MAX_VALUES, "a grid reduces at most 4 values at once");
        typename gpusync_priv_cxx_number<T>::type own[count];
        for (uint32_t i = 0; i < count; i++)
            own[i] = values[i];
        const status result =
            gpusync_priv_cxx_number<T>::reduce_threads(get(), op, own, count, order);
        for (uint32_t i = 0; i < count; i++)
            values[i] = own[i];
        return result;
    }

    /** Over the value of each group's first thread, as gpusync_grid_reduce_i32(). */
    template <typename T>
    GPUSYNC_PRIV_CXX_STATUS reduce_leaders(gpusync_op op, T &value,
                                           gpusync_order order = GPUSYNC_ORDER_ACQ_REL)
    {
        typename gpusync_priv_cxx_number<T>::type own = value;
        const status result = gpusync_priv_cxx_number<T>::reduce_leaders(get(), op, &own, order);
        value = own;
        return result;
    }

  private:
    gpusync_grid_session session_;
};

/** One run of a watched loop, which ends with its scope. */
class spin
{
  public:
    GPUSYNC_PRIV_MEMBER spin(const gpusync_watch_view &watch, uint64_t tag) : spin_(&watch, tag)
    {
    }

    GPUSYNC_PRIV_CXX_STATUS tick()
    {
        return gpusync_watch_tick(&spin_);
    }

    /** gpusync_watch_tick_on(). */
    GPUSYNC_PRIV_CXX_STATUS tick(const volatile void *word, gpusync_compare compare,
                                 uint64_t target, uint64_t seen)
    {
        return gpusync_watch_tick_on(&spin_, word, compare, target, seen);
    }

  private:
    gpusync_priv_scoped_spin spin_;
};

/** gpusync_watch_wait_u32() or its twin. */
template <typename T>
GPUSYNC_PRIV_CXX_STATUS
wait(const gpusync_watch_view &watch, const volatile T *word, gpusync_compare compare,
     typename gpusync_priv_cxx_number<T>::type target, uint64_t tag,
     gpusync_order order = GPUSYNC_ORDER_ACQUIRE, gpusync_scope scope = GPUSYNC_SCOPE_AGENT)
{
    typedef typename gpusync_priv_cxx_number<T>::word raw;
    static_assert(T(-1) > 0, "a watched word is compared as unsigned: cast it, or use a spin");
    return gpusync_priv_cxx_number<T>::wait(&watch, reinterpret_cast<const volatile raw *>(word),
                                            compare, target, order, scope, tag,
                                            static_cast<raw *>(nullptr));
}

} // namespace gpusync

#endif
