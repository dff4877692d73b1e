import random

from synreason.chemistry import slips

PIECES = "0 1 2 3 5 20 25 . · / ( ) O H H2O H20 P C Cl CO Li Mn I V S No Ac NH3 Pr Ts".split()


def test_the_quick_look_lets_no_typo_pass():
    rng = random.Random(0)
    texts = {"".join(rng.choices(PIECES, k=rng.randint(1, 6))) for _ in range(50_000)}
    found = [text for text in texts if any(pattern.search(text) for pattern, _ in slips._TYPOS)]
    assert len(found) > 1000
    assert [text for text in found if slips.find_typo(text) is None] == []
