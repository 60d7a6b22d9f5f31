/* The initialisers of the option structs. It must build with no warning, and pass, as strict C11
 * and as C++11 or later. */
#include <string.h>

#include <gpusync/gpusync.h>
#ifdef HAVE_MPI
#include <gpusync/mpi.h>
#endif

/* No option struct has padding, so every byte counts. */
static int has_only_its_size(const void *options, size_t size)
{
    size_t expected[64] = {size};
    return memcmp(options, expected, size) == 0;
}

#define HAS_DEFAULTS(options) has_only_its_size(&(options), sizeof(options))

static const gpusync_options at_file_scope = GPUSYNC_OPTIONS_INIT();

int main(void)
{
    const gpusync_context_options context = GPUSYNC_CONTEXT_OPTIONS_INIT();
    const gpusync_domain_options domain = GPUSYNC_DOMAIN_OPTIONS_INIT();
    const gpusync_launch_options launch = GPUSYNC_LAUNCH_OPTIONS_INIT();
    int right = HAS_DEFAULTS(at_file_scope) && HAS_DEFAULTS(context) && HAS_DEFAULTS(domain) &&
                HAS_DEFAULTS(launch);
#ifdef HAVE_MPI
    const gpusync_mpi_options rank = GPUSYNC_MPI_OPTIONS_INIT();
    right &= HAS_DEFAULTS(rank);
#endif
#ifndef __cplusplus
    const gpusync_launch_options set = GPUSYNC_LAUNCH_OPTIONS_INIT(.grid = {4, 3}, .flags = 1);
    right &= set.size == sizeof set && set.grid[1] == 3 && set.block[0] == 0 && set.flags == 1;
#endif
    return !right;
}
