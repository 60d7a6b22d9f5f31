#!/usr/bin/env python3
"""Usage: footprint.py TARGET COMPILER [BITCODE]

Counts what the kernels of footprint.c take from the machine. For NVIDIA, NVCC names an nvcc to
assemble with. For AMD, they are linked with BITCODE if that is given.
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from compiler import HEADERS, HERE, assemble, assemble_linked, kind_of

LEAST = ["least_grid", "least_lsa", "least_signal", "least_watch"]
# These may take more, but not with nvcc for sm_90.
NEARLY_LEAST = ["least_spin", "least_mutex", "least_semaphore", "least_latch"]
OTHERS_ON_AMD = ["with_sum", "with_system", "with_notifier", "with_world"]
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
    for name in LEAST + NEARLY_LEAST:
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


def body_of(name, text):
    return re.search(rf"(?ms)^{name}:.*?^\.Lfunc_end", text)[0]


def amd(text):
    return {
        name: {
            "registers": number(r"\.vgpr_count: +(\d+)", entry),
            "scalar registers": number(r"\.sgpr_count: +(\d+)", entry),
            "stack": number(r"\.private_segment_fixed_size: +(\d+)", entry),
            "spills": sum(map(int, re.findall(r"gpr_spill_count: +(\d+)", entry))),
            "calls": body_of(name, text).count("s_swappc"),
            "shared bytes": number(r"\.group_segment_fixed_size: +(\d+)", entry),
        }
        for entry in re.split(r"^  - (?=\.)", text[text.index("amdhsa.kernels:"):], flags=re.M)[1:]
        for name in re.findall(r"\.symbol: +(\w+)\.kd", entry)
    }


def main(target, compiler, bitcode=None):
    is_nvcc = kind_of(compiler) == "nvcc"
    with tempfile.TemporaryDirectory() as folder:
        if bitcode:
            text = assemble_linked("footprint.c", target, compiler, bitcode, Path(folder))
        else:
            text = assemble("footprint.c", target, compiler, HEADERS, Path(folder))
        kernels = nvidia(target, text, Path(folder)) if target.startswith("sm_") else amd(text)
        if is_nvcc:
            check_other_builds(target, Path(folder))
    for name, used in sorted(kernels.items()):
        print(f"{target} {name}:", ", ".join(f"{count} {what}" for what, count in used.items()))

    limits = {name: LIMITS for name in LEAST}
    if target == "sm_90" and not is_nvcc:
        limits["least_watch"] = {**LIMITS, "registers": 36}
    for name in NEARLY_LEAST:
        limits[name] = LIMITS if is_nvcc and target == "sm_90" else {**LIMITS, "registers": 48}
    # With no scratch, NVIDIA's slow wait is on the stack.
    is_amd = target.startswith("gfx")
    limits["least_once"] = {**LIMITS, "stack": 112}
    if is_amd:
        limits["least_once"] = {"registers": 64, "stack": 0, "calls": 0, "shared bytes": 0}
    # A linker may leave a call to a function that several others use, and then needs a stack.
    counted = ["shared bytes"] if bitcode else ["shared bytes", "stack", "calls"]
    for name in OTHERS_ON_AMD if is_amd else []:
        limits[name] = {what: LIMITS[what] for what in counted}
    limits["least_sum"] = {what: LIMITS[what] for what in counted}
    if not bitcode:
        limits["least_sum"]["registers"] = (
            80 if is_amd else 40 if is_nvcc and target == "sm_90" else 56
        )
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
