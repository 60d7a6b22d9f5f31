/* Reading the environment variables that override a context's options. */
#include "context/settings.h"

#include <strings.h>

#include "base/clock.h"
#include "base/environment.h"

#define VALUE_SIZE 256

enum switch_kind {
    ALWAYS_ON,
    CAN_BE_OFF /* which reads as 0 */
};

static bool means_off(const char *text)
{
    return strcasecmp(text, "off") == 0 || strcmp(text, "0") == 0;
}

/* Reads decimal digits. strtoull would accept a sign, and strtod follows the locale. */
static const char *read_digits(const char *text, uint64_t *value)
{
    const char *start = text;
    for (*value = 0; isdigit((unsigned char)*text); text++)
        if (__builtin_mul_overflow(*value, 10, value) ||
            __builtin_add_overflow(*value, *text - '0', value))
            return NULL;
    return text == start ? NULL : text;
}

static gpusync_status read_number(const char *name, enum switch_kind kind, uint64_t most,
                                  uint64_t *value)
{
    char text[VALUE_SIZE];
    if (!read_variable(name, text, sizeof text))
        return GPUSYNC_OK;
    const char *end = read_digits(text, value);
    if ((kind == CAN_BE_OFF && means_off(text)) || (end && !*end && *value > 0 && *value <= most))
        return GPUSYNC_OK;
    return FAIL(GPUSYNC_MISUSE, "%s is \"%s\", not %sa number from 1 to %llu", name, text,
                kind == CAN_BE_OFF ? "off or " : "", (unsigned long long)most);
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
    const char *unit = decimals ? point + 1 + decimals : point;
    unit += strspn(unit, " \t");
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (strcasecmp(unit, units[i].name) != 0)
            continue;
        if (*ns > INT64_MAX / units[i].ns)
            return false;
        *ns *= units[i].ns;
        for (uint64_t digit = 1, weight = units[i].ns / 10; digit <= decimals;
             digit++, weight /= 10)
            *ns += (uint64_t)(point[digit] - '0') * weight;
        return true;
    }
    return false;
}

static gpusync_status read_duration(const char *name, enum switch_kind kind, uint64_t *ns)
{
    char text[VALUE_SIZE];
    if (!read_variable(name, text, sizeof text))
        return GPUSYNC_OK;
    *ns = 0;
    if (means_off(text) || parse_duration(text, ns))
        return *ns || kind == CAN_BE_OFF
                   ? GPUSYNC_OK
                   : FAIL(GPUSYNC_MISUSE,
                          "%s is \"%s\", but every wait has a deadline; give a long one, such as "
                          "24h",
                          name, text);
    char in_seconds[VALUE_SIZE + 1];
    snprintf(in_seconds, sizeof in_seconds, "%ss", text);
    if (isdigit((unsigned char)text[strlen(text) - 1]) && parse_duration(in_seconds, ns))
        return FAIL(GPUSYNC_MISUSE, "%s is \"%s\", which lacks a unit: write %ss, or %sms", name,
                    text, text, text);
    return FAIL(GPUSYNC_MISUSE, "%s is \"%s\", not %sa duration such as 250ms, 1.5s, 10min or 2h",
                name, text, kind == CAN_BE_OFF ? "off or " : "");
}

static gpusync_status read_trace_dir(gpusync_context *context)
{
    const char **folder = &context->device.options.trace_dir;
    char *text = context->trace_variable;
    if (!read_variable("GPUSYNC_TRACE", text, sizeof context->trace_variable))
        return GPUSYNC_OK;
    if (means_off(text))
        *folder = NULL;
    else if (strcasecmp(text, "on") == 0 || strcmp(text, "1") == 0)
        *folder = "/dev/shm";
    else if (*text == '/')
        *folder = text;
    else
        return FAIL(GPUSYNC_MISUSE,
                    "GPUSYNC_TRACE is \"%.200s\", not 0, off, 1, on or a folder's absolute path",
                    text);
    return GPUSYNC_OK;
}

gpusync_status gpusync_priv_read_rank_limits(uint64_t *timeout_ns, uint64_t *abort_after_ns)
{
    TRY(read_duration("GPUSYNC_RANK_TIMEOUT", ALWAYS_ON, timeout_ns));
    return read_duration("GPUSYNC_ABORT_AFTER", CAN_BE_OFF, abort_after_ns);
}

gpusync_status gpusync_settings_read(gpusync_context *context)
{
    gpusync_context_options *options = &context->device.options;
    uint64_t warp_width = options->cpu_warp_width;
    uint64_t resident = options->cpu_resident_blocks;
    TRY(read_duration("GPUSYNC_TIMEOUT", ALWAYS_ON, &context->timeout_ns));
    TRY(read_duration("GPUSYNC_WARN_AFTER", CAN_BE_OFF, &options->warn_after_ns));
    TRY(gpusync_priv_read_rank_limits(&context->rank_timeout_ns, &options->abort_after_ns));
    TRY(read_number("GPUSYNC_CPU_WARP", ALWAYS_ON, 64, &warp_width));
    TRY(read_number("GPUSYNC_CPU_BLOCKS", ALWAYS_ON, 65536, &resident));
    TRY(read_number("GPUSYNC_CPU_SEED", CAN_BE_OFF, UINT64_MAX, &options->cpu_seed));
    options->cpu_warp_width = (uint32_t)warp_width;
    options->cpu_resident_blocks = (uint32_t)resident;
    return read_trace_dir(context);
}
