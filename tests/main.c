/* Runs one suite, or skips it if its GPU is absent. */
#include "harness.h"
#include "probe.h"

int main(void)
{
    const int absent = probe_device();
    if (absent)
        return absent;
    struct tally tally = {0};
    SRunner *runner = srunner_create(make_suite());
    run_tests(runner, &tally);
    srunner_free(runner);
    print_tally(&tally);
    /* A CK_RUN_CASE that matches nothing runs no test. */
    if (tally.failed || tally.passed + tally.skipped == 0)
        return EXIT_FAILURE;
    return tally.passed ? EXIT_SUCCESS : EXIT_SKIPPED;
}
