import json

import numpy as np
import pytest

from synreason.files.cells import decode_messages, read_sets

AWKWARD = 'It\'s "None", \\n\n} {array(·\xa0\u2009\U000e0001\t'
MESSAGES = [
    {"name": None, "role": "user", "content": AWKWARD, "cached": True},
    {"reasoning": "It's so", "role": "assistant", "content": [{"text": "a"}, {"text": "b"}]},
]


def as_numpy(messages):
    """What pandas writes for a column that it read from Parquet."""
    first, second = messages
    return str(np.array([first, second | {"content": np.array(second["content"])}]))


@pytest.mark.parametrize("spell", [json.dumps, repr, as_numpy, lambda m: json.dumps(m, indent=1)])
def test_messages_in_each_notation(spell):
    assert decode_messages(spell(MESSAGES)) == MESSAGES


def test_one_message_alone():
    assert decode_messages(repr(MESSAGES[0])) == MESSAGES[:1]


@pytest.mark.parametrize(
    "text",
    [
        "[{'BaCO3', 'TiO2'}]",
        '[{"role": "oxide route", "precursors": ["BaO", "TiO2"]}]',
        "[{'role': 'assistant', 'content': 'cut",
        '{"content":' * 5000,
    ],
    ids=["sets", "objects", "cut off", "deep"],
)
def test_other_text_is_left_alone(text):
    assert decode_messages(text) is None


def test_sets_with_escapes_and_nulls():
    assert read_sets(repr([["BaCO3\xa0", r"LiOH\cdot H2O", None], [AWKWARD]])) == [
        ["BaCO3\xa0", r"LiOH\cdot H2O", ""],
        [AWKWARD],
    ]


@pytest.mark.parametrize("first", [[], None])
def test_an_empty_first_set_keeps_its_place(first):
    assert read_sets(repr([first, ["BaO", "TiO2"]])) == [[], ["BaO", "TiO2"]]
