"""What the package holds for compilers, and its commands."""

from __future__ import annotations

import functools
import os
import subprocess
import sys

from ._c import HOME, Error


def include_dir() -> str:
    """The folder that has <gpusync/device.h>."""
    return str(HOME / "include")


def library_dir() -> str:
    """The folder in which -lgpusync finds the library."""
    return str(HOME / "lib")


@functools.lru_cache(maxsize=None)
def bitcode_path(target: str | None = None) -> str:
    """The bitcode that serves a target such as "sm_90" or "gfx942", by default the first GPU's."""
    query = [str(HOME / "bin/gpusync-cc"), "--print", "bitcode"]
    env = {**os.environ, "GPUSYNC_BITCODEDIR": f"{HOME}/lib/gpusync"}
    result = subprocess.run(query + (["--target", target] if target else []), env=env, text=True,
                            capture_output=True)
    if result.returncode:
        raise Error(f"{result.stderr.strip()}. Bitcode is built if pip finds clang 19 or later.")
    return result.stdout.strip()


def run_command() -> None:
    """Becomes the packaged command that has the name by which this was run."""
    os.execv(HOME / "bin" / os.path.basename(sys.argv[0]), sys.argv)
