"""Devices and their contexts."""

from __future__ import annotations

import atexit
import ctypes
import os
import threading
import warnings
from ctypes import byref, c_int32, c_size_t, c_void_p

from . import _c, _frameworks
from ._frameworks import Device
from ._handle import Handle, interruptibly

_contexts: list[Context] = []
_defaults: dict[tuple[int, int], Context] = {}
_defaults_lock = threading.Lock()


class Context(Handle):
    """One device. Durations are in seconds; the rest is as in gpusync_context_options."""

    _type = "context"

    def __init__(self, backend: str = "auto", device: int | None = None, *,
                 label: str | None = None, warn_after: float | None = None,
                 abort_after: float | None = None, max_objects: int = 0) -> None:
        options = _c.ContextOptions(
            backend=_c.choice("backend", backend, _c.BACKENDS), label=_c.text("label", label),
            device=_c.integer("device", _current(backend) if device is None else device, c_int32),
            warn_after_ns=_c.nanoseconds("warn_after", warn_after),
            abort_after_ns=_c.nanoseconds("abort_after", abort_after),
            max_objects=_c.integer("max_objects", max_objects))
        handle = c_void_p()
        _c.call("context_create", byref(options), byref(handle))
        self._handle, self.context, self._pid = handle, self, os.getpid()
        self._lock, self._freeing = threading.RLock(), threading.Lock()
        self._made: list[Handle] = [self]  # and not yet destroyed, the oldest first
        self._borrowed: dict[int, object] = {}  # the memory of launches that may be running
        self._unmapping: list[Handle] = []  # destroyed, but perhaps still open on a peer
        self.device = _device(_c.DeviceInfo.from_address(_c.library.gpusync_context_device(handle)))
        _contexts.append(self)
        # Later it could wait for a kernel. If it fails, so does the call that needs it.
        _c.library.gpusync_stream_prepare(handle)

    def _wait(self, *interrupted: Handle) -> list[Handle]:
        """Waits for the device. Returns the handles that were closed before."""
        if _frameworks.current_stream(self.device)[1]:
            raise RuntimeError("the device cannot be waited for while a graph is being captured")
        closed = self._closed_handles()
        borrowed, self._borrowed = self._borrowed, {}

        def block() -> None:
            with self._held() as handle:
                _c.call("context_wait", handle)
            borrowed.clear()

        def interrupt() -> None:
            self._borrowed.update(borrowed)
            for handle in interrupted:
                handle._abort()

        interruptibly(block, interrupt)
        return closed

    def _closed_handles(self) -> list[Handle]:
        return [handle for handle in self._made[::-1] if handle._closed]

    def _destroy(self) -> bool:
        if destroyed := super()._destroy():
            _contexts.remove(self)
        return destroyed

    def _free(self, closed: list[Handle], has_garbage: bool = False) -> None:
        with self._freeing:
            freed = [not handle._is_shared and handle._destroy() for handle in closed]
            if (has_garbage or any(freed)) and self._handle and not self._unmapping:
                _c.call("context_trim", self._handle)

    def _report(self, function: str, *arguments: object) -> str:
        size = 4096
        with self._held() as handle:
            while True:
                buffer = ctypes.create_string_buffer(size)
                length = getattr(_c.library, function)(handle, *arguments, buffer, c_size_t(size))
                if length < size:
                    return buffer.value.decode(errors="replace")
                size = 2 * length

    def report(self) -> str:
        """Who waits for whom, and what has failed. It does not wait, so it works during a hang."""
        self._use()
        return self._report("gpusync_report_format", 0)

    def abort(self) -> None:
        """Ends the waits of every object, until its reset."""
        self._use()
        self._abort()

    def check(self, wait: bool = True) -> None:
        """As the check() of each of its open objects."""
        self._use()
        if wait:
            self._wait(self)
        for handle in self._made[1:]:
            if not handle._closed and (check := getattr(handle, "check", None)):
                check(wait=False)


def _device(info: _c.DeviceInfo) -> Device:
    return Device(_c.BACKENDS[info.backend], info.device, info.name.decode(errors="replace"),
                  info.multiprocessors, info.warp_width)


def _describe(backend: str, index: int) -> Device:
    info = _c.DeviceInfo()
    _c.call("device_describe", _c.choice("backend", backend, _c.BACKENDS), index, byref(info))
    return _device(info)


def devices(backend: str = "auto") -> list[Device]:
    """Those of a back end. By default that is the first of HIP, CUDA and the CPU that has one."""
    count = c_int32()
    _c.call("device_count", _c.choice("backend", backend, _c.BACKENDS), byref(count))
    return [_describe(backend, index) for index in range(count.value)]


def _current(backend: str) -> int:
    return 0 if _describe(backend, 0).backend == "cpu" else _frameworks.current_gpu()


def default_context() -> Context:
    """That of PyTorch's or CuPy's current device, or else of the best device here."""
    key = os.getpid(), _current("auto")
    with _defaults_lock:
        if key not in _defaults or _defaults[key]._closed:
            _defaults[key] = Context(device=key[1])
        return _defaults[key]


def context_or_default(context: object) -> Context:
    if context is not None and not isinstance(context, Context):
        raise TypeError(f"context must be a Context, not {type(context).__name__}")
    return default_context() if context is None else context


@atexit.register
def _end() -> None:
    """Kernels must not outlive the memory that Python is about to free."""
    for context in [context for context in _contexts if context._pid == os.getpid()]:
        family = context._mark_closed()
        context._abort()
        has_ended = not _c.library.gpusync_context_wait(context._handle)
        for handle in family:
            if failure := handle._unseen_failure():
                warnings.warn(f"no check() saw this failure: {failure}", RuntimeWarning)
        if has_ended:
            context._free(context._closed_handles())
