#!/usr/bin/env python3
"""Usage: bare.py TARGET COMPILER [HEADERS]. Each relaxed atomic is its one instruction."""

import re
import sys
import tempfile
from pathlib import Path

from compiler import HEADERS, assemble, kind_of
from flow import Function

# By call: the instruction on NVIDIA, and on AMD in global and in shared memory.
INSTRUCTIONS = {
    "load": (r"ld\.(relaxed|volatile)", "load", "read|load"),
    "store": (r"st\.(relaxed|volatile)", "store", "write|store"),
    "exchange": (r"atom\S*\.exch", "atomic_swap", "wrxchg|storexchg"),
    "cas": (r"atom\S*\.cas", "atomic_cmpswap", "cmpst"),
    **{name: (rf"atom\S*\.{name}", f"atomic_[su]?{name}", name)
       for name in ["add", "min", "max", "and", "or"]},
}
ACCESS = r"^(atom|red|ld\.(relaxed|volatile)|st\.(relaxed|volatile))|^(global|flat|ds)_"
EXTRA = r"\bbra\b|\bcall\b|^(fence|membar)|^s_(c?branch|swappc)|^buffer_(wb|inv)|^global_(wb|inv)"


def faults(target, compiler, text):
    is_nvidia = target.startswith("sm_")
    names = set(re.findall(r"\b(global|shared)_([a-z]+)_([iu](?:32|64))(?:\(|:)", text))
    if len(names) != 44:
        yield f"there are {len(names)} kernels"
    for space, call, kind in sorted(names):
        code = Function(text, f"{space}_{call}_{kind}").code
        accesses = [line for line in code if re.search(ACCESS, line)]
        ptx, in_global, in_shared = INSTRUCTIONS[call]
        on_amd = f"^ds_({in_shared})" if space == "shared" else f"_{in_global}"
        wanted = ptx if is_nvidia else on_amd
        if kind_of(compiler) == "nvcc" and space == "shared":
            wanted = rf"(?=\S*\.shared){wanted}"
        # On AMD, the store of the result counts as an access too.
        if len(accesses) != 2 - is_nvidia or not any(re.search(wanted, at) for at in accesses):
            yield f"{space}_{call}_{kind} has {accesses}"
        if extra := [line for line in code if re.search(EXTRA, line)]:
            yield f"{space}_{call}_{kind} also has {extra}"
    fences = [line for line in Function(text, "fence_async").code if re.search(EXTRA, line)]
    if fences != ["fence.proxy.async"] * (target == "sm_90"):
        yield f"fence_async has {fences}"


if __name__ == "__main__":
    headers = Path(sys.argv[3]) if sys.argv[3:] else HEADERS
    with tempfile.TemporaryDirectory() as folder:
        assembly = assemble("atomics.c", *sys.argv[1:3], headers, Path(folder))
    sys.exit("\n".join(faults(*sys.argv[1:3], assembly)) or 0)
