"""Images from gpusync-cc, which also run where there is no GPU."""

from __future__ import annotations

import ctypes
import os
from ctypes import byref, c_size_t, c_uint32, c_uint64, c_void_p
from typing import Any, Sequence

from . import _c, _frameworks
from ._context import Context, context_or_default
from ._handle import Handle
from ._view import View


def _extent(what: str, extent: int | Sequence[int]) -> Any:
    axes = extent if isinstance(extent, (tuple, list)) else [extent]
    if not 1 <= len(axes) <= 3:
        raise ValueError(f"{what} has {len(axes)} axes, not 1 to 3")
    return (c_uint32 * 3)(*(_c.integer(what, axis) for axis in axes))


class Program(Handle):
    """The image PATH.cpu, PATH.cuda or PATH.hip, as the device needs."""

    _type = "program"

    def __init__(self, path: str | os.PathLike[str], *, context: Context | None = None) -> None:
        self._create(context_or_default(context), "program_load_file", os.fsencode(path))

    def _member(self, value: object, borrowed: dict[int, object]) -> Any:
        if isinstance(value, View):
            if value._owner.context is not self.context:
                raise ValueError("the view is of another context than the program")
            view = bytes(value)
            return (c_uint64 * (len(view) // 8)).from_buffer_copy(view)
        if isinstance(value, ctypes._SimpleCData):
            return value
        if isinstance(value, int):
            return _c.integer("an argument", value, ctypes.c_int64 if value < 0 else c_uint64)
        if isinstance(value, float):
            return ctypes.c_double(value)
        memory = _frameworks.memory_of(value, self.context.device)
        borrowed[id(value)] = value, memory
        return c_void_p(memory.address)

    def launch(self, kernel: str, grid: int | Sequence[int], block: int | Sequence[int],
               *members: object, shared_bytes: int = 0) -> None:
        """Queues a kernel on the current stream, with a struct of these members: views, tensors as
        pointers, 64-bit numbers, and ctypes' numbers. A grid that does not fit is an error."""
        options = _c.LaunchOptions(
            grid=_extent("grid", grid), block=_extent("block", block), stream=self._stream(),
            shared_bytes=_c.integer("shared_bytes", shared_bytes, c_size_t))
        borrowed: dict[int, object] = {}
        values, found = [self._member(member, borrowed) for member in members], c_void_p()
        fields = [(f"member{nth}", type(value)) for nth, value in enumerate(values)]
        argument = type("Argument", (ctypes.Structure,), {"_fields_": fields})(*values)
        with self._held():
            self._call("program_find_kernel", _c.text("kernel", kernel), byref(found))
            _c.call("launch", found, byref(options), byref(argument),
                    c_size_t(ctypes.sizeof(argument)))
        # Only now, or another thread's wait for the device could let them go before the launch.
        self.context._borrowed.update(borrowed)
