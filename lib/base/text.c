/* Formatting without stdio, which a signal handler may not call. */
#include "base/text.h"

#include <errno.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

#include <gpusync/private/trace.h>

static void flush(struct text *text)
{
    for (size_t done = 0; done < text->pending && !text->failed;) {
        const ssize_t written = write(text->fd, text->staged + done, text->pending - done);
        text->failed = written == 0 || (written < 0 && errno != EINTR);
        done += written > 0 ? (size_t)written : 0;
    }
    text->pending = 0;
}

static void put_raw(struct text *text, char byte)
{
    if (text->fd >= 0) {
        text->staged[text->pending++] = byte;
        if (text->pending == sizeof text->staged)
            flush(text);
    } else if (text->length + 1 < text->size) {
        text->buffer[text->length] = byte;
    }
    text->length++;
}

static void put_byte(struct text *text, char byte)
{
    if (text->in_json_string && (byte == '"' || byte == '\\'))
        put_raw(text, '\\');
    put_raw(text, byte);
}

static void put_string(struct text *text, const char *string)
{
    while (*string)
        put_byte(text, *string++);
}

static void put_number(struct text *text, uint64_t value, unsigned base, int digits)
{
    char reversed[24];
    int count = 0;
    for (; value || count < digits; value /= base)
        reversed[count++] = "0123456789abcdef"[value % base];
    while (count > 0)
        put_byte(text, reversed[--count]);
}

static void put_duration(struct text *text, uint64_t ns)
{
    const uint64_t ms = ns / GPUSYNC_PRIV_MS;
    put_number(text, ms < 1000 ? ms : ms / 1000, 10, 1);
    if (ms >= 1000) {
        put_byte(text, '.');
        put_number(text, ms / 100 % 10, 10, 1);
    }
    put_string(text, ms < 1000 ? " ms" : " s");
}

/* The length of the UTF-8 sequence at @p at, or 0 if it is invalid or a control character. */
static size_t printable_length(const unsigned char *at, size_t left)
{
    static const uint32_t lowest[] = {0, 0x20, 0xA0, 0x800, 0x10000};
    const size_t length =
        *at < 0x80 ? 1 : (size_t)(*at >= 0xC0) * 2 + (*at >= 0xE0) + (*at >= 0xF0);
    if (length == 0 || length > left || *at >= 0xF8)
        return 0;
    uint32_t code = length == 1 ? *at : *at & (0x7FU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((at[i] & 0xC0) != 0x80)
            return 0;
        code = code << 6 | (at[i] & 0x3FU);
    }
    return code >= lowest[length] && code != 0x7F && code <= 0x10FFFF && code >> 11 != 0x1B ? length
                                                                                            : 0;
}

static void put_name(struct text *text, const char *name)
{
    const size_t size = strnlen(name, GPUSYNC_PRIV_NAME_SIZE);
    for (size_t i = 0; i < size;) {
        size_t length = printable_length((const unsigned char *)name + i, size - i);
        if (length == 0) {
            put_string(text, "\\u");
            put_number(text, (unsigned char)name[i++], 16, 4);
        } else if (name[i] == '"' || name[i] == '\\') {
            put_byte(text, '\\');
        }
        for (; length > 0; length--)
            put_byte(text, name[i++]);
    }
}

void gpusync_text_put(struct text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    for (; *format; format++) {
        if (*format != '%')
            put_byte(text, *format);
        else if (*++format == 's')
            put_string(text, va_arg(arguments, const char *));
        else if (*format == 'q')
            put_name(text, va_arg(arguments, const char *));
        else if (*format == 'x')
            put_number(text, va_arg(arguments, uint64_t), 16, 1);
        else if (*format == 't')
            put_duration(text, va_arg(arguments, uint64_t));
        else
            put_number(text, va_arg(arguments, uint64_t), 10, 1);
    }
    va_end(arguments);
}

bool gpusync_text_finish(struct text *text)
{
    if (text->fd >= 0)
        flush(text);
    else if (text->size > 0)
        text->buffer[text->length < text->size ? text->length : text->size - 1] = '\0';
    return !text->failed;
}
