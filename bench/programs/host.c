/* The host's side of the whole programs: their inputs, and the check of their results. */
#include "../bench.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    if (!memory)
        abort();
    return memory;
}

static void copy(const struct trial *trial, void *to, const void *from, size_t size)
{
    must(gpusync_memory_copy(trial->device->context, to, from, size));
}

/* Runs a program that uses the counters, and checks the word that it writes last. */
static double time_counted(struct trial *trial, const uint32_t *last, uint32_t round)
{
    uint32_t word = 0;
    must(gpusync_signal_reset(trial->device->counters));
    const double ns = time_kernel(trial);
    copy(trial, &word, last, sizeof word);
    check_result(trial, word == trial->arguments.work.salt + round);
    return ns;
}

double time_chain(struct trial *trial)
{
    const struct work *work = &trial->arguments.work;
    return time_counted(trial, work->payload, work->rounds);
}

double time_tasks(struct trial *trial)
{
    const uint32_t last = trial->arguments.work.rounds * TASK_WIDTH - 1;
    return time_counted(trial, (uint32_t *)trial->arguments.data + (size_t)last * TASK_WORDS, last);
}

/* A mesh's border leads back to itself. */
static uint32_t *make_edges(uint32_t side, uint32_t degree)
{
    const uint32_t vertices = side * side;
    uint32_t *edges = allocate((size_t)vertices * degree, sizeof *edges);
    uint64_t random = 1;
    for (uint32_t v = 0, *next = edges; v < vertices; v++) {
        const uint32_t mesh[MESH_DEGREE] = {v - (v % side > 0), v + (v % side + 1 < side),
                                            v < side ? v : v - side,
                                            v + side < vertices ? v + side : v};
        for (uint32_t edge = 0; edge < degree; edge++) {
            random = random * 6364136223846793005U + 1442695040888963407U;
            *next++ = degree == MESH_DEGREE ? mesh[edge] : (uint32_t)(random >> 33) % vertices;
        }
    }
    return edges;
}

/* Returns the levels. */
static uint32_t search_on_host(const uint32_t *edges, uint32_t degree, uint32_t *depths,
                               uint32_t *queue)
{
    uint32_t end = 1;
    for (uint32_t i = 0; i < end; i++) {
        for (uint32_t edge = 0; edge < degree; edge++) {
            const uint32_t neighbour = edges[queue[i] * degree + edge];
            if (depths[neighbour] == UNSEEN) {
                depths[neighbour] = depths[queue[i]] + 1;
                queue[end++] = neighbour;
            }
        }
    }
    return depths[queue[end - 1]] + 1;
}

/* The square of the rounds is the number of vertices, and the variant their degree. */
double time_search(struct trial *trial)
{
    static struct {
        uint32_t levels;
        uint32_t *depths;
    } expected;
    const struct work *work = &trial->arguments.work;
    const size_t vertices = (size_t)work->rounds * work->rounds;
    const size_t size = vertices * sizeof(uint32_t);
    uint32_t *data = trial->arguments.data;
    const struct graph graph = trial->arguments.graph = (struct graph){.depths = data,
                                                                       .queue = data + vertices,
                                                                       .found = data + 2 * vertices,
                                                                       .edges = data + 3 * vertices,
                                                                       .degree = work->variant};

    /* The depths, the queue and the counts, as they start. */
    uint32_t *words = allocate(3, size);
    memset(words + 1, 0xFF, size - sizeof *words);
    copy(trial, data, words, 3 * size);
    if (trial->is_first) {
        uint32_t *edges = make_edges(work->rounds, graph.degree);
        copy(trial, graph.edges, edges, graph.degree * size);
        free(expected.depths);
        expected.depths = memcpy(allocate(1, size), words, size);
        expected.levels = search_on_host(edges, graph.degree, expected.depths, words + vertices);
        free(edges);
    }
    const double ns = time_kernel(trial) * work->rounds / expected.levels;
    copy(trial, words, graph.depths, size);
    check_result(trial, ns < 0 || memcmp(words, expected.depths, size) == 0);
    free(words);
    return ns;
}

static double dot(const double *a, const double *b, size_t cells)
{
    double sum = 0;
    for (size_t i = 0; i < cells; i++)
        sum += a[i] * b[i];
    return sum;
}

/* Conjugate gradients, on vectors that follow @p x as they do on the device. */
static void solve_on_host(double *x, size_t side)
{
    const size_t cells = side * side;
    double *r = x + cells;
    double *p = r + cells;
    double *q = p + cells;
    double beta = 0;
    for (int iteration = 0; iteration < SOLVER_ITERATIONS; iteration++) {
        const double rr = dot(r, r, cells);
        for (size_t i = 0; i < cells; i++)
            p[i] = r[i] + beta * p[i];
        for (size_t i = 0; i < cells; i++)
            q[i] = 4 * p[i] - (i % side ? p[i - 1] : 0) - ((i + 1) % side ? p[i + 1] : 0) -
                   (i >= side ? p[i - side] : 0) - (i + side < cells ? p[i + side] : 0);
        const double alpha = rr / dot(p, q, cells);
        for (size_t i = 0; i < cells; i++) {
            x[i] += alpha * p[i];
            r[i] -= alpha * q[i];
        }
        beta = dot(r, r, cells) / rr;
    }
}

/* The rounds are the side of the square. */
double time_solver(struct trial *trial)
{
    static double *start;
    static double *expected;
    const size_t side = trial->arguments.work.rounds;
    const size_t cells = side * side;
    const size_t size = cells * sizeof(double);
    if (trial->is_first || !start) {
        free(start);
        free(expected);
        start = allocate(4, size);
        for (size_t i = 0; i < cells; i++)
            start[cells + i] = (double)(i * i % 10007) / 10007 - 0.5;
        expected = memcpy(allocate(4, size), start, 4 * size);
        solve_on_host(expected, side);
    }
    copy(trial, trial->arguments.data, start, 3 * size);
    must(gpusync_memory_zero(trial->device->context, (char *)trial->arguments.data + 4 * size,
                             sizeof(double) * (2 * SOLVER_ITERATIONS + 1) * trial->shape.blocks));
    const double ns = time_kernel(trial) * (double)side / SOLVER_ITERATIONS;
    double *x = start + 3 * cells;
    copy(trial, x, trial->arguments.data, size);
    bool right = true;
    for (size_t i = 0; i < cells; i++)
        right &= fabs(x[i] - expected[i]) <= 1e-6 * (1 + fabs(expected[i]));
    check_result(trial, ns < 0 || right);
    return ns;
}
