/* What every primitive's handle has: a control in the trace, and a proxy of its state. */
#ifndef GPUSYNC_LIB_PRIMITIVES_OBJECT_H
#define GPUSYNC_LIB_PRIMITIVES_OBJECT_H

#include <gpusync/domain.h>

#include "context/builtin.h"
#include "context/proxy.h"

/* The members of gpusync_options that a primitive honours, besides its flags. */
#define OPTION_MEMORY (1U << 30)
#define OPTION_COUNT (1U << 31)

struct object {
    gpusync_context *context;
    gpusync_control *control;
    gpusync_control *on_device;
    uint32_t index;
    uint64_t default_timeout_ns;
    bool traps;
    gpusync_proxy *state;
};

gpusync_status gpusync_object_read_options(gpusync_options *ours, const gpusync_options *theirs,
                                           uint32_t allowed, const char *call);

/* When the state is zeroed, by options that have been read. */
static inline struct when when_to_zero(const gpusync_options *options)
{
    return (struct when){options->flags & GPUSYNC_FLAG_STREAM, options->stream};
}

/* Whether the host should look for a failure in the state now. Work on a stream may have yet to
 * zero it. */
static inline bool is_attached_at_once(const gpusync_options *options)
{
    return (options->flags & GPUSYNC_FLAG_ATTACH) && !when_to_zero(options).is_queued;
}

/* Takes a control. @p domain is NULL for an object of one device. The object must be zero before,
 * and closed after, even if this fails. */
gpusync_status gpusync_object_open(struct object *object, gpusync_context *context,
                                   const gpusync_domain *domain, uint32_t type,
                                   const gpusync_options *options);

/* What kernels do with a state, as flags. */
enum use {
    USED_PLAINLY = 0,
    USED_AS_COUNTERS = 1,
    USED_BY_OTHER_RANKS = 2
};

/* Refuses memory that is known to be unfit for these @p uses. */
gpusync_status gpusync_object_check_memory(gpusync_context *context, const void *memory,
                                           uint32_t uses);

/* Gives it options->count states of @p size bytes, where the options say. */
gpusync_status gpusync_object_make_state(struct object *object, size_t size, uint32_t uses,
                                         const gpusync_options *options);

/* Gives it the identity that it has on the other ranks. */
static inline void identify_object(const struct object *object, uint64_t identity)
{
    store_word(&object->context->trace.annex->objects[object->index].identity, identity);
}

gpusync_status gpusync_object_status(const struct object *object);
void gpusync_object_abort(const struct object *object);
void gpusync_object_set_timeout(const struct object *object, uint64_t timeout_ns);
gpusync_status gpusync_object_reset(struct object *object);
/* Queues that. @p links may be NULL. It queues nothing unless the library has its kernels. */
gpusync_status gpusync_object_reset_on_stream(const struct object *object,
                                              const struct board_links *links, void *stream);
void gpusync_object_close(struct object *object);

/* Pairs with the acquire of a kernel's signal wait or notifier fence. Otherwise the kernel could
 * see the value, but not what this thread wrote before it. */
static inline void send_to_kernels(uint64_t *word, uint64_t value)
{
    gpusync_cpu_host_released();
    store_word(word, value);
}

/* The other way: pairs with the release of a kernel's signal set or notifier fence. */
static inline uint64_t receive_from_kernels(const uint64_t *word)
{
    const uint64_t value = load_word(word);
    gpusync_cpu_host_acquired();
    return value;
}

#define OBJECT_OF(handle) ((handle) ? &(handle)->object : NULL)

#endif
