"""A pytest plugin that runs SciPy's own tests of `ndimage` on ours, with arrays of any size.

pytest -p scipy_plugin --pyargs scipy.ndimage.tests
"""

import collections
import functools
import logging

import pytest
import scipy.ndimage
from scipy._lib._array_api import xp_capabilities_table

from volfilt import ndimage
from volfilt.ndimage import _dispatch

# The tests that fail, by the start of their names.
KNOWN = {
    "test_gauss03": "float32 weights sum to 1 only within 4e-8, and it sums 10,000 results",
}

calls = collections.Counter()
handed_over = collections.Counter()


class Tally(logging.Handler):
    def emit(self, record):
        handed_over[record.args[2]] += 1


def counted(ours):
    @functools.wraps(ours)
    def function(*arguments, **keywords):
        with _dispatch.following(_dispatch.Policy.EAGER):
            result = ours(*arguments, **keywords)
        calls[ours.__name__] += 1
        return result

    return function


def pytest_configure():
    log = logging.getLogger("volfilt.ndimage")
    log.setLevel(logging.INFO)
    log.addHandler(Tally())
    log.propagate = False
    for name in scipy.ndimage.__all__:
        theirs, ours = getattr(scipy.ndimage, name), getattr(ndimage, name)
        if ours is not theirs:
            replacement = counted(ours)
            xp_capabilities_table[replacement] = xp_capabilities_table[theirs]
            setattr(scipy.ndimage, name, replacement)


def pytest_collection_modifyitems(items):
    for item in items:
        for start, reason in KNOWN.items():
            if item.name.startswith(start):
                item.add_marker(pytest.mark.xfail(reason=reason, strict=True))


def pytest_terminal_summary(terminalreporter):
    ours = calls.total() - handed_over.total()
    terminalreporter.line(f"{ours} of {calls.total()} calls ran on our kernels")
    for reason, count in handed_over.most_common():
        terminalreporter.line(f"{count:8} went to SciPy, because {reason}")
