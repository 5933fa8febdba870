"""The GIL, Ctrl-C and exit. Each filter here would run for minutes if it were not stopped."""

import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import volfilt


@pytest.mark.parametrize(
    "endless",
    [
        lambda a, out: volfilt.bilateral(a, 8, 50, out=out, device="cpu"),
        lambda a, out: volfilt.median(a, 15, out=out, device="cpu"),
    ],
)
def test_another_thread_runs_meanwhile_and_ctrl_c_stops_the_filter(rng, endless):
    array = rng.random((160, 160, 160), np.float32)
    out = np.full_like(array, -1)

    def interrupt_once_it_has_begun():
        while out[0, 0, 0] == -1:
            pass
        os.kill(os.getpid(), signal.SIGINT)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt_once_it_has_begun, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        endless(array, out)
    signal.signal(signal.SIGINT, previous)
    assert out[-1, -1, -1] == -1


def test_an_iteration_passes_on_what_a_signal_handler_raises(volume, device):
    def give_up(*_):
        raise TimeoutError

    previous = signal.signal(signal.SIGALRM, give_up)
    expected = volfilt.diffusion(volume)
    signal.setitimer(signal.ITIMER_REAL, 0.2)
    with pytest.raises(TimeoutError):
        volfilt.diffusion(volume, 1_000_000)
    signal.signal(signal.SIGALRM, previous)
    assert_array_equal(volfilt.diffusion(volume), expected)


def test_calls_from_many_threads(volume, device):
    sigmas = np.linspace(0.5, 4, 16)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda sigma: volfilt.gaussian(volume, sigma), sigmas))
    assert_array_equal(results, [volfilt.gaussian(volume, sigma) for sigma in sigmas])


EXIT_WHILE_FILTERING = """
import collections, functools, itertools, threading, time, numpy, volfilt

class SlowExit:
    def __del__(self, sleep=time.sleep):
        sleep(0.3)

# The thread runs no code of this module's, which would keep `slow` alive.
array = numpy.ones((20, 20, 20))
out = numpy.zeros_like(array)
call = functools.partial(volfilt.bilateral, sigma=2, range_sigma=1, out=out, device="cpu")
calls = map(call, itertools.repeat(array))
threading.Thread(target=collections.deque, args=(calls, 0), daemon=True).start()
while not out.any():
    time.sleep(0.01)
slow = SlowExit()
"""


def test_python_exits_quietly_while_a_daemon_thread_filters():
    ended = subprocess.run([sys.executable, "-c", EXIT_WHILE_FILTERING], capture_output=True)
    assert (ended.returncode, ended.stderr) == (0, b"")
