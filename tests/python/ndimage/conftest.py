import warnings

import numpy as np
import pytest
import scipy.ndimage

import volfilt
from volfilt import ndimage
from volfilt._libraries import on_host


def expect_same(actual, expected, tolerance):
    if isinstance(expected, (tuple, list)) or getattr(expected, "dtype", None) == np.dtype(object):
        assert type(actual) is type(expected)
        for pair in zip(actual, expected, strict=True):
            expect_same(*pair, tolerance)
    elif isinstance(expected, (np.ndarray, np.generic)):
        actual = on_host(actual)
        assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
        if expected.dtype.kind == "f" and tolerance > 0:
            bound = tolerance * np.finfo(expected.dtype).eps
            np.testing.assert_allclose(actual, expected, rtol=0, atol=bound)
        else:
            np.testing.assert_array_equal(actual, expected)
    else:
        assert actual == expected


class BesideScipy:
    """Calls our function in strict mode, with its images on one device, and then SciPy's."""

    def __init__(self, place):
        self.place = place

    def ours(self, name, *arguments, **keywords):
        def placed(value):
            is_image = isinstance(value, np.ndarray) and value.size > 1000
            return self.place(value) if is_image else value

        first, *others = arguments
        with ndimage.strict():
            return getattr(ndimage, name)(
                self.place(first),
                *map(placed, others),
                **{key: placed(value) for key, value in keywords.items()},
            )

    def __call__(self, name, *arguments, tolerance=0, **keywords):
        """`tolerance` is for a real result, in units of its type's epsilon."""
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            expected = getattr(scipy.ndimage, name)(*arguments, **keywords)
            try:
                expect_same(self.ours(name, *arguments, **keywords), expected, tolerance)
            except AssertionError as error:
                shown = [f"{a.dtype}{a.shape}" if np.size(a) > 99 else a for a in arguments]
                raise AssertionError(f"{name}{shown} with {keywords}: {error}") from None


@pytest.fixture(params=["numpy", "numpy on a GPU", "cupy", "torch"])
def beside_scipy(request, monkeypatch, import_peer):
    monkeypatch.setenv("VOLFILT_DEVICE", "cpu")
    if request.param == "numpy":
        return BesideScipy(lambda array: array)
    request.getfixturevalue("gpu")
    if request.param == "cupy":
        return BesideScipy(import_peer("cupy").asarray)
    if request.param == "torch":
        torch = import_peer("torch")
        return BesideScipy(lambda array: torch.as_tensor(array, device="cuda"))
    monkeypatch.setenv("VOLFILT_DEVICE", next(d for d in volfilt.devices() if "cuda" in d))
    return BesideScipy(lambda array: array)


class Draw:
    """Seeded arguments."""

    SHAPES = ((37, 45, 70), (9, 130, 33), (150, 171), (2, 1, 300), (5000,))
    TYPES = ("uint8", "int16", "int32", "int64", "float32", "float64")
    MODES = ("reflect", "constant", "nearest", "mirror", "wrap")

    def __init__(self, rng):
        self.rng = rng

    def one_of(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def image(self, types=TYPES, shapes=SHAPES):
        """From 0 to 200, with a flat part, in which rounding decides what an integer becomes."""
        values = self.rng.random(self.one_of(*shapes)) * 200
        values[..., : values.shape[-1] // 3] = 100
        return values.astype(self.one_of(*types), self.one_of("C", "C", "F"))

    def mask(self, shapes=SHAPES):
        noise = self.rng.random(self.one_of(*shapes))
        smooth = scipy.ndimage.uniform_filter(noise, self.one_of(1, 3))
        mask = smooth > np.quantile(smooth, self.one_of(0.05, 0.3, 0.6, 0.98))
        return mask.astype(self.one_of(bool, bool, "uint8", "float32"), self.one_of("C", "F"))

    def sides(self, ndim, longest=5):
        return self.rng.integers(1, longest + 1, ndim).tolist()

    def origin(self, sides):
        if self.rng.random() < 0.5:
            return 0
        return [int(self.rng.integers(-(n // 2), (n - 1) // 2 + 1)) for n in sides]

    def footprint(self, ndim, longest=5):
        if self.rng.random() < 0.4:
            radius = self.one_of(1, 2, 3)
            grid = np.ogrid[(slice(-radius, radius + 1),) * ndim]
            return sum(x**2 for x in grid) <= (radius + self.one_of(0, 0.5)) ** 2
        cells = self.rng.random(self.sides(ndim, longest)) < self.one_of(0.3, 0.8, 1)
        cells.flat[self.rng.integers(cells.size)] = True
        return cells

    def faces(self):
        return {"mode": self.one_of(*self.MODES), "cval": self.one_of(0, 17)}

    def axes(self, ndim):
        return sorted(self.rng.choice(ndim, self.rng.integers(1, ndim + 1), False).tolist())


@pytest.fixture
def draw(rng):
    return Draw(rng)
