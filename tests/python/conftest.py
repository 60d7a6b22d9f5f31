"""These tests use the installed package, on the CPU unless they start a process for a GPU."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import gpusync

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
COMMANDS = Path(gpusync.library_dir()).parent / "bin"
BRIEF, PATIENT, NOBODY = 0.3, 20, 999
GPU = os.environ.get("GPUSYNC_BACKEND", "cpu")
os.environ.update(GPUSYNC_BACKEND="cpu", GLOO_SOCKET_IFNAME="lo")
needs_gpu = pytest.mark.skipif(GPU == "cpu", reason="it needs GPUSYNC_BACKEND=cuda or hip")


def run_python(*arguments, **variables):
    return subprocess.run([sys.executable, *arguments], env={**os.environ, **variables}, text=True,
                          capture_output=True, timeout=240)


def expect_success(result, *phrases):
    assert result.returncode == 0, result.stdout + result.stderr
    for phrase in phrases:
        assert phrase in result.stdout


def in_interpreter(target):
    """The variables that make a process run on an AMD GPU in the interpreter."""
    if not os.environ.get("HIP_STANDIN"):
        pytest.skip("there is no interpreter")
    return {"LD_PRELOAD": os.environ["HIP_STANDIN"], "GPUSYNC_BACKEND": "hip",
            "STANDIN_TARGET": target}


@pytest.fixture(scope="session")
def image(tmp_path_factory):
    path = tmp_path_factory.mktemp("images") / "kernels"
    subprocess.run([COMMANDS / "gpusync-cc", "-o", path, HERE / "kernels.c"], check=True,
                   env={**os.environ, "NVCC": "", "HIPCC": ""})
    return path


@pytest.fixture
def context():
    with gpusync.default_context() as context:
        yield context


@pytest.fixture
def program(context, image):
    return gpusync.Program(image)
