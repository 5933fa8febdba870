"""Forked workers, and a driver that cannot be used. Each script runs in a process of its own."""

import os
import subprocess
import sys

import pytest

import volfilt

PRELUDE = """
import multiprocessing, os, sys, threading, warnings
import numpy as np
import volfilt

warnings.simplefilter("ignore", DeprecationWarning)
fork = multiprocessing.get_context("fork")
volume = np.random.default_rng(1).random((96, 96, 96), np.float32)

def warnings_of(call):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        return call(), [str(each.message) for each in caught]
"""


def run(script, **environment):
    ended = subprocess.run(
        [sys.executable, "-c", PRELUDE + script],
        env=os.environ | {"VOLFILT_DEVICE": "auto"} | environment,
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert ended.returncode == 0, ended.stderr
    return ended.stdout


def test_200_forked_pools_finish_while_the_parent_filters():
    run("""
small = volume[:40, :40, :40].copy()

def work(_=None):
    blurred = volfilt.convolve(small, small[:3, :3, :3], method="fft", device="cpu")
    return volfilt.gaussian(volume, 1, device="cpu").sum(), blurred.sum()

def keep_working():
    while True:
        work()

expected = work()
threading.Thread(target=keep_working, daemon=True).start()
for _ in range(200):
    with fork.Pool(2) as pool:
        assert pool.map_async(work, range(2)).get(60) == [expected] * 2
""")


def test_a_child_works_on_threads_of_its_own_and_can_fork_and_exit():
    threads = int(volfilt.devices()["cpu"].split()[0])
    printed = run("""
expected = volfilt.median(volume, device="cpu")
for generation in range(2):
    if os.fork():
        sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))
    for cap in (1, None):
        assert np.array_equal(volfilt.median(volume, device="cpu", threads=cap), expected)
        print(len(os.listdir("/proc/self/task")), flush=True)
""")
    alone, shared, *grandchild = map(int, printed.split())
    assert (alone, shared > 1, grandchild) == (1, threads > 1, [alone, shared])


def test_children_exit_cleanly_while_the_parent_filters():
    run("""
import ctypes, signal
small = volume[:48, :48, :48].copy()

def keep_working():
    while True:
        volfilt.median(small, device="cpu", threads=5)

threading.Thread(target=keep_working, daemon=True).start()
for _ in range(100):
    volfilt.median(small, device="cpu")
    if not os.fork():
        signal.alarm(60)
        ctypes.CDLL(None).exit(0)  # Unlike a pool's worker, this runs the libraries' destructors.
    assert os.wait()[1] == 0
os._exit(0)
""")


AUTO_IN_A_CHILD = """
def work(_):
    results, messages = warnings_of(lambda: [volfilt.median(volume, 9) for _ in range(40)])
    assert np.array_equal(results[-1], expected)
    volfilt.release_memory()
    assert list(volfilt.devices()) == ["cpu"]
    return messages

with fork.Pool(1) as pool:
    (message,) = pool.map_async(work, [0]).get(120)[0]
    assert "used the CPU" in message and "spawn" in message, message
"""


def test_auto_takes_the_cpu_in_a_child_of_a_process_that_used_the_gpu(gpu):
    # The third result is pinned, and the child reads it.
    run(
        "for _ in range(3): expected = volfilt.median(volume, 9, device='cuda')"
        + AUTO_IN_A_CHILD
        + """
    try:
        pool.apply(eval, ["__import__('volfilt').mean([1, 2], device='cuda')"])
        sys.exit("it ran")
    except RuntimeError as error:
        assert "forked" in str(error), error
for scale in (2, 3, 4):
    result = volfilt.median(scale * volume, 9, device="cuda")
    assert np.array_equal(result, scale * expected)
    result[...] = 0
"""
    )


def test_also_if_another_library_used_it(gpu, import_peer):
    import_peer("torch")
    run(
        "import torch; torch.ones(1).cuda(); expected = volfilt.median(volume, 9, device='cpu')"
        + AUTO_IN_A_CHILD
    )


def test_a_child_can_start_the_gpu_if_its_parent_has_not(gpu):
    run("""
expected = volfilt.median(volume, device="cpu")

def work(_):
    return np.array_equal(volfilt.median(volume, device="cuda"), expected)

with fork.Pool(2) as pool:
    assert all(pool.map_async(work, range(4)).get(120))
""")


def test_a_driver_that_is_too_old_gets_one_warning(tmp_path):
    try:
        volfilt.mean([1, 2], device="cuda:99")
    except volfilt.DeviceError as error:
        if "no CUDA support" in str(error):
            pytest.skip("this build has no CUDA")
    source = "int cuDriverGetVersion(int* version) { *version = 11040; return 0; }"
    command = ["cc", "-shared", "-fPIC", "-xc", "-", "-o", tmp_path / "libcuda.so.1"]
    subprocess.run(command, input=source, text=True, check=True)
    printed = run(
        "print(*warnings_of(lambda: [volfilt.median(volume, 9, threads=1) for _ in 'abc'])[1], "
        "sep='\\n')",
        LD_LIBRARY_PATH=f"{tmp_path}:{os.environ.get('LD_LIBRARY_PATH', '')}",
    )
    (line,) = printed.splitlines()
    assert line.startswith("used the CPU, because the NVIDIA driver supports CUDA 11.4")
