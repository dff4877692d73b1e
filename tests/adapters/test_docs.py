"""What docs/trainers.md says that no one trainer's tests cover."""

import json
from importlib.metadata import version

import pytest

from .kit import REFERENCES, SECOND, documented_version, snippets


@pytest.mark.parametrize("library", ["trl", "verl"])
def test_the_table_names_the_tested_version(library):
    assert documented_version(library) == version(library)


def test_the_example_adapter():
    names = {}
    [code] = snippets("trainers.md", "Writing the next adapter")
    exec(code, names)
    reward, row = names["Reward"](), {"references": json.dumps(REFERENCES)}
    assert [reward(SECOND, row), reward(None, row)] == [0.5, 0]
