/* Environment variables, as people type them. */
#ifndef GPUSYNC_LIB_BASE_ENVIRONMENT_H
#define GPUSYNC_LIB_BASE_ENVIRONMENT_H

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Copies a variable's @p value without the spaces around it. Returns whether that leaves any. */
static inline bool read_variable(const char *name, char *value, size_t size)
{
    const char *text = secure_getenv(name);
    if (!text)
        return false;
    while (isspace((unsigned char)*text))
        text++;
    size_t length = strlen(text);
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        length--;
    return snprintf(value, size, "%.*s", (int)length, text) > 0;
}

#endif
