"""What PyTorch and CuPy know: the current device and stream, and where an array is.

Neither is imported here, and neither is asked unless the program has started it."""

from __future__ import annotations

import ctypes
import sys
from typing import Any, NamedTuple


class Device(NamedTuple):
    backend: str
    index: int  # type: ignore[assignment]
    name: str
    multiprocessors: int
    warp_width: int


class Memory(NamedTuple):
    address: int
    size: int
    item_size: int
    owner: object  # which keeps it alive


def _torch() -> Any:
    torch = sys.modules.get("torch")
    return torch if torch and torch.cuda.is_initialized() else None


def current_gpu() -> int:
    if torch := _torch():
        return int(torch.cuda.current_device())
    cupy = sys.modules.get("cupy")
    return int(cupy.cuda.runtime.getDevice()) if cupy else 0


def current_stream(device: Device) -> tuple[int, bool]:
    """Its handle, and whether it is capturing. Every launch asks, so the default one is quick."""
    if device.backend == "cpu":
        return 0, False
    if (torch := _torch()) and (handle := torch._C._cuda_getCurrentRawStream(device.index)):
        with torch.cuda.device(device.index):
            return handle, torch.cuda.is_current_stream_capturing()
    cupy = sys.modules.get("cupy")
    if cupy and (stream := cupy.cuda.get_current_stream(device.index)).ptr:
        return stream.ptr, not cupy.cuda.runtime.is_hip and stream.is_capturing()
    return 0, False


def memory_of(array: Any, device: Device) -> Memory:
    """Of a PyTorch tensor, a CuPy array or, on the CPU, a writable buffer."""
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    if torch and isinstance(array, torch.Tensor):
        place = str(array.device)
        is_whole = array.layout == torch.strided and array.is_contiguous()
    elif cupy and isinstance(array, cupy.ndarray):
        place, is_whole = f"cuda:{array.device.id}", array.flags.c_contiguous
    else:
        try:
            array = memoryview(array)
        except TypeError:
            raise TypeError(f"a tensor or an array is needed, not {type(array).__name__}") from None
        place, is_whole = "cpu", array.c_contiguous
    wanted = "cpu" if device.backend == "cpu" else f"cuda:{device.index}"
    if place != wanted:
        raise ValueError(f"the tensor is on {place}, but the context is on {wanted}")
    if not is_whole:
        raise ValueError("the tensor is not contiguous")
    if isinstance(array, memoryview):
        held = (ctypes.c_char * array.nbytes).from_buffer(array)
        return Memory(ctypes.addressof(held), array.nbytes, array.itemsize, held)
    if torch and isinstance(array, torch.Tensor):
        item_size = array.element_size()
        return Memory(array.data_ptr(), array.numel() * item_size, item_size, array.detach())
    return Memory(array.data.ptr, array.nbytes, array.itemsize, array)
