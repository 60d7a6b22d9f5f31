"""Views: a handle as the argument of a kernel."""

from __future__ import annotations

import ctypes
import functools
import sys
from ctypes import byref, c_size_t, c_void_p
from typing import Any, ClassVar

from . import _c
from ._handle import Handle


class View:
    """A kernel's argument. To CuPy and as bytes it is the C view, and to Triton a pointer."""

    _owner: Viewed

    @property
    def dtype(self) -> str:
        """How Triton's functions tell one kind of view from another."""
        if not self._owner._dtype:
            raise TypeError(f"Triton has no functions for a {type(self._owner).__name__}")
        return self._owner._dtype

    def data_ptr(self) -> int:
        self._owner._stream()
        return self._owner._address

    def __bytes__(self) -> bytes:
        self._owner._stream()
        return self._owner._view.raw

    def __repr__(self) -> str:
        return f"<view of a gpusync.{type(self._owner).__name__}>"

    __str__ = __repr__


@functools.lru_cache(maxsize=None)
def _array_view() -> Any:
    """CuPy passes a struct only as a NumPy array of one element, whose size it asks for."""
    size = property(lambda view: len([bytes(view)]))
    return type("View", (View, sys.modules["numpy"].ndarray), {"size": size})


class Viewed(Handle):
    """A handle that kernels use."""

    _dtype: ClassVar[str] = ""
    _address = 0
    _copy: c_void_p | None = None

    def _get_view(self, *index: int) -> None:
        self._view = ctypes.create_string_buffer(_c.VIEWS[self._type][0])
        self._call(f"{self._type}_get_view", *index, self._view)

    def _upload_view(self) -> None:
        copy, size = c_void_p(), c_size_t(len(self._view))
        self.context._call("memory_alloc", _c.MEMORY_DEVICE, size, byref(copy))
        self._copy, self._address = copy, copy.value or 0
        self.context._call("memory_copy", copy, self._view, size)

    def _destroy(self) -> bool:
        if (destroyed := super()._destroy()) and self._copy:
            _c.call("memory_free", self.context._handle, self._copy)
        return destroyed

    @property
    def view(self) -> View:
        self._stream()
        view = View()
        if "cupy" in sys.modules:
            view = _array_view()(1, f"V{len(self._view)}", self._view)
        view._owner = self
        return view
