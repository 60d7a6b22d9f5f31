/* Whether the back end under test has a device. */
#ifndef TESTS_PROBE_H
#define TESTS_PROBE_H

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include <gpusync/context.h>

#define EXIT_SKIPPED 77

/* In a child, since a driver that has started does not survive Check's forks. */
static inline bool has_device(void)
{
    int status = 0;
    const pid_t child = fork();
    if (child == 0) {
        int32_t count = 0;
        const gpusync_status found = gpusync_device_count(GPUSYNC_BACKEND_AUTO, &count);
        if (found)
            dprintf(STDOUT_FILENO, "%s\n", gpusync_error_message());
        _exit(found != GPUSYNC_OK);
    }
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

static inline int skip_or_fail(const char *backend)
{
    const char *required = getenv("GPUSYNC_REQUIRE");
    const char *node = strcmp(backend, "hip") == 0 ? "/dev/kfd" : "/dev/nvidiactl";
    if (required && strstr(required, backend))
        printf("GPUSYNC_REQUIRE is %s, so that is a failure\n", required);
    else if (strstr(UNBUILDABLE_BACKENDS, backend) && access(node, F_OK) == 0)
        printf("%s shows a GPU, but its SDK was not found; install it, or set -D%s=disabled\n",
               node, backend);
    else
        return EXIT_SKIPPED;
    return EXIT_FAILURE;
}

/* 0 if it has, and otherwise the test's exit status. */
static inline int probe_device(void)
{
    setenv("GPUSYNC_BACKEND", "cpu", 0);
    const char *backend = getenv("GPUSYNC_BACKEND");
    return has_device() ? 0 : skip_or_fail(backend ? backend : "cpu");
}

#endif
