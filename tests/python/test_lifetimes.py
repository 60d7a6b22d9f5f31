"""Nothing is freed or zeroed while it is in use, and no wait outlasts Ctrl-C."""

import array
import ctypes
import gc
import os
import signal
import sys
import threading
import time
import weakref
from types import SimpleNamespace

import pytest
from conftest import BRIEF, NOBODY, PATIENT, expect_success, in_interpreter, run_python

import gpusync
from gpusync import _frameworks


@pytest.fixture
def calls(monkeypatch):
    """The names of the C calls that free or zero, as they are made."""
    made = []
    for name in "grid_destroy", "signal_destroy", "context_trim", "signal_reset", "context_destroy":
        real = getattr(gpusync._c.library, f"gpusync_{name}")
        monkeypatch.setattr(gpusync._c.library, f"gpusync_{name}",
                            lambda *args, name=name, real=real: made.append(name) or real(*args))
    return made


def start_gated(program):
    """A kernel that runs until the gate, which it returns, is set."""
    gate, total = gpusync.Signals(1, host=True, timeout=PATIENT), array.array("d", [0])
    program.launch("add_after_gate", 1, 1, ctypes.c_uint32(1), gate.view, 0.0, 0, total)
    return gate, total


def test_collector_frees_nothing_under_a_kernel(program, calls):
    gate, total = start_gated(program)
    alive = [weakref.ref(total), weakref.ref(gpusync.GridBarrier(2))]
    del total
    gc.collect()
    assert all(reference() is not None for reference in alive) and not calls
    gate.set(0, 1)
    gate.check()
    assert alive[0]() is None


@pytest.mark.parametrize("method, call", [("close", "signal_destroy"), ("reset", "signal_reset")])
def test_close_and_reset_wait_for_kernels_and_release_the_gil(program, calls, method, call):
    gate, _ = start_gated(program)
    other, meanwhile = gpusync.Signals(1), []
    threading.Timer(0.3, lambda: (meanwhile.append(list(calls)), gate.set(0, 1))).start()
    getattr(other, method)()
    assert meanwhile == [[]] and calls[0] == call


def test_captured_object_outlives_its_close_and_its_context(image, calls, monkeypatch):
    with gpusync.Context() as context:
        captured, plain = (gpusync.GridBarrier(2, context=context) for _ in range(2))
        view = captured.view
        with monkeypatch.context() as capture:
            capture.setattr(_frameworks, "current_stream", lambda _: (0, True))
            view.data_ptr()
            with pytest.raises(RuntimeError, match="being captured"):
                captured.check()
            plain.close()
            assert not calls
    assert calls == ["grid_destroy", "context_trim"]


def test_closing_in_a_loop_leaves_nothing_behind(calls):
    with gpusync.Context(max_objects=2) as context:
        for _ in range(50):
            gpusync.GridBarrier(2, context=context).close()
    assert calls == ["grid_destroy", "context_trim"] * 50 + ["context_destroy"]


def test_close_raises_a_failure_that_no_check_has(program):
    with pytest.raises(gpusync.Error, match=r"block \(1,0,0\)"):
        with gpusync.GridBarrier(2, timeout=BRIEF) as barrier:
            program.launch("meet", 2, 4, barrier.view, 1)
    barrier.close()


def test_wrong_argument_does_not_count_as_a_failure_seen(context):
    signals = gpusync.Signals(1, host=True, timeout=BRIEF)
    with pytest.raises(gpusync.Error, match="out of range"):
        signals.wait(5, "==", 1)
    signals.wait_on_stream(0, "==", 1)
    with pytest.raises(gpusync.Error, match="timed out"):
        signals.close()


def test_close_during_a_capture_raises_it_too(program, monkeypatch):
    barrier = gpusync.GridBarrier(2, timeout=BRIEF)
    program.launch("meet", 2, 4, barrier.view, 1)
    gpusync.Watch().check()
    with monkeypatch.context() as capture, pytest.raises(gpusync.Error, match="timed out"):
        capture.setattr(_frameworks, "current_stream", lambda _: (0, True))
        barrier.close()


def test_view_of_another_context_is_refused(program):
    with gpusync.Context() as other, pytest.raises(ValueError, match="another context"):
        program.launch("meet", 2, 4, gpusync.GridBarrier(2, context=other).view, NOBODY)


def test_exception_leaves_a_hang_at_once(program, context):
    start = time.monotonic()
    with pytest.raises(KeyError):
        with gpusync.GridBarrier(2, timeout=PATIENT) as barrier:
            program.launch("meet", 2, 4, barrier.view, 1)
            raise KeyError
    context.check()
    assert time.monotonic() - start < PATIENT / 2


def test_use_after_close_raises(program, context):
    barrier, signals = gpusync.GridBarrier(2), gpusync.Signals(1, host=True)
    view = barrier.view
    barrier.close()
    with pytest.raises(ValueError, match="the GridBarrier is closed"):
        program.launch("meet", 2, 4, view, NOBODY)
    context.close()
    for use in [view.data_ptr, lambda: bytes(view), lambda: barrier.view, barrier.check,
                barrier.reset, barrier.abort, lambda: barrier.set_timeout(1), barrier.__enter__,
                lambda: signals.load(0), lambda: signals.wait(0, "==", 1), context.report,
                context.check, lambda: gpusync.Watch(context=context),
                lambda: program.launch("meet", 1, 1)]:
        with pytest.raises(ValueError, match="is closed"):
            use()
    with gpusync.default_context() as fresh:
        assert fresh is not context


def test_close_ends_another_threads_wait(context):
    signals, errors = gpusync.Signals(1, host=True, timeout=PATIENT), []

    def wait():
        with pytest.raises(gpusync.Error) as raised:
            signals.wait(0, "==", 1)
        errors.append(raised.value.status)

    waiter = threading.Thread(target=wait)
    waiter.start()
    while "signal 0" not in context.report():
        time.sleep(0.005)
    signals.close()
    waiter.join()
    assert errors == ["aborted"]


@pytest.mark.parametrize("wait", [lambda gate: gate.wait(0, "==", 1), gpusync.Signals.check,
                                  lambda gate: gate.context.check(), gpusync.Signals.reset])
def test_ctrl_c_ends_a_wait_and_aborts(program, wait):
    gate, total = start_gated(program)
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        wait(gate)
    with pytest.raises(gpusync.Error) as raised:
        gate.check()
    assert raised.value.status == "aborted" and total[0] == 0


def test_exit_ends_waiting_kernels_and_tells_of_an_unseen_failure(image):
    result = run_python("-c", f"""if True:
        import gpusync
        program, failed = gpusync.Program({str(image)!r}), gpusync.GridBarrier(2, timeout=0.1)
        program.launch("meet", 2, 4, failed.view, 1)
        gpusync.Watch().check()
        program.launch("meet", 2, 4, gpusync.GridBarrier(2, timeout=1000).view, 0)""")
    expect_success(result)
    assert result.stderr.count("RuntimeWarning: no check() saw this failure") == 2
    assert "block (1,0,0) has not" in result.stderr and "aborted" in result.stderr


def test_forked_child_is_refused_and_gets_a_context_of_its_own():
    expect_success(run_python("-W", "ignore", "-c", """if True:
        import os, gpusync
        inherited = gpusync.Watch()
        if os.fork():
            raise SystemExit(os.wait()[1])
        gpusync.Watch().check()
        try:
            inherited.check()
        except gpusync.Error as error:
            print(error)"""), "forked")


def test_device_and_stream_are_those_of_the_framework(monkeypatch):
    gpu = gpusync.Device("cuda", 1, "", 0, 32)
    stream = SimpleNamespace(ptr=77, is_capturing=lambda: True)
    runtime = SimpleNamespace(getDevice=lambda: 1, is_hip=False)
    cuda = SimpleNamespace(runtime=runtime, get_current_stream={1: stream}.get)
    monkeypatch.setitem(sys.modules, "cupy", SimpleNamespace(cuda=cuda))
    assert (_frameworks.current_gpu(), _frameworks.current_stream(gpu)) == (1, (77, True))


def test_default_context_follows_the_current_gpu_in_the_interpreter():
    expect_success(run_python("-c", """if True:
        import sys, types, gpusync
        runtime = types.SimpleNamespace()
        sys.modules["cupy"] = types.SimpleNamespace(cuda=types.SimpleNamespace(runtime=runtime))
        contexts = []
        for current in 1, 0, 1:
            runtime.getDevice = lambda: current
            contexts.append(gpusync.default_context())
        print([context.device.index for context in contexts], contexts[0] is contexts[2])
        """, **in_interpreter("gfx90a"), STANDIN_DEVICES="2"), "[1, 0, 1] True")
