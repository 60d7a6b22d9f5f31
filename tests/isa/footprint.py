#!/usr/bin/env python3
"""Usage: footprint.py TARGET COMPILER

Counts what the kernels of footprint.c take from the machine. For NVIDIA, NVCC names an nvcc to
assemble with.
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from compiler import HEADERS, HERE, assemble, kind_of

LEAST = ["least_grid", "least_lsa", "least_signal"]
FLOATS = [16, 40, 100]
MOST_BEYOND_GRID_SYNC = 8
LIMITS = {"registers": 32, "stack": 0, "spills": 0, "calls": 0, "shared bytes": 1024}


def number(pattern, text):
    return int(re.search(pattern, text)[1])


def nvcc(target, work, *arguments):
    """Returns its log."""
    command = [os.environ["NVCC"], "-cubin", f"-arch={target}", f"-I{HEADERS}", *arguments]
    result = subprocess.run(command, cwd=work, text=True, capture_output=True)
    if result.returncode:
        sys.exit(result.stderr)
    return result.stderr


def check_other_builds(target, work):
    """A block of 1,024 threads leaves each 64 registers, also with -G and with -rdc."""
    log = nvcc(target, work, "-G", "-Xptxas", "-v", "-x", "cu", HERE / "footprint.c")
    for name in LEAST:
        used = number(rf"(?s)entry function '{name}'.*?Used (\d+) registers", log)
        print(f"{target} {name} with -G: {used} registers")
        if used > 64:
            sys.exit("that is more than 64")
    for part in ["HELPERS", "KERNEL"]:
        nvcc(target, work, "-rdc=true", f"-D{part}", HERE / "separate.cu", "-o", f"{part}.cubin")
    nvcc(target, work, "-dlink", "HELPERS.cubin", "KERNEL.cubin")


def nvidia(target, text, work):
    (work / "footprint.ptx").write_text(text)
    log = nvcc(target, work, "-Xptxas", "-v", "footprint.ptx")
    return {
        entry.split("'")[0]: {
            "registers": number(r"Used (\d+) registers", entry),
            "stack": number(r"(\d+) bytes stack frame", entry),
            "spills": number(r"(\d+) bytes spill stores", entry),
            "calls": len(re.findall(r"\bcall[ .]", text)),
            "shared bytes": number(r"(\d+) bytes smem", entry + " 0 bytes smem"),
        }
        for entry in log.split("Compiling entry function '")[1:]
    }


def amd(text):
    return {
        re.search(r"\.symbol: +(\w+)\.kd", entry)[1]: {
            "registers": number(r"\.vgpr_count: +(\d+)", entry),
            "scalar registers": number(r"\.sgpr_count: +(\d+)", entry),
            "stack": number(r"\.private_segment_fixed_size: +(\d+)", entry),
            "spills": sum(map(int, re.findall(r"gpr_spill_count: +(\d+)", entry))),
            "calls": text.count("s_swappc"),
            "shared bytes": number(r"\.group_segment_fixed_size: +(\d+)", entry),
        }
        for entry in re.split(r"^  - (?=\.)", text[text.index("amdhsa.kernels:"):], flags=re.M)[1:]
    }


def main(target, compiler):
    is_nvcc = kind_of(compiler) == "nvcc"
    with tempfile.TemporaryDirectory() as folder:
        text = assemble("footprint.c", target, compiler, HEADERS, Path(folder))
        kernels = nvidia(target, text, Path(folder)) if target.startswith("sm_") else amd(text)
        if is_nvcc:
            check_other_builds(target, Path(folder))
    for name, used in sorted(kernels.items()):
        print(f"{target} {name}:", ", ".join(f"{count} {what}" for what, count in used.items()))

    limits = {name: LIMITS for name in LEAST}
    for floats in FLOATS if is_nvcc else []:
        most = kernels[f"vendors_{floats}"]["registers"] + MOST_BEYOND_GRID_SYNC
        limits[f"ours_{floats}"] = {**LIMITS, "registers": most}
    return "\n".join(
        f"{name} takes {kernels[name][what]} {what}, but may take {most}"
        for name, limit in limits.items()
        for what, most in limit.items()
        if kernels[name][what] > most
    ) or 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
