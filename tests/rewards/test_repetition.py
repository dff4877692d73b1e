from hypothesis import example, given
from hypothesis import strategies as st

from synreason.rewards.style import repeated_share

PIECES = st.sampled_from(["a", "b", "ab", "é", "\0", "\ud800", " ", " ", "\n", "\u00a0"])


@given(st.lists(PIECES, max_size=200).map("".join), st.integers(1, 5))
@example("😀" * 100_000, 1)
def test_the_share_is_that_of_a_plain_count(text, words):
    tokens = text.split()
    runs = [tuple(tokens[at : at + words]) for at in range(len(tokens) - words + 1)]
    assert repeated_share(text, words) == (1 - len(set(runs)) / len(runs) if runs else 0)
