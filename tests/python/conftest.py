import importlib
import logging
import os

import numpy as np
import pytest

import volfilt


def skip_unless_required(why):
    if os.environ.get("VOLFILT_REQUIRE_GPU") == "1":
        pytest.fail(f"VOLFILT_REQUIRE_GPU is set, but {why}")
    pytest.skip(why)


@pytest.fixture
def gpu():
    if "cuda:0" not in volfilt.devices():
        skip_unless_required("there is no GPU")


@pytest.fixture
def import_peer():
    def load(name):
        if importlib.util.find_spec(name) is None:
            skip_unless_required(f"{name} is not installed")
        return importlib.import_module(name)

    return load


@pytest.fixture(params=["cpu", "cuda:0"])
def device(request, monkeypatch, caplog):
    """Makes each device the default in turn, and checks that it is the one that ran."""
    if request.param != "cpu":
        request.getfixturevalue("gpu")
    monkeypatch.setenv("VOLFILT_DEVICE", request.param)
    caplog.set_level(logging.DEBUG, "volfilt")
    yield request.param
    ran = {record.args[0] for record in caplog.get_records("call") if record.name == "volfilt"}
    assert ran == {request.param}


@pytest.fixture
def rng():
    return np.random.default_rng(7)


@pytest.fixture
def volume(rng):
    """Values from 0 to 1, with no two axes of one length."""
    return rng.random((13, 18, 23), np.float32)
