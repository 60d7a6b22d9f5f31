#!/usr/bin/env python3
"""Rotates an array many times in one CuPy launch, and then has a hang named."""

import sys

import cupy

import gpusync

BLOCKS, THREADS, STEPS, NOBODY = 32, 256, 1000, -1

SOURCE = r"""
#include <gpusync/device.h>

extern "C" __global__ void rotate(gpusync_grid_view view, int *halves, long long steps,
                                  long long leaver)
{
    GPUSYNC_SCRATCH(scratch);
    gpusync_group block;
    gpusync_grid_session grid;
    gpusync_group_block(&block, scratch);
    gpusync_grid_open(&grid, &view, &block);
    const int count = gridDim.x * blockDim.x;
    const int self = blockIdx.x * blockDim.x + threadIdx.x;
    for (int step = 0; step < steps; step++) {
        if (blockIdx.x == leaver && step == steps / 2)
            return; /* the planted bug */
        const int *from = halves + step % 2 * count;
        halves[(step + 1) % 2 * count + self] = from[(self + blockDim.x + 1) % count];
        if (gpusync_grid_sync(&grid) != GPUSYNC_OK)
            return;
    }
}
"""


def main() -> None:
    rotate = cupy.RawKernel(SOURCE, "rotate", options=(f"-I{gpusync.include_dir()}",))
    start = cupy.arange(BLOCKS * THREADS, dtype=cupy.int32)
    halves = cupy.stack([start, start])
    with gpusync.GridBarrier(BLOCKS, name="step", timeout=0.5) as barrier:
        rotate((BLOCKS,), (THREADS,), (barrier.view, halves, STEPS, NOBODY))
        barrier.check()
        cupy.testing.assert_array_equal(halves[STEPS % 2], cupy.roll(start, -STEPS * (THREADS + 1)))
        print(f"{barrier.context.device.name}: {STEPS} steps in one launch match cupy.roll")

        rotate((BLOCKS,), (THREADS,), (barrier.view, halves, STEPS, 17))
        try:
            barrier.check()
        except gpusync.Error as error:
            print(error)
            sys.exit(error.missing_blocks != [17])
    sys.exit("The hang went unnoticed")


if __name__ == "__main__":
    main()
