"""Runs each Triton function, on a GPU or in the AMD interpreter, and prints the hangs' reports."""

import ctypes
import os
import tempfile
from pathlib import Path

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget

import gpusync
import gpusync.triton
from gpusync.triton import grid_sync, lsa_sync

PROGRAMS, ROUNDS, NOBODY, WARPS = 4, 6, 99, 2


@triton.jit
def rotate(view, words, rounds, leaver):
    """Each round, a program takes its neighbour's words and adds 1. The last is late."""
    program = tl.program_id(0)
    lanes = tl.arange(0, 128)
    for done in range(tl.where(program == leaver, 2, rounds)):
        for _ in range(tl.where(program == 3, 200, 0)):
            tl.atomic_add(words + 1024, 0)
        theirs = tl.load(words + done % 2 * 512 + (program + 1) % 4 * 128 + 127 - lanes)
        tl.store(words + (1 - done % 2) * 512 + program * 128 + lanes, theirs + 1)
        grid_sync(view)


@triton.jit
def chain(view, words, rounds, leaver):
    """Each program waits for the one after it, and passes on its words plus 1."""
    program = tl.program_id(0)
    lanes = tl.arange(0, 128)
    if program != leaver:
        if gpusync.triton.wait(view, words + 1024, ">=", 3 - program, tag=program):
            own = words + program * 128
            tl.store(own + lanes, tl.load(own + 255 - lanes) + 1)
            tl.debug_barrier()
            tl.atomic_add(words + 1024, 1, sem="release")


@triton.jit
def meet(view, words, rounds, leaver):
    for _ in range(rounds):
        if lsa_sync(view, tl.program_id(0)):
            tl.atomic_add(words, 1)


def compile_for(kernel, dtype, target):
    gpu = (GPUTarget("cuda", int(target[3:]), 32) if target.startswith("sm_")
           else GPUTarget("hip", target, 64))
    types = {"view": f"*u{dtype[4:]}", "words": "*i32", "rounds": "i32", "leaver": "i32"}
    source = triton.compiler.ASTSource(kernel, types, attrs={(1,): [["tt.divisibility", 16]]})
    libraries = {"gpusync": gpusync.bitcode_path(target)}
    return triton.compile(source, gpu, {"num_warps": WARPS, "extern_libs": libraries})


def run_on_gpu(kernel, owner, leaver):
    import torch
    words = torch.zeros(1025, dtype=torch.int32, device="cuda")
    kernel[(PROGRAMS,)](owner.view, words, ROUNDS, leaver, num_warps=WARPS,
                        extern_libs=gpusync.triton.extern_libs())
    owner.check()
    return words.tolist()


def run_in_interpreter(kernel, owner, leaver):
    compiled = compile_for(kernel, owner.view.dtype, os.environ["STANDIN_TARGET"])
    words = (ctypes.c_int32 * 1025)()
    on_device = ctypes.c_void_p(gpusync.Window(ALONE, ctypes.sizeof(words))._base(0))
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "kernel.hip").write_bytes(compiled.asm["hsaco"])
        program = gpusync.Program(Path(folder, "kernel"))
    unused_scratches = 0, 0
    program.launch(compiled.name, PROGRAMS, 64 * WARPS, owner.view.data_ptr(), on_device,
                   ctypes.c_int32(ROUNDS), ctypes.c_int32(leaver), *unused_scratches,
                   shared_bytes=compiled.metadata.shared)
    owner.check()
    owner.context._call("memory_copy", words, on_device, ctypes.c_size_t(ctypes.sizeof(words)))
    return list(words)


if __name__ == "__main__":
    run = run_in_interpreter if "STANDIN_TARGET" in os.environ else run_on_gpu
    ALONE = gpusync.Domain(0, 1, lambda data: [data])
    barrier, watch = gpusync.GridBarrier(PROGRAMS, timeout=20), gpusync.Watch(timeout=20)
    assert run(rotate, barrier, NOBODY)[:512] == [ROUNDS] * 512
    assert run(chain, watch, NOBODY)[:512] == [n for n in (4, 3, 2, 1) for _ in range(128)]
    assert run(meet, gpusync.LsaBarrier(ALONE, PROGRAMS), NOBODY)[0] == PROGRAMS * ROUNDS
    barrier.set_timeout(1)
    watch.set_timeout(1)
    for hang in (rotate, barrier, 2), (chain, watch, 1), (meet, gpusync.LsaBarrier(ALONE, 3), 0):
        try:
            run(*hang)
        except gpusync.Error as error:
            print(error)
