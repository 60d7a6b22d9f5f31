/* Which process this is, and on which machine. */
#ifndef GPUSYNC_LIB_BASE_PROCESS_H
#define GPUSYNC_LIB_BASE_PROCESS_H

#include <stdbool.h>
#include <stdint.h>

#include <gpusync/context.h>

/* A number that no other call gives, on any machine. It is never 0. */
GPUSYNC_API uint64_t gpusync_priv_draw_identity(void);

/* Such a number for this process, since pids are used again. A child of fork() has another. */
uint64_t gpusync_process_identity(void);

/* Whether this process has that @p identity. Async-signal-safe. */
bool gpusync_process_is(uint64_t identity);

/* The same in every process until the machine restarts. If it cannot be read: 0, with errno. */
uint64_t gpusync_machine_identity(void);

/* The same in every process to which a pid means the same, or 0. */
uint64_t gpusync_pid_space(void);

/* Whether the process with @p pid in that @p space is known to have ended. */
bool gpusync_process_has_ended(uint64_t space, uint64_t pid);

#endif
