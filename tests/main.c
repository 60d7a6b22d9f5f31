/* Runs one suite, or skips it if its GPU is absent. */
#include "harness.h"
#include "probe.h"

int main(void)
{
    const int absent = probe_device();
    if (absent)
        return absent;
    SRunner *runner = srunner_create(make_suite());
    srunner_run_all(runner, CK_ENV);
    const bool passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
    srunner_free(runner);
    return passed ? 0 : 1;
}
