#ifndef STENCIL_ARGUMENTS_H
#define STENCIL_ARGUMENTS_H

#include <gpusync/types.h>

#define CELLS 32768U
#define STEPS 1000U
#define SENSOR 3U  /* the cell that the thermostat reads, */
#define PERIOD 10U /* once in this many steps */

struct arguments {
    gpusync_grid_view barrier;
    gpusync_notifier_view thermostat;
    uint32_t *cells; /* two rings, which take turns */
};

/* Macros, so that the kernel and the host's plain loop share them. */
#define RELAX(now, i, heat)                                                             \
    (((now)[((i) + CELLS - 1) % CELLS] + 2 * (now)[i] + (now)[((i) + 1) % CELLS]) / 4 + \
     ((i) == 0 ? (heat) : 0))
#define HEAT_FOR(reading) ((reading) < 2000000 ? 400000U : 0U)

#endif
