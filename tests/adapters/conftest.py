import pytest

from synreason.adapters.scoring import warn_once

from .kit import suite  # noqa: F401 (a fixture)


@pytest.fixture(autouse=True)
def _forget_warnings():
    warn_once.cache_clear()
