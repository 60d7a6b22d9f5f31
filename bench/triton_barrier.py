#!/usr/bin/env python3
"""Times gpusync.triton.grid_sync() beside a barrier of hand-written Triton atomics.

A round averages each cell with one of another program, as a solver's iteration would. Each
contender gets its own best grid, and its result is checked. Prints the median time of a round.
"""

import contextlib
import statistics

import torch
import triton
import triton.language as tl

import gpusync
from gpusync.triton import extern_libs, grid_sync

ROUNDS, RUNS, BLOCK, WARPS = 2000, 15, 256, 8


@triton.jit
def sync_by_hand(counter: tl.tensor, rounds: tl.tensor) -> None:
    tl.debug_barrier()
    tl.atomic_add(counter, 1, sem="release")
    while tl.atomic_add(counter, 0, sem="acquire") < rounds * tl.num_programs(0):
        pass
    tl.debug_barrier()


@triton.jit
def relax(halves: tl.tensor, barrier: tl.tensor, cells: tl.tensor, rounds: tl.tensor,
          BY_HAND: tl.constexpr, BLOCK: tl.constexpr) -> None:
    for done in range(rounds):
        old = halves + done % 2 * cells
        new = halves + (1 - done % 2) * cells
        for first in range(tl.program_id(0) * BLOCK, cells, tl.num_programs(0) * BLOCK):
            own = first + tl.arange(0, BLOCK)
            other = tl.where(own + BLOCK < cells, own + BLOCK, own + BLOCK - cells)
            tl.store(new + own, 0.5 * (tl.load(old + own) + tl.load(old + other)))
        if BY_HAND:
            sync_by_hand(barrier, done + 1)
        else:
            grid_sync(barrier)


def measure(start: torch.Tensor, expected: torch.Tensor, programs: int,
            by_hand: bool) -> tuple[float, int, int]:
    """Returns the time, the registers and the programs."""
    times = []
    with contextlib.ExitStack() as stack:
        # The address of a counter changes its latency, so each run has another.
        for counter in torch.zeros(1 + RUNS, 8224, dtype=torch.int32, device="cuda"):
            barrier = stack.enter_context(gpusync.GridBarrier(programs, timeout=2))
            halves = torch.stack([start, start])
            state = counter if by_hand else barrier.view
            begin, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
            torch.cuda._sleep(1_000_000)  # the launch is queued before the clock starts
            begin.record()
            # A grid that does not fit is then refused, where the hand-written barrier would hang.
            kernel = relax[(programs,)](halves, state, start.numel(), ROUNDS, by_hand, BLOCK,
                                        num_warps=WARPS, num_stages=1, extern_libs=extern_libs(),
                                        launch_cooperative_grid=True)
            end.record()
            barrier.check()
            torch.testing.assert_close(halves[ROUNDS % 2], expected, rtol=0, atol=0)
            times.append(begin.elapsed_time(end) * 1e6 / ROUNDS)
    return statistics.median(times[1:]), kernel.n_regs, programs


def main() -> None:
    device = gpusync.default_context().device
    print(device.name)
    for blocks in 16, device.multiprocessors, 256, 4096:
        expected = start = torch.rand(blocks * BLOCK, device="cuda")
        for _ in range(ROUNDS):
            expected = 0.5 * (expected + expected.roll(-BLOCK))
        grids = {min(blocks, each * device.multiprocessors) for each in (1, 2, 4)}
        for by_hand in False, True:
            ns, registers, programs = min(measure(start, expected, grid, by_hand) for grid in grids)
            print(f"{start.numel():>8} cells, {'by hand' if by_hand else 'gpusync'}: {ns:6.0f} ns, "
                  f"{registers} registers, {programs} programs")


if __name__ == "__main__":
    main()
