"""GPU synchronization primitives that name who is missing, for PyTorch, Triton and CuPy."""

from . import _c
from ._c import Error
from ._context import Context, default_context, devices
from ._files import bitcode_path, include_dir, library_dir
from ._frameworks import Device
from ._objects import GridBarrier, Locks, Notifier, Signals, Watch
from ._program import Program
from ._ranks import Domain, LsaBarrier, Window
from ._view import View

__version__: str = _c.library.gpusync_version().decode()
__all__ = [
    "Context", "Device", "Domain", "Error", "GridBarrier", "Locks", "LsaBarrier", "Notifier",
    "Program", "Signals", "View", "Watch", "Window", "bitcode_path", "default_context", "devices",
    "include_dir", "library_dir",
]
Error.__module__ = __name__
