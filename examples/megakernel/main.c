/* One kernel runs a whole graph of tasks, with a queue and dependency counters of its own. It runs
 * twice: rightly, and then with a task that forgets one of those that depend on it. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <gpusync/gpusync.h>

#include "arguments.h"

#define BLOCKS 16U

static struct task tasks[TASKS];
static uint32_t expected[TASKS][TILE];
static uint32_t tiles[TASKS][TILE];

static void must(gpusync_status status)
{
    if (status != GPUSYNC_OK) {
        fprintf(stderr, "%s\n", gpusync_error_message());
        exit(1);
    }
}

/* Makes the graph, and works out its results. */
static void plan(void)
{
    for (uint32_t number = 0; number < TASKS; number++) {
        struct task *task = &tasks[number];
        for (uint32_t word = 0; word < TILE; word++)
            expected[number][word] = number + word;
        for (; number >= WIDTH && task->input_count < 2; task->input_count++) {
            const uint32_t input = (number - WIDTH) ^ task->input_count << number / WIDTH % 7;
            task->inputs[task->input_count] = input;
            tasks[input].outputs[tasks[input].output_count++] = number;
            for (uint32_t word = 0; word < TILE; word++)
                expected[number][word] += expected[input][TILE - 1 - word];
        }
    }
}

static void *on_device(gpusync_context *context, size_t size)
{
    void *memory = NULL;
    must(gpusync_memory_alloc(context, GPUSYNC_MEMORY_DEVICE, size, &memory));
    return memory;
}

static void run(gpusync_context *context, const gpusync_kernel *kernel,
                const struct arguments *arguments)
{
    const gpusync_launch_options launch =
        GPUSYNC_LAUNCH_OPTIONS_INIT(.grid = {BLOCKS}, .block = {TILE},
                                    .flags = GPUSYNC_LAUNCH_UNCHECKED);
    must(gpusync_memory_zero(context, arguments->next, sizeof *arguments->next));
    must(gpusync_memory_zero(context, arguments->deps, sizeof *arguments->deps * LAYERS * WIDTH));
    must(gpusync_launch(kernel, &launch, arguments, sizeof *arguments));
    must(gpusync_stream_wait(context, NULL));
}

int main(int argc, char **argv)
{
    (void)argc;
    gpusync_context *context = NULL;
    gpusync_program *program = NULL;
    gpusync_kernel *kernel = NULL;
    must(gpusync_context_create(NULL, &context));
    must(gpusync_program_load_file(context, argv[0], &program));
    must(gpusync_program_find_kernel(program, "run_tasks", &kernel));

    plan();
    void *graph = on_device(context, sizeof tasks);
    must(gpusync_memory_copy(context, graph, tasks, sizeof tasks));
    struct arguments arguments = {.tasks = graph,
                                  .next = on_device(context, sizeof(uint32_t)),
                                  .deps = on_device(context, sizeof(uint32_t) * LAYERS * WIDTH),
                                  .tiles = on_device(context, sizeof tiles),
                                  .forgetful = NO_TASK};

    const gpusync_options options = GPUSYNC_OPTIONS_INIT(.name = "graph");
    gpusync_watch *watch = NULL;
    must(gpusync_watch_create(context, &options, &watch));
    must(gpusync_watch_get_view(watch, &arguments.watch));
    must(gpusync_watch_name_memory(watch, arguments.deps, (size_t)TASKS, sizeof(uint32_t), "deps"));
    must(gpusync_watch_name_tags(watch, 0, TASKS, "task"));

    run(context, kernel, &arguments);
    must(gpusync_watch_status(watch));
    must(gpusync_memory_copy(context, tiles, arguments.tiles, sizeof tiles));
    const int right = memcmp(tiles, expected, sizeof tiles) == 0;
    printf("%s: %u blocks ran %u tasks in one launch, and the results are %s\n",
           gpusync_context_device(context)->name, BLOCKS, TASKS, right ? "right" : "wrong");

    arguments.forgetful = 1313; /* which task 1457 needs */
    gpusync_watch_set_timeout(watch, 2000000000);
    run(context, kernel, &arguments);
    const int named = gpusync_watch_status(watch) == GPUSYNC_TIMEOUT &&
                      strstr(gpusync_error_message(), "deps[1457] >= 2, and last saw 1");
    printf("With a bug in task %u, the library says:\n%s\n", arguments.forgetful,
           gpusync_error_message());

    gpusync_watch_destroy(watch);
    gpusync_program_destroy(program);
    must(gpusync_context_destroy(context));
    return !(right && named);
}
