/* The environment variables, as people type them. */
#include "context/context.h"
#include "harness.h"

const char image_name[] = "program";

static const struct {
    const char *variable;
    const char *value;
    const char *words;
} bad[] = {{"GPUSYNC_TIMEOUT", " 10", "write 10s, or 10ms"},
           {"GPUSYNC_WARN_AFTER", "10", "write 10s, or 10ms"},
           {"GPUSYNC_TIMEOUT", "-1s", "not a duration such as 250ms"},
           {"GPUSYNC_TIMEOUT", "off", "every wait has a deadline"},
           {"GPUSYNC_RANK_TIMEOUT", "0ms", "every wait has a deadline"},
           {"GPUSYNC_WARN_AFTER", "1.s", "not off or a duration"},
           {"GPUSYNC_WARN_AFTER", "1 0s", "not off or a duration"},
           {"GPUSYNC_WARN_AFTER", "1.2.3", "not off or a duration"},
           {"GPUSYNC_ABORT_AFTER", "99999999999h", "not off or a duration"},
           {"GPUSYNC_TRACE", "yes", "not 0, off, 1, on or a folder"},
           {"GPUSYNC_CPU_SEED", "1x", "not off or a number"},
           {"GPUSYNC_CPU_BLOCKS", "0", "not a number from 1"},
           {"GPUSYNC_CPU_WARP", "off", "not a number from 1"}};

START_TEST(malformed_variable_is_named_with_a_right_form)
{
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        begin_part("%s=%s", bad[i].variable, bad[i].value);
        setenv(bad[i].variable, bad[i].value, 1);
        FAILS(gpusync_context_create(NULL, &context), GPUSYNC_MISUSE, bad[i].variable);
        FAILS(gpusync_context_create(NULL, &context), GPUSYNC_MISUSE, bad[i].words);
        unsetenv(bad[i].variable);
    }
}
END_TEST

#define PROGRAMS_NS (77000 * MS)

START_TEST(durations_take_any_case_and_spaces)
{
    const struct {
        const char *value;
        uint64_t ns;
    } good[] = {{"250ms", 250 * MS},
                {" 1.5 S\r\n", 1500 * MS},
                {"2\tMin", 120000 * MS},
                {"off", 0},
                {" OFF ", 0},
                {"0", 0},
                {"0s", 0},
                {"", PROGRAMS_NS},
                {"  ", PROGRAMS_NS}};
    for (size_t i = 0; i < COUNT_OF(good); i++) {
        begin_part("\"%s\"", good[i].value);
        setenv("GPUSYNC_WARN_AFTER", good[i].value, 1);
        setenv("GPUSYNC_ABORT_AFTER", good[i].value, 1);
        open_device(
            (gpusync_context_options){.warn_after_ns = PROGRAMS_NS, .abort_after_ns = PROGRAMS_NS});
        ck_assert_uint_eq(context->device.options.warn_after_ns, good[i].ns);
        ck_assert_uint_eq(context->device.options.abort_after_ns, good[i].ns);
        close_device();
    }
}
END_TEST

START_TEST(other_variables_do_too)
{
    setenv("GPUSYNC_BACKEND", " CPU ", 1);
    setenv("GPUSYNC_CPU_WARP", " 64 ", 1);
    setenv("GPUSYNC_CPU_SEED", "Off", 1);
    setenv("GPUSYNC_TRACE", "OFF ", 1);
    open_device((gpusync_context_options){.cpu_seed = 5, .trace_dir = "/dev/shm"});
    ck_assert_uint_eq(warp_width, 64);
    ck_assert_uint_eq(context->device.options.cpu_seed, 0);
    ck_assert_ptr_null(gpusync_report_trace_path(context));
    close_device();
    for (int is_path = 0; is_path <= 1; is_path++) {
        setenv("GPUSYNC_TRACE", is_path ? " /dev/shm " : "On", 1);
        open_device((gpusync_context_options){0});
        CONTAINS(gpusync_report_trace_path(context), "/dev/shm/gpusync-");
        close_device();
    }
}
END_TEST

Suite *make_suite(void)
{
    Suite *suite = suite_create("settings");
    TCase *bare = add_bare_case(suite, "own context");
    tcase_add_test(bare, malformed_variable_is_named_with_a_right_form);
    tcase_add_test(bare, durations_take_any_case_and_spaces);
    tcase_add_test(bare, other_variables_do_too);
    return suite;
}
