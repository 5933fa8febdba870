"""Zarr to Zarr on two worker processes, with more voxels than both may hold."""

import os
import signal
import tempfile
import time
from pathlib import Path

import dask.array as da
import distributed
import numpy as np
import pytest
import zarr

import volfilt
from volfilt import steps

WORKER_BYTES = 400 << 20
PATIENCE_SECONDS = 600  # A worker that is out of memory pauses for good.
SHAPE = (3584, 256, 256)
CHUNKS = (32, 256, 128)
CHAIN = [steps.Dilate(1), steps.Gaussian(1, boundary="mirror")]


def create(path):
    return zarr.create_array(path, shape=SHAPE, chunks=CHUNKS, dtype="f4", compressors=None)


@pytest.fixture
def folder():
    """Unlike `tmp_path`, it does not keep its gigabytes."""
    with tempfile.TemporaryDirectory() as path:
        yield Path(path)


@pytest.fixture
def client(folder):
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            memory_limit=WORKER_BYTES,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            local_directory=folder,
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


def test_a_volume_larger_than_the_workers_survives_the_loss_of_one(folder, client, rng):
    voxels = rng.random(SHAPE, np.float32)
    assert voxels.nbytes > 2 * WORKER_BYTES
    source, target = create(folder / "input"), create(folder / "result")
    source[...] = voxels
    lazy = volfilt.run(da.from_zarr(source), CHAIN, device="cpu", threads=1)
    victim, survivor = client.run(os.getpid).values()

    writing = client.compute(da.store(lazy, target, lock=False, compute=False))
    give_up = time.monotonic() + PATIENCE_SECONDS
    while target.nchunks_initialized < target.nchunks // 3:
        assert not writing.done() and time.monotonic() < give_up
        time.sleep(0.1)
    os.kill(victim, signal.SIGKILL)
    writing.result(PATIENCE_SECONDS)

    # The survivor would have been restarted had it passed its limit.
    workers = set(client.run(os.getpid).values())
    assert survivor in workers
    assert victim not in workers
    expected = volfilt.run(voxels, CHAIN, device="cpu")
    for z in range(0, SHAPE[0], CHUNKS[0]):
        assert np.array_equal(target[z : z + CHUNKS[0]], expected[z : z + CHUNKS[0]])
