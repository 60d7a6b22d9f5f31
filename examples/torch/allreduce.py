#!/usr/bin/env python3
"""An all-reduce between two torch.distributed processes, replayed from a graph, with no kernel of
its own. Then one rank stays away, and is named. The ranks share a GPU if there is only one."""

import datetime
import os
import sys
import tempfile

import torch
import torch.distributed as dist

import gpusync

RANKS, COUNT, REPLAYS = 2, 1 << 16, 50


def run(rank: int, domain: gpusync.Domain) -> None:
    own = torch.zeros(COUNT, device="cuda")
    total = torch.zeros_like(own)
    window = gpusync.Window(domain, own)
    parts = [window.tensor(own.dtype, peer) for peer in range(RANKS)]
    barrier = gpusync.LsaBarrier(domain, name="all-reduce", timeout=20)

    # The first launch of a kernel loads it, which must not happen behind a barrier that waits.
    torch.add(own, own, out=total)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        barrier.sync()  # every part is written
        torch.add(parts[0], parts[1], out=total)
        barrier.sync()  # and has been read

    for replay in range(REPLAYS):
        own.fill_(replay + 1000 * rank)
        graph.replay()
        barrier.check()
        torch.testing.assert_close(total, torch.full_like(total, 2 * replay + 1000))
    print(f"Rank {rank}: {REPLAYS} replays gave the right sums")

    if rank == 0:
        barrier.set_timeout(1)
        graph.replay()
        try:
            barrier.check()
            sys.exit("The absent rank went unnoticed")
        except gpusync.Error as error:
            print(error)
            if error.missing_ranks != [1]:
                raise
    dist.barrier()  # nobody's memory goes while the other's kernels may read it


def main(rank: int, folder: str) -> None:
    torch.cuda.set_device(rank % torch.cuda.device_count())
    dist.init_process_group("gloo", f"file://{folder}/store", datetime.timedelta(seconds=60),
                            world_size=RANKS, rank=rank)
    with gpusync.Domain.from_process_group() as domain:
        run(rank, domain)
    dist.destroy_process_group()


if __name__ == "__main__":
    os.environ.update(GLOO_SOCKET_IFNAME="lo", PYTORCH_CUDA_ALLOC_CONF="expandable_segments:True")
    with tempfile.TemporaryDirectory() as meeting_place:
        torch.multiprocessing.spawn(main, (meeting_place,), RANKS)
