/* The board, on which participants publish the values of a reduction.
 *
 *  63   36 35        34 33             32 31                  0
 * [ epoch | together/2 | size class + 1  | a value, or its half ]
 *
 * The high half is the round's tag. A word that has it is the round's, so a value needs no fence,
 * and travels beside the arrival. Even and odd rounds have lines of their own, since a fast block
 * may publish again while a slow one is still reading.
 *
 * A word that is left alone would pass for new when its tag comes round again. So well before that,
 * a round of any kind takes the slow path, where the leaders sweep old words away. */
#ifndef GPUSYNC_IMPL_GRID_BOARD_H
#define GPUSYNC_IMPL_GRID_BOARD_H

#include <gpusync/impl/grid/plan.h>

GPUSYNC_PRIV_BEGIN

#define GPUSYNC_PRIV_TAG_TOGETHER 4U
#define GPUSYNC_PRIV_TAG_EPOCH 16U
/* Unlike the high half of any likely number that a kernel of release 1.0 has left in a slot. */
#define GPUSYNC_PRIV_FIRST_TAG 0x7FF45A00U
#define GPUSYNC_PRIV_SWEEP_ROUNDS (1U << 26)

/* The board of the session's round. */
typedef struct gpusync_priv_board {
    char *lines;
    uint32_t room; /* in words */
    uint32_t tag;
} gpusync_priv_board;

/* @p where is what gpusync_priv_grid_find_board() gives. */
GPUSYNC_PRIV_INLINE gpusync_priv_board gpusync_priv_board_of(const gpusync_grid_session *session,
                                                             uint64_t where, uint32_t parity)
{
    const uint32_t size = (uint32_t)where % GPUSYNC_STATE_ALIGN;
    const uint32_t first =
        2 * GPUSYNC_PRIV_GRID_LINE + GPUSYNC_PRIV_GRID_LINE / 2 +
        parity * (((uint32_t)GPUSYNC_PRIV_BOARD_BYTES(0) / 2 << size) - GPUSYNC_PRIV_GRID_LINE);
    const gpusync_priv_board board = {
        (char *)(where & -(uint64_t)GPUSYNC_STATE_ALIGN) + first, GPUSYNC_PRIV_BOARD_ROOM(size),
        GPUSYNC_PRIV_FIRST_TAG + session->epoch * GPUSYNC_PRIV_TAG_EPOCH +
            GPUSYNC_PRIV_PLAN(session, size_class) + 1};
    return board;
}

/* How many words of memory lie before a round's @p nth. */
GPUSYNC_PRIV_INLINE uint32_t gpusync_priv_board_offset(uint32_t nth)
{
    return nth / GPUSYNC_PRIV_BOARD_LINE_WORDS *
               (GPUSYNC_PRIV_GRID_LINE / (uint32_t)sizeof(uint64_t)) +
           nth % GPUSYNC_PRIV_BOARD_LINE_WORDS;
}

GPUSYNC_PRIV_INLINE uint64_t *gpusync_priv_board_word(const gpusync_priv_board *board, uint32_t nth)
{
    return (uint64_t *)(void *)board->lines + gpusync_priv_board_offset(nth);
}

GPUSYNC_PRIV_INLINE uint64_t gpusync_priv_tagged(uint32_t tag, uint64_t value)
{
    return (uint64_t)tag << 32 | (uint32_t)value;
}

/* The goal that @p word has a @p tag. */
GPUSYNC_PRIV_INLINE gpusync_priv_goal gpusync_priv_tag_goal(const uint64_t *word, uint32_t tag)
{
    gpusync_priv_goal goal = gpusync_priv_goal_of(word, GPUSYNC_EQ, gpusync_priv_tagged(tag, 0),
                                                  GPUSYNC_SCOPE_AGENT, GPUSYNC_PRIV_NO_STATUS);
    goal.ignored = ~0U;
    return goal;
}

GPUSYNC_PRIV_INLINE int gpusync_priv_board_sweep_is_due(const gpusync_grid_session *session)
{
    return session->epoch % GPUSYNC_PRIV_SWEEP_ROUNDS == 0;
}

/* A leader's share, of the board and of the values in the slots. The round before may still be read
 * and the next written, so theirs stay. */
GPUSYNC_PRIV_INLINE void gpusync_priv_board_sweep(const gpusync_grid_session *session)
{
    GPUSYNC_PRIV_NO_UNROLL
    for (uint32_t nth = GPUSYNC_PRIV_PLAN(session, rank);;
         nth += GPUSYNC_PRIV_PLAN(session, count)) {
        const gpusync_priv_board board =
            gpusync_priv_board_of(session, gpusync_priv_grid_find_board(session), nth % 2);
        if (nth / 2 >= board.room + session->max_blocks)
            return;
        uint64_t *word =
            nth / 2 < board.room
                ? gpusync_priv_board_word(&board, nth / 2)
                : &gpusync_priv_grid_slot_of(session, nth / 2 - board.room)->own.value[nth % 2];
        const uint64_t held = gpusync_priv_device_load(word);
        const uint32_t tag = (uint32_t)(held >> 32);
        if (tag && tag - board.tag + 2 * GPUSYNC_PRIV_TAG_EPOCH > 4 * GPUSYNC_PRIV_TAG_EPOCH)
            gpusync_arch_cas(word, held, 0, GPUSYNC_SCOPE_AGENT);
    }
}

GPUSYNC_PRIV_END

#endif
