/* gpusync-trace: says who is missing, from the trace files of live or dead processes. */
#include <fcntl.h>
#include <getopt.h>
#include <glob.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

#include <gpusync/report.h>

#define DEFAULT_FILES "/dev/shm/gpusync-*.trace"

static const char usage[] =
    "Usage: gpusync-trace [--json] [--history] [FILE...]\n"
    "Prints one merged report of the waits and failures in libgpusync trace files.\n"
    "With no FILE, reads every " DEFAULT_FILES " that is yours to read.\n"
    "A program writes one when it is run with GPUSYNC_TRACE=1.\n\n"
    "  --json     print JSON\n"
    "  --history  include the slow waits that ended well\n"
    "  --version  print the version\n";

static int report(char **paths, size_t count, uint32_t flags)
{
    if (gpusync_report_files((const char *const *)paths, count, flags, STDOUT_FILENO) == GPUSYNC_OK)
        return 0;
    fprintf(stderr, "gpusync-trace: %s\n", gpusync_error_message());
    return 1;
}

/* One stray file must not cost the report. */
static bool is_trace(const char *path)
{
    const int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    const gpusync_status status = gpusync_report_files(&path, 1, 0, nowhere);
    close(nowhere);
    if (status)
        fprintf(stderr, "gpusync-trace: skipping %s\n", gpusync_error_message());
    return status == GPUSYNC_OK;
}

static int report_default(uint32_t flags)
{
    glob_t found = {0};
    size_t readable = 0;
    glob(DEFAULT_FILES, 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        char *path = found.gl_pathv[i];
        if (access(path, R_OK) == 0 && is_trace(path)) {
            found.gl_pathv[i] = found.gl_pathv[readable];
            found.gl_pathv[readable++] = path;
        }
    }
    if (readable == 0)
        fputs("gpusync-trace: no " DEFAULT_FILES "; run the program with GPUSYNC_TRACE=1\n",
              stderr);
    const int result = readable ? report(found.gl_pathv, readable, flags) : 1;
    globfree(&found);
    return result;
}

int main(int argc, char **argv)
{
    const struct option options[] = {{"json", no_argument, NULL, 'j'},
                                     {"history", no_argument, NULL, 'H'},
                                     {"help", no_argument, NULL, 'h'},
                                     {"version", no_argument, NULL, 'v'},
                                     {0}};
    uint32_t flags = 0;
    for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        if (option == 'v')
            return puts(gpusync_version()) < 0;
        if (option != 'j' && option != 'H') {
            fputs(usage, option == 'h' ? stdout : stderr);
            return option == 'h' ? 0 : 2;
        }
        flags |= option == 'j' ? GPUSYNC_REPORT_JSON : GPUSYNC_REPORT_HISTORY;
    }
    return optind < argc ? report(argv + optind, (size_t)(argc - optind), flags)
                         : report_default(flags);
}
