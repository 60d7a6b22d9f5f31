/* Giving communicators back, of which MPICH has only 2,048 for the whole process.
 *
 * Destroying a barrier waits for no rank, so it cannot know whether another node has begun one more
 * round, whose message would land on whichever communicator is made next. It only retires its line.
 * When the leaders next meet, they find the lines that all have retired. Those who are a round
 * behind there make it up, and then nothing is in flight. */
#include "mpi/lines.h"

#include <stdlib.h>

/* What each leader says of a line. They learn the highest of each word. */
struct use {
    uint64_t is_kept;
    uint64_t votes;
};

static gpusync_status drain(struct channel *channel, uint64_t votes, struct limits limits)
{
    if (channel->in_flight)
        TRY(gpusync_channel_finish(channel, limits));
    return channel->votes < votes ? gpusync_channel_vote(channel, 0, 0, limits) : GPUSYNC_OK;
}

static void remove_first(struct line **lines, bool in_step)
{
    struct line *line = *lines;
    *lines = line->next;
    gpusync_channel_close(&line->channel, in_step);
    free(line);
}

static gpusync_status sweep(struct line **lines, struct channel *leaders, struct limits limits)
{
    size_t count = 0;
    for (const struct line *line = *lines; line; line = line->next)
        count++;
    if (count == 0)
        return GPUSYNC_OK;
    TRY(gpusync_channel_renew_buffer(leaders, count * sizeof(struct use)));
    struct use *use = leaders->buffer;
    for (const struct line *line = *lines; line; line = line->next)
        *use++ = line->is_retired && !line->channel.error
                     ? (struct use){.votes = line->channel.votes}
                     : (struct use){.is_kept = true};
    TRY(gpusync_channel_find_highest(leaders, 2 * count, limits));

    gpusync_status status = GPUSYNC_OK;
    for (use = leaders->buffer; *lines; use++) {
        if (use->is_kept) {
            lines = &(*lines)->next;
            continue;
        }
        status = status ? status : drain(&(*lines)->channel, use->votes, limits);
        remove_first(lines, !status);
    }
    return status;
}

gpusync_status gpusync_lines_add(struct line **lines, struct line *line, struct channel *leaders,
                                 struct limits limits)
{
    TRY(sweep(lines, leaders, limits));
    TRY(gpusync_channel_copy(&line->channel, leaders, limits));
    line->next = *lines;
    *lines = line;
    return GPUSYNC_OK;
}

bool gpusync_lines_are_quiet(const struct line *lines)
{
    while (lines && !lines->channel.in_flight)
        lines = lines->next;
    return !lines;
}

void gpusync_lines_close(struct line **lines, bool in_step)
{
    while (*lines)
        remove_first(lines, in_step);
}
