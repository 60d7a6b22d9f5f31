/* What a GPU thread can ask of the CPU executor: barriers, lane operations and shared memory. */
#include "backend/cpu_threads.h"

#include "base/clock.h"

#define POISON 0xA5

/* Fences as ThreadSanitizer is told of them: an acquire follows every earlier release whose scope
 * includes both threads. That hides some races and invents none. */
static uint64_t agent_fence_key;

void gpusync_cpu_host_released(void)
{
    gpusync_fiber_release(&agent_fence_key);
}

void gpusync_cpu_host_acquired(void)
{
    gpusync_fiber_acquire(&agent_fence_key);
}

static void fence(struct thread *self, uint64_t scope, void (*tell)(void *key))
{
    if (scope > GPUSYNC_SCOPE_THREAD)
        tell(&self->block->fence_key);
    if (scope > GPUSYNC_SCOPE_BLOCK)
        tell(&agent_fence_key);
}

static struct thread *warp_of(struct thread *self)
{
    return self - self->visible.lane;
}

static uint32_t lanes_of(struct thread *self)
{
    const uint32_t rest = self->block->count - (uint32_t)(warp_of(self) - self->block->threads);
    return rest < self->block->visible.warp_width ? rest : self->block->visible.warp_width;
}

static void check_deadlock(struct block *block)
{
    if (block->live == 0 || block->blocked < block->live)
        return;
    const struct thread *stuck = block->threads;
    while (stuck->state != AT_LANES)
        stuck++;
    gpusync_priv_set_error("block (%u,%u,%u) is deadlocked: %u threads wait at the block barrier "
                           "and %u for other lanes, the first being thread %td with mask %#llx",
                           block->visible.id[0], block->visible.id[1], block->visible.id[2],
                           block->at_barrier, block->blocked - block->at_barrier,
                           stuck - block->threads, (unsigned long long)stuck->mask);
    gpusync_cpu_abandon(block->worker, GPUSYNC_DEADLOCK);
}

static void unblock(struct thread *thread)
{
    thread->block->blocked--;
    gpusync_cpu_wake(thread);
}

/* As on a GPU, threads that have returned are not waited for. */
static void try_barrier(struct block *block)
{
    if (block->at_barrier < block->live)
        return;
    block->at_barrier = 0;
    block->barriers++;
    for (uint32_t i = 0; i < block->count; i++)
        if (block->threads[i].state == AT_BARRIER)
            unblock(&block->threads[i]);
}

/* Two keys, or a slow thread would acquire what a fast one released at the next barrier. */
static uint64_t *next_barrier_key(struct block *block)
{
    return &block->barrier_key[block->barriers % 2];
}

static void block_sync(struct thread *self)
{
    struct block *block = self->block;
    uint64_t *key = next_barrier_key(block);
    gpusync_fiber_release(key);
    self->state = AT_BARRIER;
    block->blocked++;
    block->at_barrier++;
    try_barrier(block);
    check_deadlock(block);
    gpusync_cpu_switch_away(self);
    gpusync_fiber_acquire(key);
}

/* Completes the operation that @p one is in, if all its lanes have come or returned. */
static void try_lanes(struct thread *one)
{
    struct thread *warp = warp_of(one);
    uint64_t present = 0;
    uint64_t votes = 0;
    for (uint32_t lane = lanes_of(one); lane-- > 0;) {
        if (!(one->mask >> lane & 1) || warp[lane].state == RETURNED)
            continue;
        if (warp[lane].state != AT_LANES || warp[lane].mask != one->mask ||
            warp[lane].request != one->request)
            return;
        present |= (uint64_t)1 << lane;
        votes |= (uint64_t)(warp[lane].operand != 0) << lane;
    }
    warp[__builtin_ctzll(one->mask)].lane_syncs += one->request == GPUSYNC_PRIV_CPU_LANES_SYNC;
    for (uint64_t rest = present; rest; rest &= rest - 1) {
        struct thread *thread = &warp[__builtin_ctzll(rest)];
        const uint64_t source = (thread->operand >> 32) % thread->block->visible.warp_width;
        thread->answer = votes;
        if (thread->request == GPUSYNC_PRIV_CPU_SHUFFLE)
            thread->answer =
                present >> source & 1 ? warp[source].operand : POISON * (uint64_t)0x01010101U;
        unblock(thread);
    }
}

static uint64_t lane_operation(struct thread *self, gpusync_priv_cpu_request what, uint64_t mask,
                               uint64_t operand)
{
    self->request = what;
    self->mask = mask | (uint64_t)1 << self->visible.lane;
    self->operand = operand;
    struct thread *lowest = &warp_of(self)[__builtin_ctzll(self->mask)];
    uint64_t *key =
        what == GPUSYNC_PRIV_CPU_LANES_SYNC ? &lowest->lanes_key[lowest->lane_syncs % 2] : NULL;
    if (key)
        gpusync_fiber_release(key);
    self->state = AT_LANES;
    self->block->blocked++;
    try_lanes(self);
    check_deadlock(self->block);
    gpusync_cpu_switch_away(self);
    if (key)
        gpusync_fiber_acquire(key);
    return self->answer;
}

/* The active lanes are those at the same call site, once no other lane of the warp can get there
 * without waiting. */
static uint64_t find_active_lanes(struct thread *self, uint64_t site)
{
    struct thread *warp = warp_of(self);
    self->mask = site;
    self->answer = 0;
    while (!self->answer) {
        uint64_t here = 0;
        bool settled = true;
        self->state = FINDING_ACTIVE;
        for (uint32_t lane = 0; lane < lanes_of(self); lane++) {
            settled &= warp[lane].state != RUNNABLE;
            here |= (uint64_t)(warp[lane].state == FINDING_ACTIVE && warp[lane].mask == site)
                    << lane;
        }
        for (uint64_t rest = settled ? here : 0; rest; rest &= rest - 1) {
            warp[__builtin_ctzll(rest)].answer = here;
            warp[__builtin_ctzll(rest)].state = RUNNABLE;
        }
        if (!settled) {
            gpusync_cpu_wake(self);
            self->state = FINDING_ACTIVE;
            gpusync_cpu_switch_away(self);
        }
    }
    return self->answer;
}

/* The thread never runs again. */
static void trap(struct thread *self)
{
    const uint32_t *id = self->block->visible.id;
    gpusync_priv_set_error(
        "block (%u,%u,%u) trapped at a failed wait; the object's status says why", id[0], id[1],
        id[2]);
    gpusync_cpu_abandon(self->block->worker, GPUSYNC_SYSTEM_ERROR);
    gpusync_cpu_switch_away(self);
}

uint64_t gpusync_cpu_request(gpusync_priv_cpu_thread *visible, gpusync_priv_cpu_request what,
                             uint64_t a, uint64_t b)
{
    struct thread *self = (struct thread *)visible;
    const struct worker *worker = self->block->worker;
    switch (what) {
    case GPUSYNC_PRIV_CPU_STEP:
        gpusync_cpu_wake(self);
        gpusync_cpu_switch_away(self);
        return 0;
    case GPUSYNC_PRIV_CPU_PAUSE:
        gpusync_cpu_pause(self, a);
        return 0;
    case GPUSYNC_PRIV_CPU_CLOCK:
        return worker->random ? worker->virtual_ns : now_ns();
    case GPUSYNC_PRIV_CPU_BLOCK_SYNC:
        block_sync(self);
        return 0;
    case GPUSYNC_PRIV_CPU_ACTIVE:
        return find_active_lanes(self, (uintptr_t)__builtin_return_address(0));
    case GPUSYNC_PRIV_CPU_RELEASE:
        fence(self, a, gpusync_fiber_release);
        return 0;
    case GPUSYNC_PRIV_CPU_ACQUIRE:
        fence(self, a, gpusync_fiber_acquire);
        return 0;
    case GPUSYNC_PRIV_CPU_HOLD:
        self->mirror = (gpusync_priv_mirror *)a;
        self->place = (uint32_t)b;
        return 0;
    case GPUSYNC_PRIV_CPU_TRAP:
        trap(self);
        return 0;
    case GPUSYNC_PRIV_CPU_LAUNCH:
        return worker->run->launch->number;
    default:
        return lane_operation(self, what, a, b);
    }
}

void gpusync_cpu_leave_trace(const struct thread *thread)
{
    gpusync_priv_mirror *mirror = thread->mirror;
    if (thread->place >= GPUSYNC_PRIV_FIRST_NOTE) {
        gpusync_priv_note *note =
            (gpusync_priv_note *)mirror->notes + (thread->place - GPUSYNC_PRIV_FIRST_NOTE);
        __atomic_store_n(&note->outcome, 0, __ATOMIC_RELAXED);
        __atomic_store_n((uint32_t *)mirror->owners + thread->place, 0, __ATOMIC_RELEASE);
    } else if (thread->place == GPUSYNC_PRIV_UNLISTED) {
        /* Those that still wait say so again at their next note. */
        __atomic_sub_fetch(&mirror->unlisted, 1, __ATOMIC_RELAXED);
        __atomic_store_n(&mirror->longest, 0, __ATOMIC_RELAXED);
        __atomic_store_n(&((gpusync_control *)mirror->control)->unlisted[0], 0, __ATOMIC_RELAXED);
    }
}

void gpusync_cpu_returned(struct thread *self)
{
    struct thread *warp = warp_of(self);
    /* The barrier has waited for this return, so the thread's last reads are over by then. */
    gpusync_fiber_release(next_barrier_key(self->block));
    self->state = RETURNED;
    self->block->live--;
    for (uint32_t lane = 0; lane < lanes_of(self); lane++)
        if (warp[lane].state == AT_LANES)
            try_lanes(&warp[lane]);
    try_barrier(self->block);
    check_deadlock(self->block);
}

void *gpusync_cpu_shared(gpusync_priv_cpu_thread *visible, const void *key, size_t size,
                         size_t align)
{
    struct thread *self = (struct thread *)visible;
    struct block *block = self->block;
    for (uint32_t i = 0; i < block->variable_count; i++)
        if (block->variables[i].key == key)
            return block->variables[i].memory;

    const size_t offset = (block->shared_used + align - 1) / align * align;
    if (block->variable_count == CPU_SHARED_VARIABLES || offset + size > CPU_SHARED_BYTES) {
        gpusync_priv_set_error(
            "a block may have %d shared variables and %zu bytes; this one needs %u and %zu",
            CPU_SHARED_VARIABLES, CPU_SHARED_BYTES, block->variable_count + 1, offset + size);
        gpusync_cpu_abandon(block->worker, GPUSYNC_NO_MEMORY);
        gpusync_cpu_switch_away(self);
    }
    /* A GPU does not clear shared memory either. memset would be a race to ThreadSanitizer. */
    volatile unsigned char *memory = (unsigned char *)block->visible.dynamic_shared + offset;
    for (size_t i = 0; i < size; i++)
        memory[i] = POISON;
    block->shared_used = offset + size;
    block->variables[block->variable_count].key = key;
    return block->variables[block->variable_count++].memory = (void *)memory;
}
