"""Domains, windows and the barrier across ranks."""

from __future__ import annotations

import contextlib
import ctypes
import importlib
import numbers
import weakref
from ctypes import byref, c_int32, c_size_t, c_uint64, c_void_p
from typing import Any, Callable, Iterator, Sequence

from . import _c, _frameworks
from ._context import Context, context_or_default
from ._handle import Handle
from ._objects import Primitive
from ._view import Viewed


class Domain(Handle):
    """Ranks of one machine. allgather takes this rank's bytes and returns every rank's, in order.

    Making a domain, a window or a barrier is collective, and so are unmap() and a barrier's
    reset(). Closing is not."""

    _type = "domain"

    def __init__(self, rank: int, ranks: int, allgather: Callable[[bytes], Sequence[bytes]], *,
                 context: Context | None = None) -> None:
        if not callable(allgather):
            raise TypeError(f"allgather must be a function, not {type(allgather).__name__}")
        self.rank, self.ranks = rank, ranks
        self._raised: BaseException | None = None

        def gather(_: int, send: int, receive: int, size: int) -> int:
            try:
                parts = allgather(ctypes.string_at(send, size))
                if [memoryview(part).nbytes for part in parts] != [size] * ranks:
                    raise ValueError(f"allgather must return {ranks} times {size} bytes")
                ctypes.memmove(receive, b"".join(parts), ranks * size)
                return 0
            except BaseException as error:
                self._raised = error
                return 1

        self._options = _c.DomainOptions(
            rank=_c.integer("rank", rank, c_int32), ranks=_c.integer("ranks", ranks, c_int32),
            allgather=_c.Allgather(gather))
        with self._collective():
            self._create(context_or_default(context), "domain_create", byref(self._options))

    @classmethod
    def from_process_group(cls, group: Any = None, *, context: Context | None = None) -> Domain:
        """The ranks of a torch.distributed group, by default its world."""
        distributed = importlib.import_module("torch.distributed")
        rank, ranks = distributed.get_rank(group), distributed.get_world_size(group)
        if rank < 0:
            raise ValueError("this process is not in the group")

        def allgather(data: bytes) -> list[bytes]:
            parts = [b""] * ranks
            distributed.all_gather_object(parts, data, group=group)
            return parts

        return cls(rank, ranks, allgather, context=context)

    @contextlib.contextmanager
    def _collective(self) -> Iterator[None]:
        """Raises what the all-gather did, which cannot pass through C."""
        try:
            yield
        finally:
            raised, self._raised = self._raised, None
            if raised:
                raise raised

    @contextlib.contextmanager
    def _preparing(self, function: str, *refused: object) -> Iterator[None]:
        """The peers are in a collective call, which must fail too if our arguments are wrong."""
        try:
            yield
        except Exception:
            with contextlib.suppress(Exception), self._collective():
                self._call(function, *refused)
            raise

    def unmap(self) -> None:
        """Frees the windows and barriers that every rank has closed. Collective. It may follow the
        domain's own close."""
        context = self.context
        if not self._handle:
            return
        closed = context._wait()
        with self._held() as domain:
            with context._freeing:
                for handle in closed:
                    if not handle._is_shared:
                        handle._destroy()
                    elif handle._parent is self and handle._destroy():
                        context._unmapping.append(handle)
            with self._collective():
                _c.call("domain_unmap", domain)
        with context._freeing:
            context._unmapping = [made for made in context._unmapping if made._parent is not self]
        context._free(closed, has_garbage=True)

    def _is_lent(self) -> bool:
        return any(handle._parent is self for handle in self.context._unmapping)


def _domain(domain: object) -> Domain:
    if not isinstance(domain, Domain):
        raise TypeError(f"domain must be a Domain, not {type(domain).__name__}")
    return domain


class _GpuMemory:
    def __init__(self, address: int, size: int) -> None:
        self.__cuda_array_interface__ = {
            "data": (address, False), "shape": (size,), "typestr": "|u1", "version": 2}


class Window(Viewed):
    """Memory that every rank can address: a tensor of the caller's, or so many zeroed bytes."""

    _type, _is_shared = "window", True

    def __init__(self, domain: Domain, memory: object) -> None:
        self._lent: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()
        with _domain(domain)._collective():
            if isinstance(memory, numbers.Integral):
                with domain._preparing("window_create", c_size_t(0), None):
                    size = _c.integer("the size", memory, c_size_t)
                self._create(domain, "window_create", size)
            else:
                with domain._preparing("window_bind", None, c_size_t(0)):
                    self._memory = _frameworks.memory_of(memory, domain.context.device)
                    size = c_size_t(self._memory.size)
                    self._create(domain, "window_register", c_void_p(self._memory.address), size)
                try:
                    with self._held() as handle:
                        domain._call("window_bind", byref(handle), c_size_t(1))
                except _c.Error:
                    self._destroy()
                    raise
        self._get_view()
        self.size: int = size.value
        self._rank, self._bases = domain.rank, (c_uint64 * domain.ranks)()
        self.context._call("memory_copy", self._bases, c_void_p.from_buffer(self._view),
                           c_size_t(ctypes.sizeof(self._bases)))

    def _is_lent(self) -> bool:
        return bool(self._lent)

    def _base(self, rank: int | None) -> int:
        index = _c.integer("rank", self._rank if rank is None else rank).value
        if index >= len(self._bases):
            raise ValueError(f"rank is {index}, but there are {len(self._bases)}")
        return int(self._bases[index])

    def memory(self, rank: int | None = None) -> Any:
        """A rank's copy, by default our own: for cupy.asarray(), or on the CPU a buffer. The window
        stays mapped while this is in use."""
        self._stream()
        base = self._base(rank)
        on_cpu = self.context.device.backend == "cpu"
        return self._lent.setdefault(base, (ctypes.c_ubyte * self.size).from_address(base)
                                     if on_cpu else _GpuMemory(base, self.size))

    def tensor(self, dtype: Any, rank: int | None = None) -> Any:
        """The same as a flat PyTorch tensor, with no copy."""
        torch, memory = importlib.import_module("torch"), self.memory(rank)
        # A peer's copy too is for the kernels of this device.
        tensor = (torch.as_tensor(memory, device=f"cuda:{self.context.device.index}")
                  if isinstance(memory, _GpuMemory)
                  else torch.frombuffer(memory, dtype=torch.uint8))
        if tensor.data_ptr() != self._base(rank):
            raise RuntimeError("this PyTorch copies the memory of another GPU")
        return tensor.view(dtype)


class LsaBarrier(Primitive):
    """A set of independent barriers among a domain's ranks."""

    _type, _dtype, _is_shared = "lsa", "uint16", True

    def __init__(self, domain: Domain, indices: int = 1, *, name: str | None = None,
                 timeout: float | None = None, trap: bool = False) -> None:
        self._domain = _domain(domain)
        with domain._preparing("lsa_create", 0, None, None):
            arguments = _c.integer("indices", indices), self._options(name, timeout, trap)
        with domain._collective():
            self._create(domain, "lsa_create", *arguments)
        self._get_view()
        self._upload_view()

    def sync(self, index: int = 0) -> None:
        """Queues a round on the current stream, which goes on after a failure: see check()."""
        self._call("lsa_sync_on_stream", None, _c.integer("index", index), self._stream())

    def reset(self) -> None:
        """As for any object, but collective."""
        with self._domain._collective():
            super().reset()
