/* What the suites share. One test source serves every back end: GPUSYNC_BACKEND picks it. */
#ifndef TESTS_HARNESS_H
#define TESTS_HARNESS_H

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <check.h>

#include <gpusync/gpusync.h>

#include "arguments.h"
#include "base/error.h"

#define MS ((uint64_t)1000000)
#define PATIENT_NS (20000 * MS) /* a deadline that no healthy test meets */
#define BRIEF_NS (300 * MS)     /* one that a test waits out */

/* How often to look, 5 ms apart, for what must come. The interpreter's clock can run slowly. */
#define MOST_LOOKS (is_interpreted() ? 15000 : 3000)

#define NO_FLAGS 0U

#define OK(call) expect_status(call, GPUSYNC_OK, "", #call, __FILE__, __LINE__)
/* Also checks that the message contains @p words. */
#define FAILS(call, status, words) expect_status(call, status, words, #call, __FILE__, __LINE__)
#define CONTAINS(text, words)                                                         \
    do {                                                                              \
        const char *const searched = (text);                                          \
        ck_assert_msg(strstr(searched, words), "no \"%s\" in:\n%s", words, searched); \
    } while (0)
#define OPTIONS(...) (&(gpusync_options)GPUSYNC_OPTIONS_INIT(__VA_ARGS__))

void expect_status(gpusync_status got, gpusync_status wanted, const char *words, const char *call,
                   const char *file, int line);

/* Each test program defines these: the image that it loads, and its suite. */
extern const char image_name[];
Suite *make_suite(void);

/* Adds a case whose tests find the context open, or one whose tests open it themselves. */
TCase *add_case(Suite *suite, const char *name);
TCase *add_bare_case(Suite *suite, const char *name);

/* Adds @p test once for each row of a table, as "test[the row's name]". Its row is rows[_i]. */
#define ADD_ROWS(tests, test, rows)               \
    for (int i = 0; i < (int)COUNT_OF(rows); i++) \
    add_row(tests, test, i, "%s", (rows)[i].name)
__attribute__((format(printf, 4, 5))) void add_row(TCase *tests, const TTest *test, int row,
                                                   const char *format, ...);

/* Names the part of a test that follows, for its failures and its skips. */
__attribute__((format(printf, 1, 2))) void begin_part(const char *format, ...);
/* That name and ": ", or nothing. */
const char *current_part(void);

/* Check has no skips, so the harness prints and counts them. SKIP_IF leaves a test that has not
 * made anything yet; skip_part_if() returns whether to leave out the part that has just begun. */
#define SKIP_IF(condition, why)      \
    do {                             \
        if (condition) {             \
            count_skipped_test(why); \
            return;                  \
        }                            \
    } while (0)
void count_skipped_test(const char *why);
bool skip_part_if(bool condition, const char *why);

struct tally {
    int passed;
    int failed;
    int skipped;
    int skipped_parts;
};

/* Runs the tests, prints the failures, and adds to @p tally. */
void run_tests(SRunner *runner, struct tally *tally);
void print_tally(const struct tally *tally);
extern bool prints_skips;

extern gpusync_context *context;
extern gpusync_program *program;
extern uint32_t warp_width;
void open_device(gpusync_context_options options);
void close_device(void);
const char *image_path(void);
void load_image(gpusync_program **loaded);
/* Replaces the program with another suite's. */
void use_image(const char *name);

/* Known before any context is open. */
bool on_cpu(void);
bool is_interpreted(void); /* the GPU is that of tests/hip */
bool is_slow(void);        /* either of those */
/* That which ends the process when a kernel traps, or 0. */
int signal_of_a_trap(void);
/* Rounds or sizes, for the device. */
uint32_t scaled(uint32_t fast, uint32_t slow);
/* ThreadSanitizer needs memory and time for each GPU thread, so it gets only the small shapes. */
bool affordable(uint32_t blocks, uint32_t threads);
#define TOO_LARGE "it has too many threads for ThreadSanitizer"
#define TOO_SLOW "it would take the CPU too long"

/* Zeroed memory that lasts as long as the context. */
void *zeros(gpusync_memory_kind kind, size_t size);
/* The same on the device, for results that may rightly be zero: every byte is DIRT. */
void *dirty(size_t size);
#define DIRT 0x5A
void *upload(const void *data, size_t size);
/* A host copy that lasts as long as the context. */
void *download(const void *memory, size_t size);

struct shape {
    uint32_t grid[3];
    uint32_t block[3];
    void *stream;
    bool unchecked;
};

#define SHAPE(blocks, threads) ((struct shape){.grid = {blocks, 1, 1}, .block = {threads, 1, 1}})
uint32_t threads_in(struct shape shape);

gpusync_kernel *kernel_named(const char *name);
uint32_t capacity_of(const char *name, uint32_t threads);
void launch_bytes(const char *name, struct shape shape, const void *argument, size_t size);
#define LAUNCH(name, shape, argument) launch_bytes(name, shape, &(argument), sizeof(argument))
#define RUN(name, shape, argument) (LAUNCH(name, shape, argument), finish((shape).stream))
void finish(void *stream);

/* Launches on the returned stream go into a graph. The CPU has none, so there they are recorded,
 * with their arguments frozen in the same way. */
void *begin_capture(void);
void end_capture(void);
/* Captures any calls that @p queue makes on the stream. The CPU calls it at each replay instead. */
void *capture(void (*queue)(void *stream));
void start_replay(uint32_t times);
void replay(uint32_t times); /* and waits */

/* Rounds for up to @p threads in all, in which a participant is late now and then. */
struct exercise make_exercise(uint32_t threads, uint32_t rounds);
void change_salt_on(void *stream, const struct exercise *exercise);

/* A group of each kind that fits a block of GROUP_BLOCK threads, and its size. */
#define GROUP_BLOCK (3 * warp_width)
struct group_spec group_of_kind(uint32_t kind, uint32_t *size);
const char *kind_name(uint32_t kind);
/* The kinds that can act for a block. The hardware may split the active lanes into two groups. */
extern const enum group_kind acting_kinds[KINDS - 1];

/* Reads and clears the outcomes of the first @p threads. */
struct outcome *take_outcomes(const struct exercise *exercise, uint32_t threads);

/* Checks that @p members of them ran, each with this status and this many successes, and that
 * none read a stale word. */
#define EXPECT(exercise, threads, members, status, passed) \
    expect_outcomes(exercise, threads, members, status, passed, __LINE__)
void expect_outcomes(const struct exercise *exercise, uint32_t threads, uint32_t members,
                     gpusync_status status, uint32_t passed, int line);

#define PLAIN_TEXT NO_FLAGS
const char *report(uint32_t flags);
/* Waits until the report contains @p words, and returns it. */
const char *await_report(const char *words);
/* Checks that @p words in @p text are followed by a time from @p least_ms to below @p limit_ms. */
void expect_time_after(const char *text, const char *words, uint32_t least_ms, uint32_t limit_ms);

size_t open_files(void);
void sleep_ms(uint64_t ms);
uint64_t now_ns(void);
/* Checks that no wait since then can have been ended by a deadline of PATIENT_NS. A wait that a
 * failure elsewhere ends has the same status as one that times out itself, so only time tells. */
void expect_prompt_since(uint64_t start_ns);

/* Checks one thread's collectives against those of @p count inputs. Each stands for @p each threads
 * of which only the first gives numbers, as a group does in a grid. */
void expect_numbers(const struct numbers *got, uint32_t round, const uint32_t *writers,
                    uint32_t count, uint32_t each);

#endif
