#ifndef WORKQUEUE_ARGUMENTS_H
#define WORKQUEUE_ARGUMENTS_H

#include <gpusync/types.h>

#define WORKERS 4U
#define SLOTS 16U /* a multiple of WORKERS, so that each slot has one worker */
#define STOP 0U   /* a job that ends its worker */

/* Signal 0 counts the jobs submitted. Signal 1 + w is 1 + the last job that worker w finished. */
#define SUBMITTED 0U
#define FINISHED(worker) (1 + (worker))

struct job {
    uint64_t limit;
    uint64_t sum; /* of the squares up to the limit */
};

struct arguments {
    gpusync_signal_view signals;
    struct job *ring; /* in host memory */
};

#endif
