"""Lists the devices, and checks a barrier and a planted hang on the best one."""

import argparse
import contextlib
import sys

from . import Error, GridBarrier, Program, Signals, __version__, default_context, devices
from ._c import HOME

BLOCKS, THREADS, ROUNDS, CULPRIT, NOBODY = 8, 64, 100, 5, -1


def check() -> None:
    print("Checking", default_context().device.name)
    with Program(HOME / "lib/check") as program, GridBarrier(BLOCKS, name="check") as barrier, \
            Signals(BLOCKS, host=True) as right:
        program.launch("rounds", BLOCKS, THREADS, barrier.view, right.view, ROUNDS, NOBODY)
        barrier.check()
        counts = [right.load(block) for block in range(BLOCKS)]
        if counts != [ROUNDS] * BLOCKS:
            sys.exit(f"WRONG: of {ROUNDS} rounds, the blocks read new data in {counts}")
        print(f"Right: {BLOCKS} blocks read each other's data in {ROUNDS} rounds")

        barrier.set_timeout(0.5)
        program.launch("rounds", BLOCKS, THREADS, barrier.view, right.view, ROUNDS, CULPRIT)
        try:
            barrier.check()
        except Error as error:
            if error.status != "timeout" or error.missing_blocks != [CULPRIT]:
                raise
            print(f"Right: a planted hang is named: {error}")
        else:
            sys.exit("WRONG: a planted hang passed")


def main() -> None:
    argparse.ArgumentParser("python -m gpusync", description=__doc__).parse_args()
    print("gpusync", __version__)
    for backend in "hip", "cuda", "cpu":
        with contextlib.suppress(Error):
            for device in devices(backend):
                print(f"{backend} {device.index}: {device.name}, {device.multiprocessors} units")
    try:
        check()
    except Error as error:
        sys.exit(f"WRONG: {error}")


if __name__ == "__main__":
    main()
