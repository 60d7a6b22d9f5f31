"""Compiles a file of this folder to a target's assembly."""

import subprocess
from pathlib import Path

HERE = Path(__file__).resolve().parent
HEADERS = HERE.parent.parent / "include"


def assemble(source, target, compiler, headers, work):
    name = Path(compiler[-1]).name
    if name == "nvcc":
        flags = ["-x", "cu", "-ptx", f"-arch={target}"]
    elif name == "hipcc":
        flags = ["-x", "hip", "-S", "--cuda-device-only", f"--offload-arch={target}", "-w"]
    else:
        flags = ["-S", "-nogpulib", "-ffreestanding", "-fconvergent-functions"]
        if target.startswith("sm_"):
            flags += ["--target=nvptx64-nvidia-cuda", f"-march={target}", "--cuda-feature=+ptx80"]
        else:
            flags += ["--target=amdgcn-amd-amdhsa", f"-mcpu={target}"]
    output = work / "kernels.s"
    command = [*compiler, "-O2", *flags, f"-I{headers}", HERE / source, "-o", output]
    subprocess.run(command, check=True)
    return output.read_text()
