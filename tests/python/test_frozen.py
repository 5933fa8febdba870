"""The package's names, signatures and results.

Frozen: this holds what release 0.1.0 promised. Add to it, but change and remove nothing. It may use
only public names, NumPy and pytest, and no fixture from another file.
"""

import dataclasses
import inspect
import logging
import pickle
import typing

import numpy as np
import pytest

import volfilt
from volfilt import steps

# A later release may warn of more.
pytestmark = pytest.mark.filterwarnings("ignore::volfilt.FilterWarning")

INDEX = np.arange(336).reshape(6, 7, 8)
SAMPLE = (10 + 0.75 * ((7 * INDEX**2 + 13 * INDEX) % 101)).astype(np.float32)
SPACING = (2, 1.5, 1)
MASK = INDEX % 3 != 0
KERNEL = np.array([[[0, 0.125, 0], [0.25, 0.5, 0.125], [0, 0.1875, 0.0625]]])
FIELD = np.stack([np.full(SAMPLE.shape, shift, np.float32) for shift in (0.375, -0.25, 1.25)])
INTEGERS = ["uint8", "int8", "uint16", "int16", "uint32", "int32", "uint64", "int64"]

# A default that is held by its effect, and not by its value.
ANY_DEFAULT = object()


def gaussian_parameters(
    sigma=None, *, fwhm=None, method=ANY_DEFAULT, boundary="clamp", mask=None, ignore_nan=False
): ...


# What each function takes between the array and the options, which is all that its class takes.
SIGNATURES = {
    "gaussian": gaussian_parameters,
    "separable": lambda taps, *, normalize=False, boundary="clamp": None,
    "convolve": lambda kernel, *, normalize=False, method="auto", boundary="clamp": None,
    "mean": lambda radius=1, *, boundary="clamp": None,
    "median": lambda radius=1: None,
    "dilate": lambda radius=1, *, shape="box": None,
    "erode": lambda radius=1, *, shape="box": None,
    "open": lambda radius=1, *, shape="box": None,
    "close": lambda radius=1, *, shape="box": None,
    "gradient_magnitude": lambda sigma=0, *, boundary="clamp": None,
    "laplacian": lambda sigma=0, *, boundary="clamp": None,
    "unsharp": lambda sigma=1, *, amount=0.5, threshold=0: None,
    "bilateral": lambda sigma, range_sigma: None,
    "diffusion": lambda iterations=5, *, conductance=1, time_step=None: None,
    "vesselness": lambda sigmas=(1, 2, 4), *, alpha=0.5, beta=0.5, gamma=5, dark=False: None,
    "deconvolve": lambda kernel, iterations=10, *, normalize=False, boundary="clamp": None,
    "warp": lambda field, *, interpolation="linear": None,
}

ALIASES = {
    "Boundary": {"clamp", "zero", "wrap", "reflect", "mirror"},
    "GaussianMethod": {"discrete", "sampled", "itk", "recursive"},
    "ConvolveMethod": {"auto", "direct", "fft"},
    "Shape": {"box", "ball"},
    "Interpolation": {"linear", "nearest"},
}

# A function, its arguments, and the fingerprint of its result, or None where that is not frozen.
CALLS = [
    ("gaussian", {"sigma": 1.5}, -87.522),
    ("gaussian", {"sigma": 1.5, "method": "discrete"}, -87.522),
    ("gaussian", {"sigma": 1.5, "method": "sampled"}, -100.531),
    ("gaussian", {"sigma": 1.5, "method": "itk"}, -87.482),
    ("gaussian", {"sigma": 1.5, "method": "recursive"}, -100.279),
    ("gaussian", {"sigma": (0, 1.5, 2)}, -58.738),
    ("gaussian", {"sigma": 1.5, "mask": MASK, "ignore_nan": True}, 347.199),
    ("gaussian", {"sigma": 1.5, "boundary": "zero"}, 156.442),
    ("gaussian", {"sigma": 1.5, "boundary": "wrap"}, -89.127),
    ("gaussian", {"sigma": 1.5, "boundary": "reflect"}, -92.029),
    ("gaussian", {"sigma": 1.5, "boundary": "mirror"}, -97.407),
    ("gaussian", {"fwhm": 3, "method": "discrete"}, -66.153),
    ("gaussian", {"fwhm": 3}, None),
    ("separable", {"taps": [None, None, [0.5, 0, -0.5]], "boundary": "wrap"}, 179.235),
    ("separable", {"taps": [[1, 1], [1, 2, 4], [1, 2, 1]], "normalize": True}, -72.771),
    ("convolve", {"kernel": KERNEL}, 34.724),
    ("convolve", {"kernel": KERNEL, "method": "direct", "normalize": True}, 27.779),
    ("convolve", {"kernel": KERNEL, "method": "fft", "boundary": "zero"}, 205.388),
    ("mean", {}, -119.215),
    ("mean", {"radius": (0, 1, 2), "boundary": "zero"}, 138.453),
    ("median", {}, -113.763),
    ("median", {"radius": (0, 1, 2)}, 42.556),
    ("dilate", {}, -80.418),
    ("dilate", {"radius": (1, 1, 2), "shape": "ball"}, -97.419),
    ("erode", {}, -143.462),
    ("erode", {"radius": 1, "shape": "ball"}, -168.218),
    ("open", {}, -233.981),
    ("open", {"radius": (1, 1, 2), "shape": "ball"}, -207.633),
    ("close", {}, None),
    ("close", {"radius": (1, 1, 2), "shape": "ball"}, None),
    ("gradient_magnitude", {}, -31.123),
    ("gradient_magnitude", {"sigma": 1, "boundary": "wrap"}, 13.693),
    ("laplacian", {}, -272.594),
    ("laplacian", {"sigma": 1, "boundary": "wrap"}, -125.555),
    ("unsharp", {}, 105.173),
    ("unsharp", {"sigma": 2, "amount": 0.75, "threshold": 3}, 169.753),
    ("bilateral", {"sigma": 1, "range_sigma": 31}, 20.681),
    ("diffusion", {}, 46.418),
    ("diffusion", {"iterations": 2, "conductance": 3, "time_step": 0.03}, 41.469),
    ("vesselness", {}, -4.958),
    ("vesselness", {"sigmas": 1.5, "alpha": 0.25, "beta": 0.75, "gamma": 2, "dark": True}, -23.533),
    ("deconvolve", {"kernel": KERNEL}, 97.791),
    ("deconvolve", {"kernel": KERNEL, "iterations": 2, "normalize": True}, 84.622),
    ("deconvolve", {"kernel": KERNEL, "iterations": 2, "boundary": "mirror"}, 193.496),
    ("warp", {"field": FIELD}, 441.483),
    ("warp", {"field": FIELD, "interpolation": "nearest"}, 520.965),
]


@pytest.fixture(autouse=True)
def on_the_cpu(monkeypatch):
    monkeypatch.setenv("VOLFILT_DEVICE", "cpu")


def assert_fingerprint(result, released):
    """The tolerance allows for another order of arithmetic, and not for another filter."""
    found = float(np.sum(result * np.sin(INDEX**2)))
    assert abs(found - released) <= 0.01, f"the fingerprint is {found}, not {released}"


def step_class(name):
    return getattr(steps, name.title().replace("_", ""))


def parameters_of(function):
    return list(inspect.signature(function).parameters.values())


def is_optional(parameter):
    variadic = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    return variadic or parameter.default is not parameter.empty


def assert_extends(found, released):
    """Each released parameter is as it was, and each new one is optional and takes no old place."""
    by_name = {parameter.name: parameter for parameter in found}
    for place, old in enumerate(released):
        new = by_name.pop(old.name)
        assert new.kind == old.kind, old.name
        assert is_optional(new) if old.default is ANY_DEFAULT else new.default == old.default
        if old.kind != old.KEYWORD_ONLY:
            assert found[place] is new, old.name
    assert all(is_optional(new) for new in by_name.values())
    names = [old.name for old in released]
    assert [new.name for new in found if new.name in names] == names


def test_names():
    others = {
        "DeviceError",
        "FilterWarning",
        "Options",
        "devices",
        "release_memory",
        "run",
        "steps",
    }
    assert others | set(SIGNATURES) <= set(volfilt.__all__)
    assert all(hasattr(volfilt, name) for name in volfilt.__all__)
    assert isinstance(volfilt.__version__, str)


@pytest.mark.parametrize("name", ALIASES)
def test_type_alias(name):
    assert ALIASES[name] <= set(typing.get_args(getattr(steps, name)))


@pytest.mark.parametrize("name", [*SIGNATURES, "run"])
def test_signature_of_function(name):
    array, *found, options = parameters_of(getattr(volfilt, name))
    assert array.kind == array.POSITIONAL_ONLY
    assert options.kind == options.VAR_KEYWORD
    assert_extends(found, parameters_of(SIGNATURES.get(name, lambda steps: None)))


@pytest.mark.parametrize("name", SIGNATURES)
def test_step_class_is_a_dataclass(name):
    cls, released = step_class(name), parameters_of(SIGNATURES[name])
    assert issubclass(cls, steps.Step)
    assert_extends(parameters_of(cls), released)
    positional = tuple(old.name for old in released if old.kind != old.KEYWORD_ONLY)
    assert cls.__match_args__[: len(positional)] == positional

    # Parameters are kept as given, and checked only when the step runs.
    values = {old.name: f"my {old.name}" for old in released}
    step = cls(**values)
    assert values.items() <= dataclasses.asdict(step).items()
    assert repr(step).startswith(f"{cls.__name__}({positional[0]}=")

    copy = dataclasses.replace(step)
    assert type(copy) is cls
    assert len({step, copy}) == 2, "steps are hashed and compared by identity"
    for field, value in values.items():
        assert getattr(copy, field) == value
        setattr(copy, field, None)


def test_step_is_abstract():
    with pytest.raises(TypeError):
        steps.Step()


@pytest.mark.parametrize(("name", "arguments", "fingerprint"), CALLS)
def test_call(name, arguments, fingerprint):
    result = getattr(volfilt, name)(SAMPLE, **arguments, spacing=SPACING)
    assert (type(result), result.shape, result.dtype) == (np.ndarray, SAMPLE.shape, np.float32)
    if fingerprint is not None:
        assert_fingerprint(result, fingerprint)

    step = step_class(name)(**arguments)
    for each in (step, pickle.loads(pickle.dumps(step))):
        np.testing.assert_array_equal(volfilt.run(SAMPLE, [each], spacing=SPACING), result)


@pytest.mark.parametrize("name", SIGNATURES)
def test_step_pickled_by_the_release(name):
    arguments = next(arguments for each, arguments, _ in CALLS if each == name)
    state = {old.name: old.default for old in parameters_of(SIGNATURES[name])} | arguments
    if name == "gaussian":
        state["method"] = "discrete"
    # The opcodes: find the class, make an instance without __init__, and give it the state.
    instance = f"cvolfilt.steps\n{step_class(name).__name__}\n)\x81".encode("latin-1")
    step = pickle.loads(instance + pickle.dumps(state, 2)[2:-1] + b"b.")
    wanted = getattr(volfilt, name)(SAMPLE, **arguments)
    np.testing.assert_array_equal(volfilt.run(SAMPLE, [step]), wanted)


def test_run_takes_any_iterable_of_steps():
    chain = (step for step in [steps.Median(1), steps.GradientMagnitude()])
    assert_fingerprint(volfilt.run(SAMPLE, steps=chain, spacing=SPACING), 23.893)
    np.testing.assert_array_equal(volfilt.run(SAMPLE, []), SAMPLE)


def test_options():
    options = volfilt.Options(
        spacing=2,
        axes=(0, 1, 2),
        dtype="float32",
        out=None,
        device="auto",
        threads=1,
        gpu_memory=2**30,
    )
    assert type(options) is dict
    assert set(options) <= volfilt.Options.__optional_keys__
    assert not volfilt.Options.__required_keys__
    wanted = volfilt.gaussian(SAMPLE, 1)
    np.testing.assert_array_equal(volfilt.gaussian(SAMPLE, 2, **options), wanted)
    np.testing.assert_array_equal(volfilt.gaussian(SAMPLE, 1, **dict.fromkeys(options)), wanted)


def test_axes():
    wanted = volfilt.median(SAMPLE, (0, 0, 1))
    np.testing.assert_array_equal(volfilt.median(SAMPLE, axes=2), wanted)
    np.testing.assert_array_equal(volfilt.median(SAMPLE[0], (0, 1)), wanted[0])
    series = np.stack([SAMPLE, SAMPLE + 1], axis=-1)
    np.testing.assert_array_equal(volfilt.median(series, (0, 0, 1), axes=(0, 1, 2))[..., 0], wanted)


def test_out():
    wanted, array = volfilt.median(SAMPLE), SAMPLE.copy()
    assert volfilt.median(array, out=array) is array
    np.testing.assert_array_equal(array, wanted)


@pytest.mark.parametrize("dtype", ["bool", *INTEGERS, "float32", "float64"])
def test_types(dtype):
    array = SAMPLE.astype(dtype)
    assert volfilt.median(array).dtype == dtype
    assert volfilt.mean(array).dtype == ("float64" if dtype == "float64" else "float32")
    assert volfilt.mean(array, dtype=np.int16).dtype == np.int16


def test_nested_lists_are_an_array():
    np.testing.assert_array_equal(volfilt.median(SAMPLE.tolist()), volfilt.median(SAMPLE))


def test_devices_and_memory(caplog):
    assert isinstance(volfilt.devices()["cpu"], str)
    assert volfilt.release_memory() is None
    caplog.set_level(logging.DEBUG, "volfilt")
    volfilt.median(SAMPLE)
    assert "cpu" in caplog.text


@pytest.mark.parametrize(
    ("error", "arguments"),
    [
        (TypeError, {}),
        (TypeError, {"sigma": 1, "fwhm": 2}),
        (TypeError, {"sigma": 1, "no_such_option": 1}),
        (TypeError, {"sigma": object()}),
        (ValueError, {"sigma": -1}),
        (ValueError, {"sigma": (1, 2)}),
        (ValueError, {"sigma": 1, "boundary": "no such rule"}),
        (ValueError, {"sigma": 1, "device": "no such device"}),
        (volfilt.DeviceError, {"sigma": 1, "device": "cuda:9999"}),
    ],
)
def test_errors(error, arguments):
    with pytest.raises(error):
        volfilt.gaussian(SAMPLE, **arguments)


def test_the_variable_names_the_default_device(monkeypatch):
    monkeypatch.setenv("VOLFILT_DEVICE", "cuda:9999")
    assert issubclass(volfilt.DeviceError, RuntimeError)
    with pytest.raises(volfilt.DeviceError):
        volfilt.median(SAMPLE)
    volfilt.median(SAMPLE, device="cpu")


def test_saturation_warns():
    assert issubclass(volfilt.FilterWarning, UserWarning)
    with pytest.warns(volfilt.FilterWarning):
        result = volfilt.separable(SAMPLE, [None, None, [100]], dtype="uint8")
    assert np.all(result == 255)
