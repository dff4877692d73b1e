"""Before Python 3.11.5, a possessive repeat of a plain group keeps the half of a try that failed.

Debian 12 has 3.11.2. Repeating an atomic group instead, as in `(?>ab?c)*+`, is right on all.
"""

import importlib
import re
from pathlib import Path
from re import _constants as op
from re import _parser

import pytest

ROOT = Path(__file__).parents[1]
ROOMS = "files chemistry parsers rewards scoring tables lab testing adapters rlef cli".split()
ONE_STEP = {op.ANY, op.IN, op.LITERAL, op.NOT_LITERAL, op.ATOMIC_GROUP}
MODULES = [
    ".".join(("synreason", *path.relative_to(ROOT).with_suffix("").parts))
    for room in ROOMS
    for path in sorted((ROOT / room).rglob("*.py"))
    if re.search(r"[*+?}]\+", path.read_text("utf-8"))
]


def repeats_a_plain_group(tree):
    if not isinstance(tree, (tuple, list, _parser.SubPattern)):
        return False
    if len(tree) == 2 and tree[0] is op.POSSESSIVE_REPEAT:
        body = tree[1][2]
        if len(body) != 1 or body[0][0] not in ONE_STEP:
            return True
    return any(map(repeats_a_plain_group, tree))


def test_the_fault_is_recognised():
    assert repeats_a_plain_group(_parser.parse("x(?:y|(?:ab?c)*+)"))
    assert not repeats_a_plain_group(_parser.parse("x(?:y|(?>ab?c)*+)[a-z]++"))


@pytest.mark.parametrize("module", MODULES)
def test_possessive_repeats_are_of_atomic_groups(module):
    for name, value in vars(importlib.import_module(module)).items():
        if isinstance(compiled := getattr(value, "__self__", value), re.Pattern):
            assert not repeats_a_plain_group(_parser.parse(compiled.pattern, compiled.flags)), name
