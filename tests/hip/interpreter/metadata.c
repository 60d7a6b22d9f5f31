/* A kernel's arguments, from its code object's metadata.
 *
 * That is MessagePack with sorted keys. So it can be read as a flat row of words and numbers, in
 * which each argument ends with its .value_kind, and each kernel's with its .symbol. */
#include <stdio.h>
#include <string.h>

#include "code_object.h"

struct token {
    char text[sizeof((struct kernel *)0)->name];
    uint32_t number;
};

static uint32_t take_number(const uint8_t **next, uint32_t size)
{
    uint32_t number = 0;
    while (size--)
        number = number << 8 | *(*next)++;
    return number;
}

static struct token take_token(const uint8_t **next)
{
    struct token token = {0};
    const uint32_t tag = take_number(next, 1);
    const bool is_short_text = tag >= 0xA0 && tag <= 0xBF;
    if (tag <= 0x7F) {
        token.number = tag;
    } else if (tag >= 0xCC && tag <= 0xCF) {
        token.number = take_number(next, 1U << (tag - 0xCC));
    } else if (is_short_text || tag == 0xD9 || tag == 0xDA) {
        const uint32_t length = is_short_text ? tag - 0xA0 : take_number(next, tag - 0xD8);
        snprintf(token.text, sizeof token.text, "%.*s", (int)length, *next);
        *next += length;
    } else if (tag == 0xDC || tag == 0xDE) { /* the length of a long array or map */
        take_number(next, 2);
    } else {
        DEMAND(tag <= 0x9F || tag == 0xC2 || tag == 0xC3); /* a short one, or a truth value */
    }
    return token;
}

void metadata_read(const uint8_t *metadata, size_t size, struct kernel *kernel)
{
    struct token key = {0};
    for (const uint8_t *next = metadata; next < metadata + size;) {
        const struct token value = take_token(&next);
        DEMAND(kernel->argument_count < COUNT_OF(kernel->arguments));
        struct argument *argument = &kernel->arguments[kernel->argument_count];
        if (strcmp(key.text, ".offset") == 0) {
            argument->offset = value.number;
        } else if (strcmp(key.text, ".size") == 0) {
            argument->size = value.number;
        } else if (strcmp(key.text, ".value_kind") == 0) {
            snprintf(argument->kind, sizeof argument->kind, "%.31s", value.text);
            kernel->argument_count++;
        } else if (strcmp(key.text, ".max_flat_workgroup_size") == 0) {
            kernel->most_threads = value.number;
        } else if (strcmp(key.text, ".symbol") == 0) {
            if (starts_with(value.text, kernel->name) &&
                strcmp(value.text + strlen(kernel->name), ".kd") == 0)
                return;
            kernel->argument_count = 0;
        }
        key = value;
    }
    stop("the metadata has no kernel %s", kernel->name);
}
