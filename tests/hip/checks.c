/* The interpreter's own checks: what it stops at, what it poisons, and what a seed decides. */
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "standin_tests.h"

const char image_name[] = "standin";

#define WORDS 33
#define LDS_BYTES 64
#define POISONED_WORD 0xABABABABU

struct run {
    const char *kernel;
    uint32_t index;
    const char *name;
    const char *message;
    gpusync_memory_kind kind;
};

static const uint32_t *run(struct run one, uint32_t blocks)
{
    open_standin();
    const struct standin_arguments arguments = {.words = zeros(one.kind, WORDS * sizeof(uint32_t)),
                                                .index = one.index};
    const gpusync_launch_options launch =
        GPUSYNC_LAUNCH_OPTIONS_INIT(.grid = {blocks}, .block = {1}, .shared_bytes = LDS_BYTES);
    OK(gpusync_launch(kernel_named(one.kernel), &launch, &arguments, sizeof arguments));
    finish(NULL);
    return download(arguments.words, WORDS * sizeof(uint32_t));
}

static const struct run stops[] = {
    {"read_global", WORDS, "past an allocation", .message = "is outside every allocation"},
    {"read_lds", LDS_BYTES / 4, "past LDS", .message = "at 64 is outside the 64 bytes of LDS"},
    {"read_scratch", 300, "past scratch", .message = "bytes of scratch"},
    {"use_undeclared_register", 0, "past the registers", .message = "a register is beyond the"},
    {"use_unknown_instruction", 0, "unknown opcode", .message = "unknown instruction: v_sin_f32"},
    {"take_turns", 0, "atomic on the host", "crosses a link that has none", GPUSYNC_MEMORY_PINNED}};

START_TEST(it_stops_by_name)
{
    NEEDS_INTERPRETER();
    char output[1000] = "";
    int status = 0;
    FILE *errors = tmpfile();
    ck_assert_ptr_nonnull(errors);
    if (fork() == 0) {
        dup2(fileno(errors), STDERR_FILENO);
        standin.host_atomics = NO;
        run(stops[_i], 1);
        _exit(0);
    }
    wait(&status);
    ck_assert(WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT);
    ck_assert_int_gt(pread(fileno(errors), output, sizeof output - 1, 0), 0);
    CONTAINS(output, stops[_i].message);
    CONTAINS(output, stops[_i].kernel);
    fclose(errors);
}
END_TEST

static const struct run unwritten[] = {{"read_lds", LDS_BYTES / 4 - 1, .name = "LDS"},
                                       {"read_scratch", 199, .name = "scratch"},
                                       {"read_register", .name = "register"}};

START_TEST(what_is_not_written_is_poisoned)
{
    NEEDS_INTERPRETER();
    ck_assert_uint_eq(*run(unwritten[_i], 1), POISONED_WORD);
    close_device();
}
END_TEST

START_TEST(seed_decides_the_order_of_waves)
{
    NEEDS_INTERPRETER();
    const char *const seeds[] = {"1", "1", "2"};
    uint32_t(*orders)[WORDS] = mmap(NULL, COUNT_OF(seeds) * sizeof *orders, PROT_READ | PROT_WRITE,
                                    MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    for (size_t i = 0; i < COUNT_OF(seeds); i++) {
        if (fork() == 0) {
            setenv("STANDIN_SEED", seeds[i], 1);
            memcpy(orders[i], run((struct run){.kernel = "take_turns"}, WORDS - 1), sizeof *orders);
            _exit(0);
        }
        wait(NULL);
        ck_assert_uint_eq(orders[i][0], WORDS - 1);
    }
    ck_assert_mem_eq(orders[0], orders[1], sizeof *orders);
    ck_assert_mem_ne(orders[0], orders[2], sizeof *orders);
}
END_TEST

Suite *make_suite(void)
{
    Suite *suite = suite_create("the interpreter's checks");
    TCase *bare = add_bare_case(suite, "own context");
    ADD_ROWS(bare, it_stops_by_name, stops);
    ADD_ROWS(bare, what_is_not_written_is_poisoned, unwritten);
    tcase_add_test(bare, seed_decides_the_order_of_waves);
    return suite;
}
