"""Compiles a file of this folder to a target's assembly."""

import os
import subprocess
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
HEADERS = ROOT / "include"


def kind_of(compiler):
    name = Path(compiler).name
    return name if name in ("nvcc", "hipcc") else "clang"


def command_for(target, compiler):
    """The command with which users build a kernel."""
    kind = kind_of(compiler)
    query = [ROOT / "tools/gpusync-cc", "--print", kind, "--target", target]
    env = {**os.environ, kind.upper(): compiler}
    return subprocess.check_output(query, env=env, text=True).splitlines()


def assemble(source, target, compiler, headers, work, *flags):
    command = command_for(target, compiler)
    if kind_of(compiler) == "nvcc":
        command[command.index("-fatbin")] = "-ptx"
    else:
        # hipcc passes its linker flags all the same.
        command += ["-S", "-Wno-unused-command-line-argument"]
    output = work / "kernels.s"
    subprocess.run([*command, *flags, f"-I{headers}", HERE / source, "-o", output], check=True)
    return output.read_text()


def assemble_linked(source, target, compiler, library, work):
    """The assembly of AMD kernels that are linked with a bitcode library."""
    env = {**os.environ, "CLANG": compiler, "GPUSYNC_INCLUDEDIR": HEADERS,
           "GPUSYNC_BITCODEDIR": Path(library).parent}
    subprocess.run([ROOT / "tools/gpusync-cc", "--bitcode", "--target", target,
                    "-o", work / "linked", HERE / source, "-S", "-DWITH_BITCODE"],
                   env=env, check=True)
    return (work / "linked.hip").read_text()
