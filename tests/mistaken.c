#include "mistaken.h"

void open_stage(struct stage *stage, uint32_t blocks, uint32_t threads, int32_t ranks)
{
    gpusync_grid_view views[1 + OTHER_BARRIERS];
    OK(gpusync_grid_create(
        context, blocks,
        OPTIONS(.name = "halo", .timeout_ns = PATIENT_NS, .count = COUNT_OF(views)),
        &stage->grids));
    for (uint32_t i = 0; i < COUNT_OF(views); i++)
        OK(gpusync_grid_get_view(stage->grids, i, &views[i]));
    OK(gpusync_signal_create(context, 1,
                             OPTIONS(.flags = GPUSYNC_FLAG_HOST, .timeout_ns = 4 * PATIENT_NS),
                             &stage->gate));
    stage->ranks =
        (struct local_ranks){.count = ranks, .indices = 1, .threads = 1, .timeout_ns = PATIENT_NS};
    open_ranks(&stage->ranks);
    stage->arguments = (struct mistake_arguments){
        .grid = views[0],
        .others = upload(views + 1, sizeof views - sizeof *views),
        .ranks = upload(stage->ranks.views, (size_t)ranks * sizeof *stage->ranks.views),
        .exercise = make_exercise(blocks * threads, 24),
        .ways = WAY_OWN};
    stage->arguments.exercise.late_every = 1;
    stage->arguments.exercise.late_ns = 100000;
    stage->arguments.exercise.timeout_ns = PATIENT_NS;
    OK(gpusync_signal_get_view(stage->gate, &stage->arguments.gate));
}

void close_stage(struct stage *stage)
{
    close_ranks(&stage->ranks);
    gpusync_signal_destroy(stage->gate);
    gpusync_grid_destroy(stage->grids);
}

struct mistake_arguments apart(struct mistake_arguments arguments, uint32_t threads)
{
    const struct exercise fresh = make_exercise(threads, 0);
    arguments.exercise.outcomes = fresh.outcomes;
    arguments.exercise.payload = fresh.payload;
    return arguments;
}

uint32_t count_refused(const struct exercise *exercise, uint32_t threads)
{
    const struct outcome *outcomes = take_outcomes(exercise, threads);
    uint32_t refused = 0;
    for (uint32_t i = 0; i < threads; i++) {
        const struct outcome *one = &outcomes[i];
        const bool has_passed = !one->status && one->passed == exercise->rounds;
        refused += one->status == GPUSYNC_MISUSE;
        if (one->stale || (one->ran && !has_passed && one->status != GPUSYNC_MISUSE))
            ck_abort_msg("%sthread %u ended with %s after %u successes and %u stale words\n%s",
                         current_part(), i, gpusync_status_name(one->status), one->passed,
                         one->stale, report(PLAIN_TEXT));
    }
    return refused;
}
