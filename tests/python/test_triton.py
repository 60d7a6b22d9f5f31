"""The functions for Triton, which compiles them with no GPU."""

import os
import re
import subprocess

import pytest
from conftest import GPU, HERE, expect_success, in_interpreter, needs_gpu, run_python

triton = pytest.importorskip("triton")
tl = pytest.importorskip("triton.language")
kernels = pytest.importorskip("triton_kernels")
wait = kernels.gpusync.triton.wait
REPORTS = ["round 9: 3 of 4 blocks timed out", "block (2,0,0) has not arrived",
           "tag 0; it needs", ">= 3, and last saw 2", "index or rank 3 is out of range"]


def need_bitcode(target):
    if target not in os.environ.get("WHEEL_BITCODE", ""):
        pytest.skip(f"the wheel has no bitcode for {target}")


@needs_gpu
def test_kernels_wait_and_name_their_culprits_on_the_gpu():
    expect_success(run_python(HERE / "triton_kernels.py", GPUSYNC_BACKEND=GPU), *REPORTS)


def test_kernels_wait_and_name_their_culprits_in_the_interpreter():
    need_bitcode("gfx942")
    # The interpreter knows buffer instructions only as a way to the stack.
    variables = {**in_interpreter("gfx942"), "AMDGCN_USE_BUFFER_OPS": "0"}
    expect_success(run_python(HERE / "triton_kernels.py", **variables), *REPORTS)


@pytest.mark.parametrize("kernel, dtype, most", [
    (kernels.rotate, "uint8", 32), (kernels.chain, "uint32", 32), (kernels.meet, "uint16", 48)])
def test_kernel_keeps_to_its_registers_and_makes_no_call(kernel, dtype, most, tmp_path):
    need_bitcode("sm_90")
    compiled = kernels.compile_for(kernel, dtype, "sm_90")
    (tmp_path / "cubin").write_bytes(compiled.asm["cubin"])
    usage = subprocess.check_output([triton.knobs.nvidia.cuobjdump.path, "-res-usage",
                                     tmp_path / "cubin"], text=True)
    assert int(re.search(r"REG:(\d+)", usage)[1]) <= most
    assert not re.search(r"\bcall[ .]", compiled.asm["ptx"])
    # What is inlined only after optimising leaves its invariants in the loop.
    assert "@gpusync_grid_sync_once" not in compiled.asm["llir"]


@triton.jit
def multiplies(view, words, rounds, leaver):
    square = tl.arange(0, 64)[:, None] * 64 + tl.arange(0, 64)[None, :]
    tiles = words.to(tl.pointer_type(tl.float32))
    total, factor = tl.zeros((64, 64), tl.float32), square.to(tl.float32)
    for step in range(rounds):
        wait(view, words + step, "==", 1)
        tile = tl.load(tiles + 4096 * step + square)
        total = tl.dot(tile, factor, total)
    tl.store(tiles + square, total)


@pytest.mark.parametrize("target", ["sm_90", "gfx942"])
def test_pipeliner_loads_nothing_ahead_of_a_wait(target):
    need_bitcode(target)
    code = kernels.compile_for(multiplies, "uint32", target).asm["ttgir"]
    steps = re.findall(r"gpusync_watch_wait|tt\.load|buffer_load|async_copy_global", code)
    assert len(steps) == 2 and steps[0] == "gpusync_watch_wait"


@triton.jit
def waits_for_many(view, words, rounds, leaver):
    wait(view, words + tl.arange(0, 4), "==", 1)


@triton.jit
def waits_for_a_float(view, words, rounds, leaver):
    wait(view, words.to(tl.pointer_type(tl.float32)), "==", 1)


@triton.jit
def waits_oddly(view, words, rounds, leaver):
    wait(view, words, "=", 1)


@pytest.mark.parametrize("kernel, dtype, words", [
    (kernels.rotate, "uint32", "the view of a gpusync.GridBarrier"),
    (kernels.meet, "uint8", "the view of a gpusync.LsaBarrier"),
    (waits_for_many, "uint32", "take scalars"),
    (waits_for_a_float, "uint32", "an integer of 32 or 64 bits"),
    (waits_oddly, "uint32", "not one of ==, !="),
])
def test_wrong_argument_does_not_compile(kernel, dtype, words):
    need_bitcode("sm_90")
    with pytest.raises(triton.CompilationError, match=words):
        kernels.compile_for(kernel, dtype, "sm_90")
