#include "harness.h"

#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <time.h>

#include "graph.h"

gpusync_context *context;
gpusync_program *program;
uint32_t warp_width;
static const char *image = image_name;

void expect_status(gpusync_status got, gpusync_status wanted, const char *words, const char *call,
                   const char *file, int line)
{
    ck_assert_msg(got == wanted && strstr(gpusync_error_message(), words),
                  "%s:%d: %s%s gave %s, wanted %s \"%s\"; the message is: %s", file, line,
                  current_part(), call, gpusync_status_name(got), gpusync_status_name(wanted),
                  words, gpusync_error_message());
    /* Or a later call that sets no message could pass with this one. */
    if (got)
        gpusync_priv_set_error("(none)");
}

const char *image_path(void)
{
    static char path[4096];
    const char *prefix = getenv("GPUSYNC_TEST_IMAGES");
    snprintf(path, sizeof path, "%s%s.%s", prefix ? prefix : KERNEL_DIR "/", image,
             gpusync_backend_name(gpusync_context_device(context)->backend));
    return path;
}

void load_image(gpusync_program **loaded)
{
    OK(gpusync_program_load_file(context, image_path(), loaded));
}

void use_image(const char *name)
{
    gpusync_program_destroy(program);
    image = name;
    load_image(&program);
}

void open_device(gpusync_context_options options)
{
    options.size = sizeof options;
    OK(gpusync_context_create(&options, &context));
    warp_width = gpusync_context_device(context)->warp_width;
    load_image(&program);
}

/* Destroying the context fails if the test has leaked an object. */
void close_device(void)
{
    graph_destroy();
    gpusync_program_destroy(program);
    OK(gpusync_context_destroy(context));
    program = NULL;
    context = NULL;
}

static void open_default_device(void)
{
    open_device((gpusync_context_options){0});
}

TCase *add_bare_case(Suite *suite, const char *name)
{
    TCase *tests = tcase_create(name);
    tcase_set_timeout(tests, is_interpreted() ? 300 : 90);
    suite_add_tcase(suite, tests);
    return tests;
}

TCase *add_case(Suite *suite, const char *name)
{
    TCase *tests = add_bare_case(suite, name);
    tcase_add_checked_fixture(tests, open_default_device, close_device);
    return tests;
}

bool on_cpu(void)
{
    const char *backend = getenv("GPUSYNC_BACKEND");
    return backend && strcmp(backend, "cpu") == 0;
}

bool is_interpreted(void)
{
    return getenv("STANDIN_TARGET");
}

bool is_slow(void)
{
    return on_cpu() || is_interpreted();
}

int signal_of_a_trap(void)
{
    const char *backend = getenv("GPUSYNC_BACKEND");
    return backend && strcmp(backend, "hip") == 0 ? SIGABRT : 0;
}

uint32_t scaled(uint32_t fast, uint32_t slow)
{
    return is_slow() ? slow : fast;
}

bool affordable(uint32_t blocks, uint32_t threads)
{
    return !UNDER_TSAN || blocks * threads <= 512;
}

void *zeros(gpusync_memory_kind kind, size_t size)
{
    void *memory = NULL;
    OK(gpusync_memory_alloc(context, kind, size, &memory));
    OK(gpusync_memory_zero(context, memory, size));
    return memory;
}

static void *copy_to(gpusync_memory_kind kind, const void *data, size_t size)
{
    void *memory = NULL;
    OK(gpusync_memory_alloc(context, kind, size, &memory));
    OK(gpusync_memory_copy(context, memory, data, size));
    return memory;
}

void *upload(const void *data, size_t size)
{
    return copy_to(GPUSYNC_MEMORY_DEVICE, data, size);
}

void *dirty(size_t size)
{
    return upload(memset(zeros(GPUSYNC_MEMORY_HOST, size), DIRT, size), size);
}

void *download(const void *memory, size_t size)
{
    return copy_to(GPUSYNC_MEMORY_HOST, memory, size);
}

uint32_t threads_in(struct shape shape)
{
    return shape.grid[0] * shape.grid[1] * shape.grid[2] * shape.block[0] * shape.block[1] *
           shape.block[2];
}

gpusync_kernel *kernel_named(const char *name)
{
    gpusync_kernel *kernel = NULL;
    OK(gpusync_program_find_kernel(program, name, &kernel));
    return kernel;
}

uint32_t capacity_of(const char *name, uint32_t threads)
{
    uint32_t blocks = 0;
    OK(gpusync_kernel_capacity(kernel_named(name), threads, 0, &blocks));
    return blocks;
}

void launch_bytes(const char *name, struct shape shape, const void *argument, size_t size)
{
    gpusync_launch_options options =
        GPUSYNC_LAUNCH_OPTIONS_INIT(.stream = shape.stream,
                                    .flags = shape.unchecked ? GPUSYNC_LAUNCH_UNCHECKED : 0);
    memcpy(options.grid, shape.grid, sizeof shape.grid);
    memcpy(options.block, shape.block, sizeof shape.block);
    if (!graph_record(kernel_named(name), &options, argument, size))
        OK(gpusync_launch(kernel_named(name), &options, argument, size));
}

void finish(void *stream)
{
    OK(gpusync_stream_wait(context, stream));
}

struct exercise make_exercise(uint32_t threads, uint32_t rounds)
{
    return (struct exercise){
        .outcomes = zeros(GPUSYNC_MEMORY_DEVICE, threads * sizeof(struct outcome)),
        .payload = zeros(GPUSYNC_MEMORY_DEVICE, sizeof(uint32_t) * 2 * threads),
        .salt = zeros(GPUSYNC_MEMORY_DEVICE, sizeof(uint32_t)),
        .rounds = rounds,
        .late_every = 1 + rounds / (rounds < 4000 ? 8 : 100),
        .late_ns = 300000,
        .absent = NOBODY};
}

void change_salt_on(void *stream, const struct exercise *exercise)
{
    const struct program_arguments arguments = {(uint32_t *)exercise->salt};
    struct shape shape = SHAPE(1, 1);
    shape.stream = stream;
    LAUNCH("change_salt", shape, arguments);
}

struct group_spec group_of_kind(uint32_t kind, uint32_t *size)
{
    const uint32_t sizes[KINDS] = {[KIND_BLOCK] = GROUP_BLOCK,
                                   [KIND_THREAD] = 1,
                                   [KIND_WARP] = warp_width,
                                   [KIND_LANES] = 3,
                                   [KIND_TILE] = 8,
                                   [KIND_ACTIVE] = 3,
                                   [KIND_SPAN] = 2 * warp_width};
    *size = sizes[kind];
    return (struct group_spec){.kind = kind,
                               .first_warp = 1,
                               .count = kind == KIND_TILE ? 8 : 2,
                               .id = 11,
                               .mask = 0x12 | (uint64_t)1 << (warp_width - 1)};
}

const char *kind_name(uint32_t kind)
{
    static const char *const names[KINDS] = {
        [KIND_BLOCK] = "block", [KIND_THREAD] = "thread", [KIND_WARP] = "warp",
        [KIND_LANES] = "lanes", [KIND_TILE] = "tile",     [KIND_ACTIVE] = "active lanes",
        [KIND_SPAN] = "span"};
    return names[kind];
}

const enum group_kind acting_kinds[] = {KIND_BLOCK, KIND_THREAD, KIND_WARP,
                                        KIND_LANES, KIND_TILE,   KIND_SPAN};

struct outcome *take_outcomes(const struct exercise *exercise, uint32_t threads)
{
    struct outcome *outcomes = download(exercise->outcomes, threads * sizeof *outcomes);
    OK(gpusync_memory_zero(context, exercise->outcomes, threads * sizeof *outcomes));
    return outcomes;
}

void expect_outcomes(const struct exercise *exercise, uint32_t threads, uint32_t members,
                     gpusync_status status, uint32_t passed, int line)
{
    struct outcome *outcomes = take_outcomes(exercise, threads);
    uint32_t ran = 0;
    for (uint32_t i = 0; i < threads; i++) {
        const struct outcome *one = &outcomes[i];
        ran += one->ran != 0;
        /* Check records every assertion that passes, which would be slow for each thread. */
        if (one->ran && (one->status != status || one->passed != passed || one->stale))
            ck_abort_msg("line %d: %sthread %u of %u (group: %s) ended with %s after %u "
                         "successes and %u stale words; wanted %s after %u\n%s",
                         line, current_part(), i, threads, kind_name(exercise->group.kind),
                         gpusync_status_name(one->status), one->passed, one->stale,
                         gpusync_status_name(status), passed, report(PLAIN_TEXT));
    }
    ck_assert_msg(ran == members, "line %d: %s%u threads took part, not %u (group: %s)", line,
                  current_part(), ran, members, kind_name(exercise->group.kind));
    OK(gpusync_memory_free(context, outcomes));
}

const char *report(uint32_t flags)
{
    static char text[3000];
    gpusync_report_format(context, flags, text, sizeof text);
    return text;
}

size_t open_files(void)
{
    size_t count = 0;
    DIR *folder = opendir("/proc/self/fd");
    if (!folder)
        ck_abort_msg("cannot count the open files");
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

void sleep_ms(uint64_t ms)
{
    const struct timespec time = {.tv_sec = (time_t)(ms / 1000), .tv_nsec = (long)(ms % 1000 * MS)};
    nanosleep(&time, NULL);
}

uint64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000 * MS + (uint64_t)now.tv_nsec;
}

void expect_prompt_since(uint64_t start_ns)
{
    const uint64_t taken_ns = now_ns() - start_ns;
    ck_assert_msg(taken_ns < PATIENT_NS / 2, "a wait was left to its own deadline: it took %zu ms",
                  (size_t)(taken_ns / MS));
}

void expect_time_after(const char *text, const char *words, uint32_t least_ms, uint32_t limit_ms)
{
    char *unit = NULL;
    CONTAINS(text, words);
    const double number = strtod(strstr(text, words) + strlen(words), &unit);
    const double ms = strncmp(unit, " ms", 3) == 0 ? number : 1000 * number;
    ck_assert_msg(ms >= least_ms && ms < limit_ms, "wanted \"%s\" %u to %u ms in:\n%s", words,
                  least_ms, limit_ms, text);
}

const char *await_report(const char *words)
{
    const char *text = report(PLAIN_TEXT);
    for (int tries = 0; tries < MOST_LOOKS && !strstr(text, words); tries++) {
        sleep_ms(5);
        text = report(PLAIN_TEXT);
    }
    CONTAINS(text, words);
    return text;
}
