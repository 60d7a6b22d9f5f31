/* gpusync-trace: says who is missing, from the trace files of live or dead processes. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <getopt.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <gpusync/report.h>

#define DEFAULT_FOLDER "/dev/shm"
#define DEFAULT_NAMES "gpusync-*.trace"
#define NAMES "*.trace*"

static const char usage[] =
    "Usage: gpusync-trace [--json] [--history] [FILE or FOLDER]...\n"
    "Prints one merged report of the waits and failures in libgpusync trace files.\n"
    "Of a FOLDER it reads every " NAMES ". It skips a file that is no whole trace.\n"
    "With neither, it reads every " DEFAULT_FOLDER "/" DEFAULT_NAMES " that is yours to read.\n"
    "A program writes one when it is run with GPUSYNC_TRACE=1.\n\n"
    "  --json     print everything, as JSON\n"
    "  --history  include the slow waits that ended well\n"
    "  --version  print the version\n";

static char **paths;
static size_t count;

static void add_path(const char *folder, const char *name)
{
    paths = (char **)reallocarray((void *)paths, count + 1, sizeof *paths); /* NOLINT: it exits */
    if (!paths || asprintf(&paths[count++], "%s%s%s", folder, *folder ? "/" : "", name) < 0) {
        perror("gpusync-trace");
        exit(1);
    }
}

static bool complain(const char *about, const char *what)
{
    fprintf(stderr, "gpusync-trace: %s: %s\n", about, what);
    return false;
}

static bool add_folder(const char *folder, const char *names, bool only_ours)
{
    const size_t before = count;
    struct dirent **entries = NULL;
    const int found = scandir(folder, &entries, NULL, versionsort);
    if (found < 0)
        return complain(folder, strerror(errno));
    for (int i = 0; i < found; i++) {
        if (fnmatch(names, entries[i]->d_name, FNM_PERIOD) == 0) {
            add_path(folder, entries[i]->d_name);
            if (only_ours && access(paths[count - 1], R_OK) != 0)
                free(paths[--count]);
        }
        free(entries[i]);
    }
    free((void *)entries);
    if (count == before)
        fprintf(stderr, "gpusync-trace: no %s/%s; run the program with GPUSYNC_TRACE=1\n", folder,
                names);
    return true;
}

static bool add_argument(const char *path)
{
    struct stat found;
    if (stat(path, &found) != 0)
        return complain(path, strerror(errno));
    if (S_ISDIR(found.st_mode))
        return add_folder(path, NAMES, false);
    add_path("", path);
    return true;
}

/* Returns whether there were any. */
static bool skip_bad_files(void)
{
    const int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    const size_t before = count;
    count = 0;
    for (size_t i = 0; i < before; i++) {
        if (gpusync_report_files((const char *const *)&paths[i], 1, 0, nowhere) == GPUSYNC_OK) {
            paths[count++] = paths[i];
        } else {
            fprintf(stderr, "gpusync-trace: skipping %s\n", gpusync_error_message());
            free(paths[i]);
        }
    }
    close(nowhere);
    return count < before;
}

/* One stray file must not cost the report, nor one that goes as its process ends. */
static bool report(uint32_t flags)
{
    while (count > 0) {
        if (gpusync_report_files((const char *const *)paths, count, flags, STDOUT_FILENO) ==
            GPUSYNC_OK)
            return true;
        char why[1024];
        snprintf(why, sizeof why, "%s", gpusync_error_message());
        if (!skip_bad_files())
            return complain("no report", why);
    }
    return false;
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
    bool found_all = optind < argc || add_folder(DEFAULT_FOLDER, DEFAULT_NAMES, true);
    for (int i = optind; i < argc; i++)
        found_all &= add_argument(argv[i]);
    return report(flags) && found_all ? 0 : 1;
}
