/* Reading the environment variables that override a context's options. */
#include "context/settings.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"

static const char *variable(const char *name)
{
    const char *value = secure_getenv(name);
    return value && *value ? value : NULL;
}

/* Reads decimal digits. strtoull would accept a sign and spaces, and strtod follows the locale. */
static const char *read_digits(const char *text, uint64_t *value)
{
    const char *start = text;
    for (*value = 0; isdigit((unsigned char)*text); text++)
        if (__builtin_mul_overflow(*value, 10, value) ||
            __builtin_add_overflow(*value, *text - '0', value))
            return NULL;
    return text == start ? NULL : text;
}

static gpusync_status read_number(const char *name, uint64_t most, uint64_t *value)
{
    const char *text = variable(name);
    const char *end = text ? read_digits(text, value) : NULL;
    if (text && (!end || *end || *value == 0 || *value > most))
        return FAIL(GPUSYNC_MISUSE, "%s is \"%s\", not a number from 1 to %llu", name, text,
                    (unsigned long long)most);
    return GPUSYNC_OK;
}

static bool parse_duration(const char *text, uint64_t *ns)
{
    static const struct {
        const char *name;
        uint64_t ns;
    } units[] = {
        {"ms", NS_PER_MS}, {"s", NS_PER_S}, {"min", 60 * NS_PER_S}, {"h", 3600 * NS_PER_S}};
    const char *point = read_digits(text, ns);
    if (!point)
        return false;
    const size_t decimals = *point == '.' ? strspn(point + 1, "0123456789") : 0;
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (strcmp(decimals ? point + 1 + decimals : point, units[i].name) != 0)
            continue;
        if (*ns > INT64_MAX / units[i].ns)
            return false;
        *ns *= units[i].ns;
        for (uint64_t digit = 1, weight = units[i].ns / 10; digit <= decimals;
             digit++, weight /= 10)
            *ns += (uint64_t)(point[digit] - '0') * weight;
        return *ns > 0;
    }
    return false;
}

static gpusync_status read_duration(const char *name, uint64_t *ns)
{
    const char *text = variable(name);
    if (text && !parse_duration(text, ns))
        return FAIL(GPUSYNC_MISUSE,
                    "%s is \"%s\", not a positive duration such as 250ms, 1.5s, 10min or 2h", name,
                    text);
    return GPUSYNC_OK;
}

gpusync_status gpusync_settings_read(gpusync_context *context)
{
    gpusync_context_options *options = &context->device.options;
    uint64_t warp_width = options->cpu_warp_width;
    uint64_t resident = options->cpu_resident_blocks;
    TRY(read_duration("GPUSYNC_TIMEOUT", &context->timeout_ns));
    TRY(read_duration("GPUSYNC_RANK_TIMEOUT", &context->rank_timeout_ns));
    TRY(read_duration("GPUSYNC_WARN_AFTER", &options->warn_after_ns));
    TRY(read_duration("GPUSYNC_ABORT_AFTER", &options->abort_after_ns));
    TRY(read_number("GPUSYNC_CPU_WARP", 64, &warp_width));
    TRY(read_number("GPUSYNC_CPU_BLOCKS", 65536, &resident));
    TRY(read_number("GPUSYNC_CPU_SEED", UINT64_MAX, &options->cpu_seed));
    options->cpu_warp_width = (uint32_t)warp_width;
    options->cpu_resident_blocks = (uint32_t)resident;

    const char *trace = variable("GPUSYNC_TRACE");
    if (!trace)
        return GPUSYNC_OK;
    if (strcmp(trace, "0") == 0)
        options->trace_dir = NULL;
    else if (strcmp(trace, "1") == 0)
        options->trace_dir = "/dev/shm";
    else if (*trace == '/')
        options->trace_dir = trace;
    else
        return FAIL(GPUSYNC_MISUSE, "GPUSYNC_TRACE is \"%s\", not 0, 1 or a folder's absolute path",
                    trace);
    return GPUSYNC_OK;
}
