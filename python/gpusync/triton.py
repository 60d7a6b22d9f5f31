"""Functions for Triton kernels. Launch those with extern_libs=gpusync.triton.extern_libs().

The whole program calls each, with the view of an object. Each is true on success, in the whole
program or in none of it; the object's check() then says why not."""

from typing import Any

import triton
import triton.language as tl
from triton.language import core

from . import _c, bitcode_path

__all__ = ["extern_libs", "grid_sync", "lsa_sync", "wait"]


def extern_libs() -> dict[str, str]:
    """The bitcode for Triton's current GPU."""
    gpu = triton.runtime.driver.active.get_current_target()
    return {"gpusync": bitcode_path(gpu.arch if gpu.backend == "hip" else f"sm_{gpu.arch}")}


def _call(function: str, semantic: Any, *arguments: tuple[Any, Any]) -> Any:
    """Each argument is a value and its type in C."""
    values = [semantic.cast(semantic.to_tensor(value), kind) for value, kind in arguments]
    if any(value.type.is_block() for value in values):
        raise TypeError("gpusync's functions take scalars, since the whole program makes one call")
    signature = {tuple(kind for _, kind in arguments): (f"gpusync_{function}", tl.int32)}
    # Triton's pipeliner moves a loop's loads ahead of a call that is merely impure.
    semantic.debug_barrier()
    status = core.extern_elementwise("", "", values, signature, is_pure=False, _semantic=semantic)
    return semantic.equal(status, semantic.to_tensor(0))


def _address(view: Any, dtype: Any, owner: str) -> tuple[Any, Any]:
    if not isinstance(view, tl.tensor) or getattr(view.dtype, "element_ty", None) != dtype:
        raise TypeError(f"the first argument must be the view of a gpusync.{owner}")
    return view, tl.int64


@core.extern
def grid_sync(barrier: Any, _semantic: Any = None) -> Any:
    """Meets the grid's other programs, and makes their writes visible."""
    return _call("grid_sync_once", _semantic, _address(barrier, tl.uint8, "GridBarrier"),
                 (0, tl.int64))


@core.extern
def lsa_sync(barrier: Any, index: Any = 0, _semantic: Any = None) -> Any:
    """Meets the one program of each other rank that gives this index, likewise."""
    return _call("lsa_sync_once", _semantic, _address(barrier, tl.uint16, "LsaBarrier"),
                 (index, tl.int32), (0, tl.int64))


@core.extern
def wait(watch: Any, pointer: Any, compare: Any, target: Any, tag: Any = 0, scope: Any = "gpu",
         _semantic: Any = None) -> Any:
    """Waits until the integer at a pointer compares so with the target, both taken as unsigned, and
    acquires. The scope is "gpu", or "sys" for a word that a peer or the host writes."""
    word = getattr(getattr(pointer, "dtype", None), "element_ty", None)
    if not (word and word.is_int() and word.primitive_bitwidth in (32, 64)):
        raise TypeError("wait() needs a pointer to an integer of 32 or 64 bits")
    bits = word.primitive_bitwidth
    compare, scope = (getattr(constant, "value", constant) for constant in (compare, scope))
    return _call(f"watch_wait_once_u{bits}", _semantic, _address(watch, tl.uint32, "Watch"),
                 (pointer, tl.int64), (_c.choice("compare", compare, _c.COMPARISONS), tl.int32),
                 (target, tl.int32 if bits == 32 else tl.int64),
                 (_c.SCOPE_AGENT + _c.choice("scope", scope, ["gpu", "sys"]), tl.int32),
                 (_semantic.cast(_semantic.to_tensor(tag), tl.uint32), tl.int64))
