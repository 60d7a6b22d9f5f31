"""The C library: its structs, its numbers and its errors."""

from __future__ import annotations

import ctypes
import math
import numbers
import operator
from ctypes import c_char, c_char_p, c_int, c_int32, c_size_t, c_uint32, c_uint64, c_void_p
from pathlib import Path
from typing import Any, Sequence

HOME = Path(__file__).resolve().parent
library = ctypes.CDLL(str(HOME / "lib/libgpusync.so"))
for _name in "version", "status_name", "error_message":
    getattr(library, f"gpusync_{_name}").restype = c_char_p
library.gpusync_report_format.restype = library.gpusync_report_format_object.restype = c_size_t
library.gpusync_context_device.restype = c_void_p

BACKENDS = ["auto", "cpu", "cuda", "hip"]
COMPARISONS = ["==", "!=", "<", "<=", ">", ">=", "reached"]
FLAG_HOST, FLAG_TRAP = 2, 8
MEMORY_DEVICE, REPORT_JSON, SCOPE_AGENT, TIMEOUT_IDLE = 0, 1, 3, 2**64 - 1
# By type: the size of its view, and where that has the control.
VIEWS = {"grid": (48, 8), "lock": (64, 8), "lsa": (96, 64), "notifier": (192, 8),
         "signal": (128, 8), "watch": (32, 0), "window": (64, None)}
Allgather = ctypes.CFUNCTYPE(c_int, c_void_p, c_void_p, c_void_p, c_size_t)


class DeviceInfo(ctypes.Structure):
    _fields_ = [("backend", c_int), ("device", c_int32), ("warp_width", c_uint32),
                ("multiprocessors", c_uint32), ("name", c_char * 128), ("bus_id", c_char * 32),
                ("uuid", c_char * 16), ("priv_spare", c_uint64 * 8)]


class Sized(ctypes.Structure):
    def __init__(self, **members: object) -> None:
        super().__init__(size=ctypes.sizeof(self), **members)


class ContextOptions(Sized):
    _fields_ = [("size", c_size_t), ("backend", c_int), ("device", c_int32), ("label", c_char_p),
                ("trace_dir", c_char_p), ("warn_after_ns", c_uint64), ("abort_after_ns", c_uint64),
                ("on_warning", c_void_p), ("user", c_void_p), ("max_objects", c_uint32),
                ("cpu_warp_width", c_uint32), ("cpu_resident_blocks", c_uint32),
                ("cpu_advertised_blocks", c_uint32), ("cpu_seed", c_uint64),
                ("cpu_stack_bytes", c_uint64)]


class Options(Sized):
    _fields_ = [("size", c_size_t), ("name", c_char_p), ("timeout_ns", c_uint64),
                ("allocator", c_void_p), ("memory", c_void_p), ("memory_size", c_size_t),
                ("count", c_uint32), ("flags", c_uint32), ("stream", c_void_p)]


class DomainOptions(Sized):
    _fields_ = [("size", c_size_t), ("rank", c_int32), ("ranks", c_int32),
                ("allgather", Allgather), ("user", c_void_p), ("world_rank", c_int32),
                ("world_size", c_int32)]


class LaunchOptions(Sized):
    _fields_ = [("size", c_size_t), ("grid", c_uint32 * 3), ("block", c_uint32 * 3),
                ("shared_bytes", c_size_t), ("stream", c_void_p), ("flags", c_uint64),
                ("cluster", c_uint32 * 3), ("priv_spare", c_uint32)]


class Error(RuntimeError):
    """A call or a wait has failed. Its text is the likeliest cause."""

    status: str = ""  # such as "timeout", "aborted" or "misuse"
    report: str = ""  # on the object that has failed
    findings: Sequence[dict[str, Any]] = ()  # that report, as its JSON has it
    missing_blocks: Sequence[int] = ()  # flat block ids
    missing_ranks: Sequence[int] = ()


def call(name: str, *arguments: object) -> None:
    """Calls a function that returns a status. ctypes releases the GIL meanwhile."""
    if status := getattr(library, f"gpusync_{name}")(*arguments):
        error = Error(library.gpusync_error_message().decode(errors="replace"))
        error.status = library.gpusync_status_name(status).decode()
        raise error


def integer(what: str, value: Any, kind: Any = c_uint32) -> Any:
    """ctypes itself would wrap a number that does not fit."""
    if not hasattr(value, "__index__"):
        raise TypeError(f"{what} must be an integer, not {type(value).__name__}")
    converted = kind(operator.index(value))
    if converted.value != value:
        raise ValueError(f"{what} is out of range: {value}")
    return converted


def nanoseconds(what: str, seconds: object) -> c_uint64:
    if seconds is None:
        return c_uint64(0)
    if not isinstance(seconds, numbers.Real):
        raise TypeError(f"{what} must be a number of seconds, not {type(seconds).__name__}")
    if not float(seconds) >= 0:
        raise ValueError(f"{what} cannot be {seconds} seconds")
    return c_uint64(max(1, math.ceil(min(float(seconds) * 1e9, TIMEOUT_IDLE))))


def text(what: str, value: object) -> bytes | None:
    if value is not None and not isinstance(value, str):
        raise TypeError(f"{what} must be a string, not {type(value).__name__}")
    return None if value is None else value.encode()


def choice(what: str, value: Any, choices: list[str]) -> int:
    if value not in choices:
        raise ValueError(f"{what} is {value!r}, not one of {', '.join(choices)}")
    return choices.index(value)
