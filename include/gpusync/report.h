/** @file
 * Reports that say who is missing. They read only host memory, so they work during a hang. */
#ifndef GPUSYNC_REPORT_H
#define GPUSYNC_REPORT_H

#include <gpusync/context.h>

GPUSYNC_PRIV_BEGIN

/** JSON, which has everything, instead of text, which fits a screen. */
#define GPUSYNC_REPORT_JSON 1U
/** Also the slow waits that have ended well. */
#define GPUSYNC_REPORT_HISTORY 2U

/** Writes a report into @p buffer as snprintf() would, and returns its whole length. The text is
 * empty if there is nothing to say, if a flag is unknown, or in a forked child. Async-signal-safe,
 * with 20 KiB of stack. */
GPUSYNC_API size_t gpusync_report_format(const gpusync_context *context, uint32_t flags,
                                         char *buffer, size_t size);

/** The same for one object and its peers in this context. @p control is that of the object's view;
 * any other gives an empty report. */
GPUSYNC_API size_t gpusync_report_format_object(const gpusync_context *context,
                                                const gpusync_control *control, uint32_t flags,
                                                char *buffer, size_t size);

/** Writes the context's report to @p fd. Async-signal-safe, so it sets no error message and keeps
 * errno. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_report_write(const gpusync_context *context,
                                                                 uint32_t flags, int fd);

/** Writes one merged report of @p count trace files, of live or dead processes, run by run, to @p
 * fd. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_report_files(const char *const *paths,
                                                                 size_t count, uint32_t flags,
                                                                 int fd);

/** The path of the context's trace file, or NULL if it has none. */
GPUSYNC_API const char *gpusync_report_trace_path(const gpusync_context *context);

GPUSYNC_PRIV_END

#endif
