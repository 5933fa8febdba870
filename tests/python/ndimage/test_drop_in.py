"""What holds for every function: its signature, its output, and where a call goes."""

import inspect
import logging
import os
import pickle
import re
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
import scipy.ndimage

from volfilt import ndimage
from volfilt._libraries import on_host
from volfilt.ndimage import _dispatch

HERE = Path(__file__).parent


def test_scipys_own_tests_pass_and_mostly_on_our_kernels(tmp_path):
    paths = [str(HERE), *(str(Path(path).resolve()) for path in sys.path)]
    run = subprocess.run(
        [
            sys.executable,
            "-m",
            "pytest",
            "-q",
            "-p",
            "scipy_plugin",
            "--pyargs",
            "scipy.ndimage.tests",
        ],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(paths), "VOLFILT_DEVICE": "cpu"},
        capture_output=True,
        text=True,
        check=False,
    )
    assert run.returncode == 0, run.stdout[-5000:] + run.stderr
    ours, calls = map(int, re.search(r"(\d+) of (\d+) calls ran", run.stdout).groups())
    assert calls > 15_000
    assert ours > 10_000


@pytest.mark.parametrize("name", scipy.ndimage.__all__)
def test_signatures(name):
    def plain(function):
        parameters = inspect.signature(function, follow_wrapped=False).parameters.values()
        return [(each.name, each.kind, each.default) for each in parameters]

    ours, theirs = getattr(ndimage, name), getattr(scipy.ndimage, name)
    assert name in ndimage.__all__
    assert inspect.signature(ours) == inspect.signature(theirs)
    assert pickle.loads(pickle.dumps(ours)) is ours
    if name in _dispatch.ON_KERNELS:
        assert plain(_dispatch.ON_KERNELS[name]) == plain(theirs)


def test_the_log_says_what_went_to_scipy(caplog, rng):
    image = rng.random((40, 40, 40))
    with caplog.at_level(logging.INFO, "volfilt"):
        ndimage.gaussian_filter(image, 1)
        ndimage.gaussian_filter(image[0], 1)
        result = ndimage.zoom(image, 0.5, order=2)
    assert caplog.messages == [
        "gaussian_filter went to SciPy, because it is as quick there",
        "zoom went to SciPy, because the order is 2",
    ]
    np.testing.assert_array_equal(result, scipy.ndimage.zoom(image, 0.5, order=2))


def test_strict_refuses_only_what_would_be_handed_over(volume):
    with ndimage.strict():
        with pytest.raises(NotImplementedError, match="because the numbers are complex"):
            ndimage.gaussian_filter(volume + 1j, 1)
        with pytest.raises(NotImplementedError, match="generic_filter does not run"):
            ndimage.generic_filter(volume, np.max, 3)
        with pytest.raises(ValueError, match="origin"):
            ndimage.correlate1d(volume, [1, 1], origin=5)
        with pytest.raises(RuntimeError, match="boundary mode"):
            ndimage.sobel(volume, mode="edge")
        results = []
        other = threading.Thread(target=lambda: results.append(ndimage.shift(volume, 1, order=2)))
        other.start()
        other.join()
        assert results
    assert ndimage.shift(volume, 1, order=2).shape == volume.shape


def test_scipys_warnings_come_too(volume):
    with ndimage.strict():
        with pytest.warns(UserWarning, match="ignoring size"):
            ndimage.median_filter(volume, 3, np.ones((1, 1, 3)))
        with pytest.warns(UserWarning, match="grid-constant"):
            ndimage.zoom(volume, 2, grid_mode=True)


def test_outputs(beside_scipy, draw):
    image = draw.image(["int16"], [(20, 30, 40)])
    expected = scipy.ndimage.gaussian_filter(image, 1)
    own = beside_scipy.place(image.copy())
    wide = beside_scipy.place(np.zeros((20, 30, 80), "int16"))
    turned = beside_scipy.place(np.zeros(image.shape, "int16", "F"))
    with ndimage.strict():
        for output in (wide[..., ::2], wide[..., :40], turned, own):
            assert ndimage.gaussian_filter(own, 1, output=output) is output
            np.testing.assert_array_equal(on_host(output), expected)
        numbers = beside_scipy.place(np.zeros(image.shape, "int32"))
        assert ndimage.label(own > 100, output=numbers) == on_host(numbers).max() > 0
    assert on_host(
        beside_scipy.ours("median_filter", np.asfortranarray(image), 3)
    ).flags.c_contiguous


def test_a_peer_answers_in_the_library_of_the_input(beside_scipy, rng):
    image = rng.random((20, 30))
    own, output = beside_scipy.place(image), beside_scipy.place(np.zeros_like(image))
    assert ndimage.shift(own, 0.3, output, order=2) is output
    np.testing.assert_allclose(on_host(output), scipy.ndimage.shift(image, 0.3, order=2), atol=1e-6)
    result = ndimage.generic_filter(own, np.max, 3)
    assert type(result) is type(own)
    np.testing.assert_array_equal(on_host(result), scipy.ndimage.maximum_filter(image, 3))
    distances = ndimage.distance_transform_cdt(own > 0.2)
    np.testing.assert_array_equal(
        on_host(distances), scipy.ndimage.distance_transform_cdt(image > 0.2)
    )


def test_tensors_on_the_host(import_peer, rng):
    torch = import_peer("torch")
    image = rng.random((20, 30), np.float32)
    for order in (1, 2):
        result = ndimage.zoom(torch.from_numpy(image), 2, torch.float64, order)
        np.testing.assert_allclose(
            result.numpy(), scipy.ndimage.zoom(image, 2, float, order), atol=1e-9
        )


def test_unsigned_tensors(import_peer, rng):
    torch = import_peer("torch")
    labels = rng.integers(0, 9, (20, 30), "uint16")
    tensor = torch.from_numpy(labels)
    assert ndimage.find_objects(tensor) == scipy.ndimage.find_objects(labels)
    for name, argument in (("white_tophat", 3), ("gaussian_filter", 1), ("binary_erosion", None)):
        expected = getattr(scipy.ndimage, name)(labels, argument)
        np.testing.assert_array_equal(getattr(ndimage, name)(tensor, argument).numpy(), expected)


def test_the_docs_list_both_sets():
    page = (HERE.parents[2] / "docs" / "ndimage.md").read_text()
    rows = dict(re.findall(r"^\| (Ours|SciPy's) \| (.*) \|$", page, re.MULTILINE))
    assert set(re.findall(r"`(\w+)`", rows["Ours"])) == set(_dispatch.ON_KERNELS)
    assert set(re.findall(r"`(\w+)`", rows["Ours"] + rows["SciPy's"])) == set(scipy.ndimage.__all__)
