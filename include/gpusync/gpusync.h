/** @file
 * The whole host API.
 *
 * Errors:   a call that can fail returns a status, leaves its out-parameters alone unless that is
 *           GPUSYNC_OK, and explains itself through gpusync_error_message(). Destroying NULL does
 *           nothing.
 * Options:  each struct has an initialiser, such as GPUSYNC_OPTIONS_INIT(). A program built for an
 *           older release gets the defaults of the members that it lacks. One that sets a member
 *           which the library lacks gets GPUSYNC_UNSUPPORTED.
 * Threads:  calls are safe on distinct objects, even of one context. So are allocations, copies,
 *           launches, and a signal's or notifier's host calls on one object. Abort, timeout, status
 *           and report calls are safe at any time.
 * Blocking: a call waits at most for a small copy of its own, and does not disturb a graph capture,
 *           unless it is marked "Blocks". That copy can be held up in a hardware queue.
 * Streams:  a call named _on_stream only queues work, which a graph can capture. The first may
 *           block as gpusync_stream_prepare() does. docs/streams.md has both topics. */
#ifndef GPUSYNC_GPUSYNC_H
#define GPUSYNC_GPUSYNC_H

#include <gpusync/context.h>
#include <gpusync/domain.h>
#include <gpusync/grid.h>
#include <gpusync/lock.h>
#include <gpusync/lsa.h>
#include <gpusync/memory.h>
#include <gpusync/notifier.h>
#include <gpusync/program.h>
#include <gpusync/report.h>
#include <gpusync/signal.h>
#include <gpusync/team.h>
#include <gpusync/watch.h>
#include <gpusync/window.h>

#endif
