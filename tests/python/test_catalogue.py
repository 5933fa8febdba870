import importlib.util
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def test_what_comes_from_the_catalogue_is_up_to_date():
    pytest.importorskip("ruff")
    import volfilt  # noqa: F401  The script takes its engine.

    spec = importlib.util.spec_from_file_location("it", ROOT / "scripts/generate_from_catalogue.py")
    script = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(script)
    for path, text in script.files().items():
        assert path.read_text() == text, f"run scripts/generate, and commit {path.name}"
