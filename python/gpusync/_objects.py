"""The primitives of one device."""

from __future__ import annotations

import functools
import json
from ctypes import byref, c_int32, c_size_t, c_uint64, c_void_p
from typing import TYPE_CHECKING, Any

from . import _c, _frameworks
from ._context import Context, context_or_default
from ._handle import Handle, interruptibly
from ._view import Viewed

if TYPE_CHECKING:
    from ._ranks import Window


class Primitive(Viewed):
    """Has a deadline, an abort and a status."""

    _was_raised = False

    @staticmethod
    def _options(name: str | None, timeout: float | None, trap: bool, flags: int = 0) -> Any:
        return byref(_c.Options(name=_c.text("name", name), flags=flags | _c.FLAG_TRAP * bool(trap),
                                timeout_ns=_c.nanoseconds("timeout", timeout)))

    def _explain(self, error: _c.Error) -> _c.Error:
        control = c_void_p.from_buffer_copy(self._view, _c.VIEWS[self._type][1] or 0)
        report = functools.partial(self.context._report, "gpusync_report_format_object", control)
        error.report, error.findings = report(0), json.loads(report(_c.REPORT_JSON))["findings"]
        missing: dict[bool, set[int]] = {False: set(), True: set()}
        for finding in error.findings:
            for run in finding["missing_ranges"]:
                missing["waiting_ranks" in finding].update(range(run["first"], run["last"] + 1))
        error.missing_blocks, error.missing_ranks = sorted(missing[False]), sorted(missing[True])
        self._was_raised = True
        return error

    def _failure(self) -> _c.Error | None:
        with self._held() as handle:
            try:
                _c.call(f"{self._type}_status", handle)
            except _c.Error as error:
                return self._explain(error)
        return None

    def _unseen_failure(self) -> _c.Error | None:
        return None if self._was_raised else self._failure()

    def check(self, wait: bool = True) -> None:
        """Waits for the device, unless told not to, and raises the first failure since the last
        reset."""
        self._use()
        if wait:
            self.context._wait(self)
        if failure := self._failure():
            raise failure

    def abort(self) -> None:
        """Ends its waits, until a reset. Any thread may call it."""
        self._use()
        self._abort()

    def set_timeout(self, timeout: float | None) -> None:
        """Changes the deadline, also for running kernels and captured graphs."""
        self._use()
        with self._held() as handle:
            set_timeout = getattr(_c.library, f"gpusync_{self._type}_set_timeout")
            set_timeout(handle, _c.nanoseconds("timeout", timeout))

    def reset(self) -> None:
        """Waits for the device, and clears state, failure and abort. A graph can capture it."""
        self._use()
        if _frameworks.current_stream(self.context.device)[1]:
            self._call(f"{self._type}_reset_on_stream", self._stream())
        else:
            self.context._wait(self)
            self._call(f"{self._type}_reset")
        self._was_raised = False


class _ForBlocks(Primitive):
    def __init__(self, max_blocks: int, *, name: str | None = None, timeout: float | None = None,
                 trap: bool = False, context: Context | None = None) -> None:
        self._create(context_or_default(context), f"{self._type}_create",
                     _c.integer("max_blocks", max_blocks), self._options(name, timeout, trap))
        self._get_view(0)
        self._address = c_uint64.from_buffer(self._view).value


class GridBarrier(_ForBlocks):
    """A barrier among up to max_blocks blocks, or Triton programs."""

    _type, _dtype = "grid", "uint8"


class Notifier(_ForBlocks):
    """A notifier among up to max_blocks blocks."""

    _type = "notifier"


class Locks(Primitive):
    """An array of mutexes, semaphores or latches."""

    _type = "lock"

    def __init__(self, count: int, *, name: str | None = None, timeout: float | None = None,
                 trap: bool = False, context: Context | None = None) -> None:
        self._create(context_or_default(context), "lock_create", _c.integer("count", count),
                     self._options(name, timeout, trap))
        self._get_view()


class Watch(Primitive):
    """A deadline, an abort and a report for waits on words of your own."""

    _type, _dtype = "watch", "uint32"

    def __init__(self, *, name: str | None = None, timeout: float | None = None,
                 trap: bool = False, context: Context | None = None) -> None:
        self._create(context_or_default(context), "watch_create",
                     self._options(name, timeout, trap))
        self._get_view()
        self._upload_view()

    def name_memory(self, tensor: object, name: str | None) -> None:
        """Makes reports call its elements name[0] and so on. None removes a name."""
        memory = _frameworks.memory_of(tensor, self.context.device)
        self._call("watch_name_memory", c_void_p(memory.address),
                   c_size_t(memory.size // memory.item_size), c_size_t(memory.item_size),
                   _c.text("name", name))


class Signals(Primitive):
    """An array of 64-bit signals: on the device, shared with the host, or in a window."""

    _type = "signal"

    def __init__(self, count: int, *, host: bool = False, window: Window | None = None,
                 offset: int = 0, name: str | None = None, timeout: float | None = None,
                 trap: bool = False, context: Context | None = None) -> None:
        arguments = (_c.integer("count", count),
                     self._options(name, timeout, trap, _c.FLAG_HOST * bool(host)))
        if window is None and not offset:
            self._create(context_or_default(context), "signal_create", *arguments)
        elif isinstance(window, Viewed) and window._type == "window":
            self._create(window, "signal_create_in", _c.integer("offset", offset, c_size_t),
                         *arguments)
        else:
            raise TypeError(f"window must be a Window, not {type(window).__name__}")
        self._get_view()
        self._waiters: list[None] = []  # one for each thread in wait()

    def _mark_closed(self) -> list[Handle]:
        if self._waiters:  # they raise the abort
            self._was_raised = True
            self._abort()
        return super()._mark_closed()

    @staticmethod
    def _goal(index: int, compare: str, target: int, timeout: float | None) -> tuple[object, ...]:
        return (_c.integer("index", index), _c.choice("compare", compare, _c.COMPARISONS),
                _c.integer("target", target, c_uint64), _c.nanoseconds("timeout", timeout))

    def set(self, index: int, value: int) -> None:
        """Sets a host signal, at once."""
        self._call("signal_host_set", _c.integer("index", index),
                   _c.integer("value", value, c_uint64))

    def load(self, index: int) -> int:
        """The value of a host signal."""
        value = c_uint64()
        self._call("signal_host_load", _c.integer("index", index), byref(value))
        return value.value

    def wait(self, index: int, compare: str, target: int, timeout: float | None = None) -> int:
        """Blocks until a host signal compares so with the target, and returns its value."""
        goal, seen = self._goal(index, compare, target, timeout), c_uint64()
        self._waiters.append(None)
        try:
            interruptibly(lambda: self._call("signal_host_wait", *goal, byref(seen)), self._abort)
        except _c.Error as error:
            if error.status in ("timeout", "aborted") and not self._closed:
                self._explain(error)
            raise
        finally:
            self._waiters.pop()
        return seen.value

    def set_on_stream(self, index: int, value: int, peer: int | None = None) -> None:
        """Queues a set on the current stream: here, or in a peer's copy of the window."""
        arguments = _c.integer("index", index), _c.integer("value", value, c_uint64), self._stream()
        if peer is None:
            self._call("signal_set_on_stream", *arguments)
        else:
            self._call("signal_set_peer_on_stream", _c.integer("peer", peer, c_int32), *arguments)

    def wait_on_stream(self, index: int, compare: str, target: int,
                       timeout: float | None = None) -> None:
        """Queues a wait on the current stream, which goes on after a failure: see check()."""
        self._call("signal_wait_on_stream", *self._goal(index, compare, target, timeout),
                   self._stream())
