import shutil
from pathlib import Path

import pytest

HERE = Path(__file__).parent


@pytest.fixture
def stored(release, tmp_path, monkeypatch):
    """A working folder with a copy of the files that a release stored."""
    monkeypatch.chdir(shutil.copytree(HERE / release, tmp_path / "stored"))
