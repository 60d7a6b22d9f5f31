/* The parts of gpusync-bench. */
#ifndef BENCH_BENCH_H
#define BENCH_BENCH_H

#include <stdbool.h>

#include <gpusync/gpusync.h>

#include "arguments.h"

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define OPTIONS(...) (&(gpusync_options)GPUSYNC_OPTIONS_INIT(__VA_ARGS__))
#define MOST_BLOCKS 4224U
#define DATA_SIZE ((size_t)48 << 20)
#define CANNOT_RUN (-1.0)
#define MOST_CASES 64
#define MOST_CONTENDERS 3
#define PEER_STATE_SIZE 1024
/* A word's address moves a round's time by up to a tenth, so each repeat has its own state. */
#define REPEATS 7
#define PEER_STATE_SPACING GPUSYNC_GRID_STATE_SIZE(MOST_BLOCKS)

enum image {
    OUR_IMAGE,
    PEER_IMAGE, /* not on the CPU */
    PROGRAM_IMAGE,
    CHECKED_IMAGE, /* ours with GPUSYNC_CHECKED, which the CPU always has */
    TWINS,         /* plus one of the above: the same with NOTES_TIMES */
    IMAGES = 2 * TWINS
};

/* A context, with what every case needs on it. */
struct device {
    gpusync_context *context;
    gpusync_program *images[IMAGES];
    void *stream;
    gpusync_grid *grid;
    gpusync_notifier *notifier;
    gpusync_signal *signals;
    gpusync_signal *counters;
    gpusync_watch *watch;
    gpusync_lock *locks;
    struct arguments arguments;
};

enum {
    COOPERATIVE = 1,
    NCCL = 2,  /* it needs NCCL's layout of state */
    TRACED = 4 /* it runs with a trace file and a watchdog */
};

struct contender {
    const char *impl;
    enum image image;
    const char *kernel;
    unsigned flags;
    const char *setup; /* a kernel to launch first, in the same shape */
};

/* As a shape's blocks: each contender runs with as many as suit it best. */
#define BEST_GRID UINT32_MAX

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
    bool is_first; /* of its row */
};

struct bench_case {
    const char *name;
    double (*timer)(struct trial *trial);
    const struct shape *shapes;
    uint32_t rounds;
    uint32_t variant;
    bool blocks_are_ranks;
    bool is_program;
    struct contender contenders[MOST_CONTENDERS];
};

/* cases.c */
extern const struct bench_case cases[];
extern const size_t case_count;

/* images.c: @p program is left as it is if there is no such image for the device. */
gpusync_status load_image(gpusync_context *context, enum image image, gpusync_program **program);

/* device.c */
/* Ends the program if a call, or a check of a payload, has failed. */
void must(gpusync_status status);
void check_payload(const struct trial *trial);
void check_result(const struct trial *trial, bool is_right);
void *zeros(const struct device *device, gpusync_memory_kind kind, size_t size);
void open_device(struct device *device, gpusync_context_options options);
void close_device(struct device *device);
gpusync_status launch(const struct trial *trial, const gpusync_kernel *kernel,
                      size_t argument_size);

void sort_times(double *ns, size_t count);

/* trials.c: each returns the nanoseconds of one round, or a negative number if it
 * cannot run here. */
double time_kernel(struct trial *trial);
double time_ranks(struct trial *trial);
double time_ranks_in_graph(struct trial *trial);
double time_ranks_on_devices(struct trial *trial);
double time_lock(struct trial *trial);
double time_relaunch(struct trial *trial);
double time_round_trip(struct trial *trial);
double time_abort(struct trial *trial);

/* programs/host.c: the same, for a hop, a layer of tasks, a level or an iteration. */
double time_chain(struct trial *trial);
double time_tasks(struct trial *trial);
double time_search(struct trial *trial);
double time_solver(struct trial *trial);

#endif
