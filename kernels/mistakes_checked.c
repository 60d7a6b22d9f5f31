/* The same kernels, with the checks on a GPU too. */
#define GPUSYNC_CHECKED
#include "mistakes.c" /* NOLINT(bugprone-suspicious-include) */
