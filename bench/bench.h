/* The parts of gpusync-bench. */
#ifndef BENCH_BENCH_H
#define BENCH_BENCH_H

#include <stdbool.h>

#include <gpusync/gpusync.h>

#include "arguments.h"

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define OPTIONS(...) (&(gpusync_options){.size = sizeof(gpusync_options), __VA_ARGS__})
#define MOST_BLOCKS 4096U
#define MOST_CONTENDERS 3
#define PEER_STATE_SIZE 1024
/* A word's address moves a round's time by up to a tenth, so each repeat has its own state. */
#define REPEATS 7
#define PEER_STATE_SPACING GPUSYNC_GRID_STATE_SIZE(MOST_BLOCKS)

/* A context, with what every case needs on it. */
struct device {
    gpusync_context *context;
    gpusync_program *ours;
    gpusync_program *peers; /* NULL on the CPU */
    void *stream;
    gpusync_grid *grid;
    gpusync_notifier *notifier;
    gpusync_signal *signals;
    struct arguments arguments;
};

enum {
    PEER = 1, /* the kernel is in the peers' image */
    COOPERATIVE = 2,
    NCCL = 4,  /* it needs NCCL's layout of state */
    TRACED = 8 /* it runs with a trace file and a watchdog */
};

struct contender {
    const char *impl;
    const char *kernel;
    unsigned flags;
    const char *setup; /* a kernel to launch first, in the same shape */
};

struct shape {
    uint32_t blocks;
    uint32_t threads;
};

/* One timed run. */
struct trial {
    struct device *device;
    const struct contender *contender;
    const gpusync_kernel *kernel;
    struct shape shape;
    struct arguments arguments;
};

/* images.c: @p peers may be NULL. */
gpusync_status load_images(gpusync_context *context, gpusync_program **ours,
                           gpusync_program **peers);

/* device.c */
/* Ends the program if a call, or a check of a payload, has failed. */
void must(gpusync_status status);
void check_payload(const struct trial *trial);
void *zeros(const struct device *device, gpusync_memory_kind kind, size_t size);
void open_device(struct device *device, gpusync_context_options options);
void close_device(struct device *device);
gpusync_status launch(const struct trial *trial, const gpusync_kernel *kernel,
                      size_t argument_size);

/* Sorts REPEATS times. */
void sort_times(double *ns);

/* trials.c: each returns the nanoseconds of one round, or a negative number if it
 * cannot run here. */
double time_kernel(struct trial *trial);
double time_ranks(struct trial *trial);
double time_ranks_in_graph(struct trial *trial);
double time_ranks_on_devices(struct trial *trial);
double time_relaunch(struct trial *trial);
double time_round_trip(struct trial *trial);
double time_abort(struct trial *trial);

#endif
