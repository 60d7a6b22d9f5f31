/* Looking at a report line by line. */
#ifndef TESTS_LINES_H
#define TESTS_LINES_H

#include "harness.h"

#define SCREEN_LINES 24

static inline int occurrences(const char *text, const char *words)
{
    int count = 0;
    while ((text = strstr(text, words)) && ++count)
        text++;
    return count;
}

static inline int lines_in(const char *text)
{
    return occurrences(text, "\n");
}

/* The first line that has @p words, from 1. It must be there. */
static inline int line_of(const char *text, const char *words)
{
    CONTAINS(text, words);
    return 1 + lines_in(text) - lines_in(strstr(text, words));
}

#define ON_LINE(text, words, line)                                                                \
    do {                                                                                          \
        const char *const searched = (text);                                                      \
        ck_assert_msg(line_of(searched, words) == (line), "\"%s\" is not on line %d:\n%s", words, \
                      line, searched);                                                            \
    } while (0)

#endif
