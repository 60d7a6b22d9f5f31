/* A folder of trace files, and running gpusync-trace on it. */
#ifndef TESTS_TRACE_FOLDER_H
#define TESTS_TRACE_FOLDER_H

#include <sys/wait.h>

#include "harness.h"

static char folder[] = "/dev/shm/gpusync-test-XXXXXX";

static inline void trace_into_new_folder(void)
{
    ck_assert_ptr_nonnull(mkdtemp(folder));
    setenv("GPUSYNC_TRACE", folder, 1);
}

/* Runs the command, with the folder in $d. */
static inline const char *shell(const char *command, int wanted)
{
    static char output[3000];
    char line[4096];
    snprintf(line, sizeof line, "d='%s' trace='%s' fixtures='%s'; { %s; } 2>&1", folder,
             TRACE_COMMAND, FIXTURE_DIR, command);
    FILE *pipe = popen(line, "re"); /* NOLINT(cert-env33-c): a user runs it from a shell too */
    ck_assert_ptr_nonnull(pipe);
    output[fread(output, 1, sizeof output - 1, pipe)] = '\0';
    const int status = pclose(pipe);
    ck_assert_msg(WIFEXITED(status) && WEXITSTATUS(status) == wanted, "%s gave %#x:\n%s", command,
                  (unsigned)status, output);
    return output;
}

#endif
