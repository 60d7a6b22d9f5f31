"""Domains, windows and the barrier across ranks."""

import array
import datetime
import gc
import multiprocessing
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import BRIEF, PATIENT

import gpusync


def among_threads(body, ranks=2):
    """Returns what body(domain) does on each rank."""
    meeting, parts = threading.Barrier(ranks, timeout=PATIENT), [b""] * ranks

    def run(rank):
        def allgather(data):
            parts[rank] = data
            meeting.wait()
            gathered = list(parts)
            meeting.wait()
            return gathered

        with gpusync.Context() as context:
            return body(gpusync.Domain(rank, ranks, allgather, context=context))

    with ThreadPoolExecutor(ranks) as pool:
        return list(pool.map(run, range(ranks)))


def test_barrier_holds_ranks_back_and_names_an_absent_one():
    def body(domain):
        own = array.array("q", [0])
        window = gpusync.Window(domain, own)
        barrier = gpusync.LsaBarrier(domain, 2, name="step", timeout=PATIENT)
        theirs = memoryview(window.memory((domain.rank + 1) % 3)).cast("B").cast("q")
        for step in range(1, 7):
            time.sleep(0.02 * (step % 3 == domain.rank))
            own[0] = step
            for index in range(2):
                barrier.sync(index)
                barrier.check()
                assert index or theirs[0] == step
        missing = None
        if domain.rank != 1:
            barrier.set_timeout(BRIEF)
            barrier.sync()
            with pytest.raises(gpusync.Error) as raised:
                barrier.check()
            missing = raised.value.missing_ranks, raised.value.missing_blocks
        barrier.reset()
        barrier.set_timeout(PATIENT)
        barrier.sync()
        barrier.check()
        return missing

    assert among_threads(body, 3) == [([1], []), None, ([1], [])]


def test_signal_in_a_window_reaches_the_peer():
    def body(domain):
        window = gpusync.Window(domain, 256)
        signals = gpusync.Signals(1, window=window, offset=128, timeout=PATIENT)
        signals.set_on_stream(0, 10 + domain.rank, peer=1 - domain.rank)
        signals.wait_on_stream(0, "!=", 0)
        signals.check()
        return window.memory()[128]

    assert among_threads(body) == [11, 10]


@pytest.mark.parametrize("make, right, wrong, kind", [
    (gpusync.Window, bytearray(64), memoryview(bytearray(128))[::2], ValueError),
    (gpusync.Window, bytearray(64), "text", TypeError),
    (gpusync.Window, 64, -1, ValueError),
    (gpusync.LsaBarrier, 1, "one", TypeError),
])
def test_wrong_argument_on_one_rank_fails_all_and_keeps_them_in_step(make, right, wrong, kind):
    def body(domain):
        with pytest.raises(kind if domain.rank else gpusync.Error,
                           match=None if domain.rank else "rank 1 failed"):
            make(domain, wrong if domain.rank else right)
        return gpusync.Window(domain, 64).size

    assert among_threads(body) == [64, 64]


def test_memory_stays_until_it_is_closed_let_go_and_unmapped(context):
    domain = gpusync.Domain(0, 1, lambda data: [data])
    own = array.array("B", [7] * 64)
    window, alive = gpusync.Window(domain, own), weakref.ref(own)
    lent = window.memory()
    with pytest.raises(ValueError, match="rank is 1, but there are 1"):
        window.memory(1)
    window.close()
    del own, window
    domain.unmap()
    gc.collect()
    assert alive() is not None and lent[63] == 7
    del lent
    domain.unmap()
    gc.collect()
    assert alive() is None


def test_unmap_after_each_domain_leaves_nothing_behind():
    with gpusync.Context(max_objects=2) as context:
        for _ in range(5):
            with gpusync.Domain(0, 1, lambda data: [data], context=context) as domain:
                gpusync.LsaBarrier(domain).sync()
            domain.unmap()
            assert context._made == [context]
            domain.unmap()


def test_window_that_a_peer_still_has_open_is_not_freed():
    def body(domain):
        window = gpusync.Window(domain, 1 << 20)
        theirs = None
        if domain.rank == 0:
            window.memory()[5] = 9
            window.close()
        else:
            theirs = window.memory(0)
        with pytest.raises(gpusync.Error, match="different windows"):
            domain.unmap()
        gpusync.Watch(context=domain.context).close()
        gpusync.Window(domain, 64)
        return theirs and theirs[5]

    assert among_threads(body) == [None, 9]


def all_reduce(rank, store):
    import torch
    import torch.distributed as dist

    dist.init_process_group("gloo", f"file://{store}", datetime.timedelta(seconds=60),
                            world_size=2, rank=rank)
    with gpusync.Domain.from_process_group() as domain:
        window, barrier = gpusync.Window(domain, 400), gpusync.LsaBarrier(domain, timeout=PATIENT)
        own, theirs = window.tensor(torch.float32), window.tensor(torch.float32, 1 - rank)
        time.sleep(0.1 * rank)
        own += 1 + rank
        barrier.sync()
        barrier.check()
        assert (own + theirs).tolist() == [3] * 100
        if rank == 0:
            barrier.set_timeout(BRIEF)
            barrier.sync()
            with pytest.raises(gpusync.Error, match="rank 1 has not arrived") as raised:
                barrier.check()
            assert raised.value.missing_ranks == [1]
        dist.barrier()
    assert theirs[0] == 2 - rank


def test_processes_of_torch_distributed_add_their_tensors(tmp_path):
    pytest.importorskip("torch")
    with multiprocessing.get_context("spawn").Pool(2) as pool:
        pool.starmap_async(all_reduce, [(rank, tmp_path / "store") for rank in (0, 1)]).get(120)
