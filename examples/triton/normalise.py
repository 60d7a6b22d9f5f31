#!/usr/bin/env python3
"""Normalises a tensor to mean 0 and variance 1 in one Triton launch, and then has a hang named.

The programs publish their sums, meet at a grid barrier, and go on with the values that they
still hold.
"""

import sys

import torch
import triton
import triton.language as tl

import gpusync
from gpusync.triton import extern_libs, grid_sync

BLOCK = 4096
NOBODY = -1


@triton.jit
def normalise(x: tl.tensor, y: tl.tensor, sums: tl.tensor, barrier: tl.tensor, count: tl.tensor,
              leaver: tl.tensor, BLOCK: tl.constexpr) -> None:
    program = tl.program_id(0)
    if program == leaver:
        return  # the planted bug
    offsets = program * BLOCK + tl.arange(0, BLOCK)
    values = tl.load(x + offsets, mask=offsets < count, other=0.0)
    tl.store(sums + 2 * program, tl.sum(values))
    tl.store(sums + 2 * program + 1, tl.sum(values * values))

    if grid_sync(barrier):
        others = tl.arange(0, BLOCK)
        exists = others < tl.num_programs(0)
        mean = tl.sum(tl.load(sums + 2 * others, mask=exists, other=0.0)) / count
        square = tl.sum(tl.load(sums + 2 * others + 1, mask=exists, other=0.0)) / count
        result = (values - mean) / tl.sqrt(square - mean * mean)
        tl.store(y + offsets, result, mask=offsets < count)


def launch(x: torch.Tensor, barrier: gpusync.GridBarrier, leaver: int = NOBODY) -> torch.Tensor:
    programs = triton.cdiv(x.numel(), BLOCK)
    y, sums = torch.empty_like(x), x.new_empty(2 * programs)
    normalise[(programs,)](x, y, sums, barrier.view, x.numel(), leaver, BLOCK,
                           extern_libs=extern_libs())
    return y


def check(x: torch.Tensor, y: torch.Tensor, barrier: gpusync.GridBarrier) -> None:
    barrier.check()
    torch.testing.assert_close(y, (x - x.mean()) / x.std(correction=0), rtol=1e-4, atol=1e-4)


def main(barrier: gpusync.GridBarrier, programs: int) -> None:
    x = torch.empty(programs * BLOCK - 5, device="cuda").normal_(3, 2)
    check(x, launch(x, barrier), barrier)
    print(f"{barrier.context.device.name}: one launch of {programs} programs matches torch")

    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        y = launch(x, barrier)
    for replay in range(100):
        x.normal_(replay % 7, 2 + replay % 3)
        graph.replay()
        check(x, y, barrier)
    print("So do 100 replays of it from a graph, with new inputs and no reset")

    # torch.compile passes no extern_libs to a kernel, so it must not look inside the launch.
    @torch.library.custom_op("example::normalise", mutates_args=())
    def operator(x: torch.Tensor) -> torch.Tensor:
        return launch(x, barrier)

    operator.register_fake(lambda x: torch.empty_like(x))
    check(x + 1, torch.compile(lambda x: operator(x + 1), fullgraph=True)(x), barrier)
    print("So does a compiled function that calls it")

    launch(x, barrier, leaver=17)
    try:
        barrier.check()
    except gpusync.Error as error:
        print(error)
        sys.exit(error.missing_blocks != [17])
    sys.exit("The hang went unnoticed")


if __name__ == "__main__":
    # One program for each multiprocessor always fits.
    units = gpusync.default_context().device.multiprocessors
    with gpusync.GridBarrier(units, name="sums", timeout=0.5) as sums_are_in:
        main(sums_are_in, units)
