/* What Check lacks: named rows and parts, and skips that are counted. */
#include <stdarg.h>
#include <stdatomic.h>
#include <sys/mman.h>

#include "harness.h"

bool prints_skips = true;
static char part[200]; /* ends in ": ", or is empty */

/* Shared with the processes that Check forks. */
static struct {
    atomic_int tests;
    atomic_int parts;
} *skipped;

void begin_part(const char *format, ...)
{
    char name[sizeof part - 2];
    va_list values;
    va_start(values, format);
    vsnprintf(name, sizeof name, format, values);
    va_end(values);
    snprintf(part, sizeof part, "%s: ", name);
}

const char *current_part(void)
{
    return part;
}

static void count_skip(atomic_int *count, const char *what, const char *why)
{
    ++*count;
    if (prints_skips)
        printf("SKIP %s: %s%s\n", tcase_name(), what, why);
    fflush(stdout);
}

void count_skipped_test(const char *why)
{
    count_skip(&skipped->tests, "", why);
}

bool skip_part_if(bool condition, const char *why)
{
    if (condition) {
        count_skip(&skipped->parts, part, why);
        *part = '\0';
    }
    return condition;
}

void run_tests(SRunner *runner, struct tally *tally)
{
    skipped =
        mmap(NULL, sizeof *skipped, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (skipped == MAP_FAILED)
        abort();
    *part = '\0';
    /* Silently, since Check's own summary counts a skip as a pass. */
    srunner_run_all(runner, CK_SILENT);
    const int failed = srunner_ntests_failed(runner);
    if (failed || getenv("CK_VERBOSITY"))
        srunner_print(runner, CK_ENV);
    fflush(stdout);
    tally->passed += srunner_ntests_run(runner) - failed - skipped->tests;
    tally->failed += failed;
    tally->skipped += skipped->tests;
    tally->skipped_parts += skipped->parts;
    munmap(skipped, sizeof *skipped);
}

void print_tally(const struct tally *tally)
{
    printf("%d passed, %d failed, %d skipped", tally->passed, tally->failed, tally->skipped);
    if (tally->skipped_parts)
        printf("; parts of tests skipped: %d", tally->skipped_parts);
    printf("\n");
}

void add_row(TCase *tests, const TTest *test, int row, const char *format, ...)
{
    /* Check keeps the pointers. */
    static struct {
        TTest test;
        char name[200];
    } added[256];
    static size_t count;
    char name[100];
    va_list values;
    va_start(values, format);
    vsnprintf(name, sizeof name, format, values);
    va_end(values);
    if (count == COUNT_OF(added))
        abort();
    snprintf(added[count].name, sizeof added->name, "%s[%s]", test->name, name);
    added[count].test = *test;
    added[count].test.name = added[count].name;
    tcase_add_loop_test(tests, &added[count++].test, row, row + 1);
}
