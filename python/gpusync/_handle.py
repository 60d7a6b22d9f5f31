"""Handles, and when they are destroyed.

A context holds on to all that is made from it, so the garbage collector frees nothing. Closing
only marks a handle. It is destroyed once the device has been waited for since, unless a graph, a
call in another thread, a peer or a tensor may still use it."""

from __future__ import annotations

import contextlib
import threading
from concurrent.futures import Future
from ctypes import byref, c_void_p
from typing import TYPE_CHECKING, Any, Callable, ClassVar, Iterator, TypeVar

from . import _c, _frameworks

if TYPE_CHECKING:
    from ._context import Context

Self = TypeVar("Self", bound="Handle")


def interruptibly(block: Callable[[], None], interrupt: Callable[[], None]) -> None:
    """Python runs a signal's handler only between C calls, so another thread makes this one."""
    result: Future[None] = Future()

    def run() -> None:
        try:
            block()
            result.set_result(None)
        except Exception as error:
            result.set_exception(error)

    try:
        threading.Thread(target=run, daemon=True).start()
        result.result()
    finally:
        if not result.done():
            interrupt()


class Handle:
    """Owns a gpusync_TYPE."""

    _type: ClassVar[str]
    _is_shared: ClassVar[bool] = False  # peers have its memory open
    _handle: c_void_p | None = None
    _calls = 0
    _closed = _is_captured = False
    _parent: Handle | None = None
    context: Context

    def _create(self, parent: Handle, function: str, *arguments: object) -> None:
        handle = c_void_p()
        parent._call(function, *arguments, byref(handle))
        self._handle, self._parent, self.context = handle, parent, parent.context
        with self.context._lock:
            self.context._made.append(self)

    def _use(self) -> None:
        if self._closed:
            raise ValueError(f"the {type(self).__name__} is closed")

    def _stream(self) -> c_void_p:
        """The current one, for work that uses this handle."""
        self._use()
        stream, is_capturing = _frameworks.current_stream(self.context.device)
        self._is_captured |= is_capturing
        return c_void_p(stream)

    @contextlib.contextmanager
    def _held(self) -> Iterator[c_void_p]:
        with self.context._lock:
            if not (handle := self._handle):
                raise ValueError(f"the {type(self).__name__} is closed")
            self._calls += 1
        try:
            yield handle
        finally:
            with self.context._lock:
                self._calls -= 1

    def _call(self, function: str, *arguments: object) -> None:
        self._use()
        with self._held() as handle:
            _c.call(function, handle, *arguments)

    def _abort(self) -> None:
        if abort := getattr(_c.library, f"gpusync_{self._type}_abort", None):
            with contextlib.suppress(ValueError), self._held() as handle:
                abort(handle)

    def _unseen_failure(self) -> _c.Error | None:
        return None

    def _is_lent(self) -> bool:
        return False

    def _children(self) -> list[Handle]:
        return [made for made in list(self.context._made) if made._parent is self]

    def _destroy(self) -> bool:
        """Unless something may still use it. Its kernels must have ended."""
        with self.context._lock:
            if (not self._handle or self._calls or self._is_captured or self._is_lent()
                    or self._children()):
                return False
            handle, self._handle = self._handle, None
        getattr(_c.library, f"gpusync_{self._type}_destroy")(handle)
        with self.context._lock:
            self.context._made.remove(self)
        return True

    def _mark_closed(self) -> list[Handle]:
        """Returns it and its descendants, as far as they were open."""
        if self._closed:
            return []
        self._closed = True
        return [self, *(made for child in self._children() for made in child._mark_closed())]

    def close(self) -> None:
        """Waits for the device, and frees this and what was made from it. Raises a failure that no
        check() has raised."""
        family = self._mark_closed()
        may_wait = family and not _frameworks.current_stream(self.context.device)[1]
        closed = self.context._wait(*family) if may_wait else []
        failures = [failure for handle in family if (failure := handle._unseen_failure())]
        self.context._free(closed)
        if failures:
            raise failures[0]

    def __enter__(self: Self) -> Self:
        self._use()
        return self

    def __exit__(self, raised: object, *_: object) -> None:
        if raised is None:
            self.close()
        # After an exception nobody waits for a deadline. A later close frees them.
        for handle in self._mark_closed():
            handle._abort()

    def __reduce__(self) -> Any:
        raise TypeError(f"a {type(self).__name__} cannot be copied or pickled")
