"""The objects of one device: their reports, and wrong arguments."""

import array
import copy
import ctypes
import math
import pickle
import time

import pytest
from conftest import BRIEF, NOBODY, PATIENT

import gpusync


def failure_of(call):
    with pytest.raises(gpusync.Error) as raised:
        call()
    return raised.value


def test_hang_raises_with_its_blocks_until_a_reset(program):
    barrier = gpusync.GridBarrier(6, name="halo", timeout=BRIEF)
    other = gpusync.GridBarrier(6, name="halo", timeout=BRIEF)
    program.launch("meet", 6, 4, other.view, 1)
    program.launch("meet", (3, 2), 4, barrier.view, 4)
    error = failure_of(barrier.check)
    assert (error.status, error.missing_blocks, error.missing_ranks) == ("timeout", [4], [])
    assert "block (1,1,0) has not arrived" in str(error) and str(error) in error.report
    assert [finding["object"] for finding in error.findings] == ["halo"]
    assert pickle.loads(pickle.dumps(error)).missing_blocks == [4]
    assert failure_of(barrier.check).missing_blocks == [4]
    assert failure_of(other.check).missing_blocks == [1]

    barrier.reset()
    barrier.set_timeout(PATIENT)
    program.launch("meet", 6, 4, barrier.view, NOBODY)
    barrier.check()
    assert failure_of(barrier.context.check).missing_blocks == [1]


def test_grid_larger_than_the_barrier_is_refused(program):
    barrier = gpusync.GridBarrier(4)
    program.launch("meet", 9, 4, barrier.view, NOBODY)
    assert "9 blocks opened it, but it was made for 4" in str(failure_of(barrier.check))


def test_live_hang_is_reported_and_aborted(program, context):
    barrier = gpusync.GridBarrier(3, timeout=PATIENT)
    program.launch("meet", 3, 4, barrier.view, 2)
    for _ in range(2000):
        if "block (2,0,0) has not arrived" in context.report():
            break
        time.sleep(0.005)
    barrier.check(wait=False)
    barrier.abort()
    error = failure_of(barrier.check)
    assert (error.status, error.missing_blocks) == ("aborted", [2])


def test_watch_names_the_word(program):
    words = array.array("I", [0, 0, 5, 0])
    watch = gpusync.Watch(timeout=BRIEF)
    watch.name_memory(words, "deps")
    program.launch("need_third_word", 1, 1, watch.view, words)
    assert "it needs deps[2] >= 7, and last saw 5" in str(failure_of(watch.check))


def test_locks_and_notifiers_name_their_culprits(program):
    locks, notifier = gpusync.Locks(1, timeout=BRIEF), gpusync.Notifier(3, timeout=BRIEF)
    program.launch("keep_mutex", 2, 1, locks.view)
    program.launch("notify", 3, 4, notifier.view)
    assert failure_of(locks.check).missing_blocks == [0]
    assert failure_of(notifier.check).missing_blocks == [1]


def test_launch_lays_its_members_out_as_c_does(program):
    gate, total = gpusync.Signals(1, host=True), array.array("d", [0])
    program.launch("add_after_gate", 1, 1, ctypes.c_uint32(100), gate.view, 0.5, -7, total)
    gate.set(0, 1)
    gate.check()
    assert total[0] == 93.5


def test_signals_pass_between_the_host_and_the_stream(context):
    signals = gpusync.Signals(2, host=True, timeout=PATIENT)
    signals.wait_on_stream(0, ">=", 3)
    signals.set_on_stream(1, 2**64 - 1)
    time.sleep(0.1)
    assert signals.load(1) == 0
    signals.set(0, 4)
    assert signals.wait(1, "!=", 0, timeout=math.inf) == 2**64 - 1
    error = failure_of(lambda: signals.wait(0, "==", 9, timeout=0))
    assert error.status == "timeout" and "signal 0 == 9, and last saw 4" in error.report


@pytest.mark.parametrize("call, kind, words", [
    (lambda _: gpusync.GridBarrier("4"), TypeError, "max_blocks must be an integer, not str"),
    (lambda _: gpusync.GridBarrier(4.0), TypeError, "must be an integer"),
    (lambda _: gpusync.GridBarrier(2**32 + 4), ValueError, "max_blocks is out of range"),
    (lambda _: gpusync.GridBarrier(-1), ValueError, "out of range"),
    (lambda _: gpusync.GridBarrier(0), gpusync.Error, "max_blocks is 0"),
    (lambda _: gpusync.GridBarrier(4, name=5), TypeError, "name must be a string"),
    (lambda _: gpusync.GridBarrier(4, timeout="1s"), TypeError, "number of seconds"),
    (lambda _: gpusync.GridBarrier(4, timeout=-1), ValueError, "cannot be -1 seconds"),
    (lambda _: gpusync.GridBarrier(4, timeout=math.nan), ValueError, "cannot be nan"),
    (lambda p: gpusync.GridBarrier(4, context=p), TypeError, "must be a Context, not Program"),
    (lambda _: copy.deepcopy(gpusync.Watch()), TypeError, "cannot be copied"),
    (lambda _: gpusync.Locks(1).view.dtype, TypeError, "Triton has no functions for a Locks"),
    (lambda _: gpusync.Context("tpu"), ValueError, "not one of auto, cpu"),
    (lambda _: gpusync.Context("cpu", 3), gpusync.Error, "device 3"),
    (lambda _: gpusync.Signals(1).set(0, 1), gpusync.Error, "GPUSYNC_FLAG_HOST"),
    (lambda _: gpusync.Signals(1, host=True).load(1), gpusync.Error, "out of range"),
    (lambda _: gpusync.Signals(1, host=True).wait(0, "=", 1), ValueError, "not one of ==, !="),
    (lambda p: gpusync.Signals(1, window=p), TypeError, "must be a Window"),
    (lambda _: gpusync.Watch().name_memory([1], "a"), TypeError, "an array is needed, not list"),
    (lambda _: gpusync.Watch().name_memory(b"abcd", "a"), TypeError, "not writable"),
    (lambda _: gpusync.Watch().name_memory(memoryview(bytearray(8))[::2], "a"), ValueError,
     "not contiguous"),
    (lambda _: gpusync.Program("absent"), gpusync.Error, "absent"),
    (lambda _: gpusync.Program(5), TypeError, "expected str"),
    (lambda p: p.launch("absent", 1, 1), gpusync.Error, "absent"),
    (lambda p: p.launch(None, 1, 1), gpusync.Error, "name"),
    (lambda p: p.launch("meet", (1, 1, 1, 1), 1), ValueError, "grid has 4 axes"),
    (lambda p: p.launch("meet", 1, 1, 5), gpusync.Error, "takes 56 bytes, but was given 8"),
    (lambda p: p.launch("meet", 1, 1, gpusync.GridBarrier(1), 5), TypeError, "not GridBarrier"),
    (lambda p: gpusync.Window(p, 64), TypeError, "must be a Domain"),
    (lambda _: gpusync.Domain(0, 1, None), TypeError, "must be a function"),
    (lambda _: gpusync.Domain(0, 2, lambda data: [data]), ValueError, "must return 2 times"),
    (lambda _: gpusync.Domain(0, 2, lambda data: 1 / 0), ZeroDivisionError, "division"),
])
def test_wrong_argument_raises(program, call, kind, words):
    with pytest.raises(kind, match=words):
        call(program)


def test_tensor_must_be_contiguous_and_on_the_device(context):
    torch = pytest.importorskip("torch")
    watch = gpusync.Watch()
    watch.name_memory(torch.zeros(4, 4), "fine")
    with pytest.raises(ValueError, match="not contiguous"):
        watch.name_memory(torch.zeros(4, 4).t(), "a")
    with pytest.raises(ValueError, match="is on meta, but the context is on cpu"):
        watch.name_memory(torch.zeros(4, device="meta"), "a")
