import json
import runpy
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

HERE = Path(__file__).parent
FIRST = HERE / "0.1.0"


@pytest.fixture(scope="session")
def released():
    """What the first release offered."""
    return json.loads((FIRST / "surface.json").read_text())


@pytest.fixture(scope="session")
def today():
    """The functions that recorded it, to ask the same of this checkout."""
    return SimpleNamespace(**runpy.run_path(HERE / "record.py"))


@pytest.fixture
def stored(tmp_path, monkeypatch):
    """A working folder with a copy of the files that the first release stored."""
    monkeypatch.chdir(shutil.copytree(FIRST, tmp_path / "stored"))
