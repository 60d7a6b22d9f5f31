/* In each sweep, most waves get a turn of a length that the seed decides.
 *
 * The devices are thousands of times slower than real ones, so a clock in real time would end
 * healthy waits. Theirs moves little while any wave works, and speeds up to real time while all
 * wait. A wave that keeps reading the clock is taken to wait. */
#include "scheduler.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/thread.h"
#include "numbers.h"
#include "wave.h"

#define SHORTEST_STEP_NS 4000
#define LONGEST_STEP_NS (5 * NS_PER_MS)
#define RESTING_STEP_NS 200000
#define RING_PACKETS 4096U

struct device_time device_time;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t submitted = PTHREAD_COND_INITIALIZER;
static pthread_cond_t finished = PTHREAD_COND_INITIALIZER;
static atomic_int callers; /* that wait for the lock */
static int sleepers;       /* that wait for something to finish */
static uint64_t wakings;
static struct queue *queues;
static size_t pending_on[MOST_DEVICES];
static uint64_t room_on[MOST_DEVICES]; /* in UNIT_PARTS */
static struct wave **waves;
static size_t wave_count;
static uint64_t random_state;

void scheduler_lock(void)
{
    callers++;
    pthread_mutex_lock(&lock);
    callers--;
}

void scheduler_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

void scheduler_configure(uint32_t units, uint64_t seed)
{
    const uint64_t most_waves_per_unit = 128;
    for (int device = 0; device < MOST_DEVICES; device++)
        room_on[device] = (uint64_t)units * UNIT_PARTS;
    waves = (struct wave **)allocate_filled(
        most_waves_per_unit * MOST_DEVICES * units * sizeof(void *), 0);
    random_state = seed;
}

static uint32_t draw(uint32_t limit)
{
    random_state = random_state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)((random_state >> 32) * limit >> 32);
}

static void start_block(struct launch *launch, int device)
{
    const uint32_t width = launch->kernel->object->target->width;
    const uint32_t lds_size = launch->packet.lds_size;
    struct block *block = allocate_filled(sizeof *block, 0);
    *block = (struct block){.launch = launch,
                            .kernel = launch->kernel,
                            .device = device,
                            .lds = allocate_filled(lds_size, POISON),
                            .lds_size = lds_size};
    uint64_t rest = launch->started++;
    for (int axis = 0; axis < 3; rest /= launch->grid[axis++])
        block->id[axis] = (uint32_t)(rest % launch->grid[axis]);
    while (block->live_waves * width < threads_per_block(launch))
        waves[wave_count++] = wave_create(block, block->live_waves++);
    room_on[device] -= launch->footprint;
}

static void retire(struct wave *wave)
{
    struct block *block = wave->block;
    wave_destroy(wave);
    if (block->live_waves > 0)
        return;
    block->launch->finished++;
    room_on[block->device] += block->launch->footprint;
    free(block->lds);
    free(block);
}

static void wake_sleepers(void)
{
    callers += sleepers;
    sleepers = 0;
    wakings++;
    pthread_cond_broadcast(&finished);
}

static bool has_room_in_mask(const struct queue *queue, const struct launch *launch)
{
    return !queue->units || (launch->started - launch->finished + 1) * launch->footprint <=
                                (uint64_t)queue->units * UNIT_PARTS;
}

static void advance(struct queue *queue)
{
    while (queue->first && queue->first->finished == queue->first->blocks) {
        struct launch *launch = queue->first;
        if (launch->kernel)
            launch->kernel->object->launches--;
        else if (!launch->from)
            memset(launch->to, 0, launch->size);
        else
            memmove(launch->to, launch->from, launch->size);
        queue->first = launch->next;
        --*launch->pending;
        pending_on[queue->device]--;
        region_remove(&launch->region);
        free(launch);
        wake_sleepers();
    }
    struct launch *launch = queue->first;
    if (launch && !launch->dispatched) {
        const size_t offset = queue->dispatches++ % RING_PACKETS * sizeof launch->packet;
        launch->dispatched =
            memcpy(queue->ring.bytes + offset, &launch->packet, sizeof launch->packet);
    }
    while (launch && launch->started < launch->blocks &&
           launch->footprint <= room_on[queue->device] && has_room_in_mask(queue, launch))
        start_block(launch, queue->device);
}

/* Returns whether any wave works. If one did before, those that wait get few turns. */
static bool sweep(bool one_worked)
{
    bool one_works = false;
    for (size_t i = 0; i < wave_count;) {
        struct wave *wave = waves[i];
        if (wave_can_run(wave)) {
            const uint32_t turns_in_16 = wave->watchfulness && one_worked ? 1 : 12;
            one_works |= !wave->watchfulness;
            if (draw(16) < turns_in_16)
                wave_run(wave, 1 + draw(draw(4) != 0 ? 400 : 8));
        }
        if (wave->has_ended) {
            waves[i] = waves[--wave_count];
            retire(wave);
        } else {
            i++;
        }
    }
    return one_works;
}

/* Returns the most that the next step may be. */
static uint64_t step_clock(uint64_t allowed_ns, bool one_works)
{
    static uint64_t last_ns;
    const uint64_t real_ns = now_ns();
    device_time.before_ns = device_time.now_ns;
    device_time.now_ns += smaller(real_ns - last_ns, allowed_ns);
    last_ns = real_ns;
    allowed_ns = one_works ? allowed_ns / 2 : allowed_ns + allowed_ns / 4;
    return smaller(larger(allowed_ns, SHORTEST_STEP_NS), LONGEST_STEP_NS);
}

/* A mutex is not fair, so this thread would keep it for ever. */
static void let_callers_in(bool rests)
{
    scheduler_unlock();
    if (rests)
        sleep_ns(NS_PER_US);
    while (callers > 0)
        sched_yield();
    pthread_mutex_lock(&lock);
}

static void *run(void *unused)
{
    bool one_works = true;
    pthread_mutex_lock(&lock);
    for (uint64_t allowed_ns = SHORTEST_STEP_NS;;) {
        for (struct queue *queue = queues; queue; queue = queue->next)
            advance(queue);
        if (wave_count == 0) {
            pthread_cond_wait(&submitted, &lock);
            allowed_ns = SHORTEST_STEP_NS;
            continue;
        }
        one_works = sweep(one_works);
        allowed_ns = step_clock(allowed_ns, one_works);
        let_callers_in(allowed_ns >= RESTING_STEP_NS);
    }
    return unused;
}

void scheduler_add_queue(struct queue *queue)
{
    pthread_t thread;
    const size_t ring_size = RING_PACKETS * sizeof(struct packet);
    region_add_constants(&queue->ring, allocate_filled(ring_size, POISON), ring_size,
                         queue->device);
    if (!queues)
        DEMAND(start_quiet_thread(&thread, run, NULL) == 0);
    queue->next = queues;
    queues = queue;
}

void scheduler_submit(struct queue *queue, const struct launch *launch, size_t *pending)
{
    struct launch *copy = memcpy(allocate_filled(sizeof *copy, 0), launch, sizeof *copy);
    copy->next = NULL;
    copy->pending = pending;
    region_add_constants(&copy->region, copy->arguments, sizeof copy->arguments, queue->device);
    *(queue->first ? &queue->last->next : &queue->first) = copy;
    queue->last = copy;
    ++*pending;
    if (copy->kernel)
        copy->kernel->object->launches++;
    pending_on[queue->device]++;
    pthread_cond_signal(&submitted);
}

void scheduler_await(const size_t *pending)
{
    while (*pending > 0) {
        const uint64_t before = wakings;
        sleepers++;
        while (wakings == before)
            pthread_cond_wait(&finished, &lock);
        callers--;
    }
}

void scheduler_await_device(int device)
{
    scheduler_await(&pending_on[device]);
}
