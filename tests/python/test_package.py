"""What is installed, and that the package's idea of C is the headers'."""

import ctypes
import importlib.metadata
import os
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import GPU, ROOT, expect_success, in_interpreter, needs_gpu, run_python

import gpusync
from gpusync import _c


def compile_c(folder, source, *flags):
    (folder / "main.c").write_text("#include <gpusync/gpusync.h>\n" + source)
    subprocess.run(["cc", f"-I{gpusync.include_dir()}", "main.c", *flags], cwd=folder, check=True)


def test_package_is_installed_and_needs_nothing_else():
    assert ROOT / "python" not in Path(gpusync.__file__).parents
    assert importlib.metadata.version("gpusync") == gpusync.__version__
    assert not importlib.metadata.requires("gpusync")
    loaded = "import sys, gpusync; print({'numpy', 'torch', 'triton', 'cupy'} & set(sys.modules))"
    expect_success(run_python("-c", loaded), "set()")


def test_structs_and_numbers_are_those_of_the_headers(tmp_path):
    facts = {}
    for name, struct in {"device_info": _c.DeviceInfo, "context_options": _c.ContextOptions,
                         "options": _c.Options, "domain_options": _c.DomainOptions,
                         "launch_options": _c.LaunchOptions}.items():
        facts[f"sizeof(gpusync_{name})"] = ctypes.sizeof(struct)
        for member, kind in struct._fields_:
            facts[f"offsetof(gpusync_{name}, {member})"] = getattr(struct, member).offset
            facts[f"sizeof ((gpusync_{name} *)0)->{member}"] = ctypes.sizeof(kind)
    for name, (size, control) in _c.VIEWS.items():
        facts[f"sizeof(gpusync_{name}_view)"] = size
        if control is not None:
            member = "grid.control" if name == "notifier" else "control"
            facts[f"offsetof(gpusync_{name}_view, {member})"] = control
    facts["offsetof(gpusync_grid_view, state)"] = facts["offsetof(gpusync_window_view, bases)"] = 0
    facts.update({f"GPUSYNC_{name}": value for name, value in vars(_c).items()
                  if name.isupper() and isinstance(value, int)})
    facts["GPUSYNC_SCOPE_SYSTEM"] = _c.SCOPE_AGENT + 1
    facts.update({f"GPUSYNC_BACKEND_{name.upper()}": n for n, name in enumerate(_c.BACKENDS)})
    names = {"==": "EQ", "!=": "NE", "<": "LT", "<=": "LE", ">": "GT", ">=": "GE"}
    facts.update({f"GPUSYNC_{names.get(sign, sign.upper())}": n
                  for n, sign in enumerate(_c.COMPARISONS)})
    compile_c(tmp_path, "".join(f'_Static_assert({fact} == {value}U, "");\n'
                                for fact, value in facts.items()), "-c")


def test_extension_links_the_library_that_is_loaded_and_takes_a_view(tmp_path, context):
    compile_c(tmp_path, """uint32_t blocks(const gpusync_grid_view *v) { return v->max_blocks; }
                           const void *library(void) { return gpusync_version; }""",
              "-shared", "-fPIC", f"-L{gpusync.library_dir()}", "-lgpusync", "-o", "extension.so")
    extension = ctypes.CDLL(str(tmp_path / "extension.so"))
    extension.library.restype = ctypes.c_void_p
    assert extension.library() == ctypes.cast(_c.library.gpusync_version, ctypes.c_void_p).value
    assert extension.blocks(bytes(gpusync.GridBarrier(37).view)) == 37


def test_bitcode_is_the_nearest_that_serves():
    if "sm_90" not in os.environ.get("WHEEL_BITCODE", ""):
        pytest.skip("the wheel has no bitcode for sm_90")
    path = Path(gpusync.bitcode_path("sm_120"))
    assert path.name == "libgpusync_device.sm_90.bc" and path.read_bytes().startswith(b"BC")


def test_missing_bitcode_is_explained():
    with pytest.raises(gpusync.Error, match="none that serves it"):
        gpusync.bitcode_path("gfx600")


def test_self_check_passes_and_its_trace_is_read_by_the_command(tmp_path):
    expect_success(run_python("-m", "gpusync", GPUSYNC_TRACE=str(tmp_path)), "cpu 0: CPU",
                   "block (5,0,0) has not arrived")
    trace = subprocess.check_output([Path(sys.executable).parent / "gpusync-trace", tmp_path])
    assert b"block (5,0,0) has not arrived" in trace


def test_self_check_fails_where_the_barrier_cannot_work():
    result = run_python("-m", "gpusync", GPUSYNC_CPU_BLOCKS="2")
    assert result.returncode == 1 and "only 2 fit" in result.stderr


def test_self_check_passes_in_the_interpreter():
    expect_success(run_python("-m", "gpusync", **in_interpreter("gfx90a")), "hip 0:", "(5,0,0)")


@needs_gpu
@pytest.mark.parametrize("arguments, needs, culprit", [
    (["-m", "gpusync"], "gpusync", "block (5,0,0)"),
    ([ROOT / "examples/triton/normalise.py"], "triton", "block (17,0,0)"),
    ([ROOT / "examples/cupy/rotate.py"], "cupy", "block (17,0,0)"),
    ([ROOT / "examples/torch/allreduce.py"], "torch", "rank 1 has not arrived"),
])
def test_example_names_its_culprit_on_the_gpu(arguments, needs, culprit):
    pytest.importorskip(needs)
    expect_success(run_python(*arguments, GPUSYNC_BACKEND=GPU), culprit)
