#!/usr/bin/env python3
"""Normalises a tensor to mean 0 and variance 1 in one Triton launch.

The programs publish their sums, meet at libgpusync's grid barrier, and go on
with the values that they still hold. No host library is involved: the barrier
is bitcode, and its state is a zeroed tensor.
"""

import subprocess
from typing import Any

import torch
import triton
import triton.language as tl
from triton.language import core

BLOCK = 4096
TIMEOUT_NS = 500_000_000
OK, TIMEOUT = 0, 1


@core.extern
def grid_sync(address: Any, timeout_ns: Any, _semantic: Any = None) -> Any:
    """Returns a gpusync_status, which is the same in the whole program."""
    signature = {(tl.int64, tl.int64): ("gpusync_grid_sync_once", tl.int32)}
    return core.extern_elementwise(
        "", "", [address, timeout_ns], signature, is_pure=False, _semantic=_semantic
    )


@triton.jit
def normalise(
    x: tl.tensor, y: tl.tensor, sums: tl.tensor, statuses: tl.tensor, state: tl.tensor,
    count: tl.tensor, timeout_ns: tl.tensor, BLOCK: tl.constexpr,
) -> None:
    program = tl.program_id(0)
    offsets = program * BLOCK + tl.arange(0, BLOCK)
    values = tl.load(x + offsets, mask=offsets < count, other=0.0)
    tl.store(sums + 2 * program, tl.sum(values))
    tl.store(sums + 2 * program + 1, tl.sum(values * values))

    status = grid_sync(state.to(tl.int64), timeout_ns.to(tl.int64))
    tl.store(statuses + program, status)
    if status == 0:
        others = tl.arange(0, BLOCK)
        exists = others < tl.num_programs(0)
        mean = tl.sum(tl.load(sums + 2 * others, mask=exists, other=0.0)) / count
        square = tl.sum(tl.load(sums + 2 * others + 1, mask=exists, other=0.0)) / count
        result = (values - mean) / tl.sqrt(square - mean * mean)
        tl.store(y + offsets, result, mask=offsets < count)


def find_bitcode() -> str:
    gpu = triton.runtime.driver.active.get_current_target()
    target = gpu.arch if gpu.backend == "hip" else f"sm_{gpu.arch}"
    query = ["gpusync-cc", "--print", "bitcode", "--target", target]
    return subprocess.check_output(query, text=True).strip()


class Normaliser:
    """Owns the buffers for inputs of one size."""

    def __init__(self, count: int) -> None:
        self.programs = triton.cdiv(count, BLOCK)
        # GPUSYNC_GRID_STATE_SIZE(programs)
        size = 32768 + triton.cdiv(self.programs, 4) * 128
        self.state = torch.zeros(size, dtype=torch.uint8, device="cuda")
        self.sums = torch.empty(2 * self.programs, device="cuda")
        self.statuses = torch.full((self.programs,), -1, dtype=torch.int32, device="cuda")
        self.x = torch.zeros(count, device="cuda")
        self.y = torch.empty_like(self.x)
        self.libraries = {"gpusync": find_bitcode()}

    def launch(self) -> None:
        normalise[(self.programs,)](
            self.x, self.y, self.sums, self.statuses, self.state, self.x.numel(), TIMEOUT_NS,
            BLOCK, extern_libs=self.libraries,
        )

    def check(self) -> None:
        expected = (self.x - self.x.mean()) / self.x.std(correction=0)
        assert bool((self.statuses == OK).all()), self.statuses
        torch.testing.assert_close(self.y, expected, rtol=1e-4, atol=1e-4)


def main() -> None:
    # One program for each multiprocessor always fits.
    gpu = torch.cuda.get_device_properties()
    fits = Normaliser(gpu.multi_processor_count * BLOCK - 5)
    fits.x.normal_(3, 2)
    fits.launch()
    fits.check()
    print(f"{gpu.name}: one launch of {fits.programs} programs matches torch")

    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        fits.launch()
    for replay in range(100):
        fits.x.normal_(replay % 7, 2 + replay % 3)
        graph.replay()
        fits.check()
    print("So do 100 replays of it from a graph, with new inputs and no reset")

    oversized = Normaliser(30 * gpu.multi_processor_count * BLOCK)
    oversized.launch()
    assert bool((oversized.statuses == TIMEOUT).all()), oversized.statuses
    print(f"{oversized.programs} programs cannot run at once: each got a timeout, and none hung")


if __name__ == "__main__":
    main()
