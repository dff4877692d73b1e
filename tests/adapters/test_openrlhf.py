import pickle

import pytest

from synreason import InputError
from synreason.adapters.openrlhf import make_reward

from .kit import HIT, LABEL, MISS, PROMPT, REFERENCES, SECOND

CHAT = f"<|im_start|>user\nCafe\u0301 , BaTiO₃ ?\n{PROMPT}<|im_end|>\n<|im_start|>assistant\n"
SHOT = f"<|im_start|>user\nBaTiO3?<|im_end|>\n<|im_start|>assistant\n{HIT}<|im_end|>\n"
FEW_SHOT = SHOT * 3 + SHOT.partition("```")[0]

PROMPTS_AS_DECODED = {
    "unchanged": (CHAT, CHAT),
    "plain text": (PROMPT, PROMPT),
    "after a start token": (CHAT, f"<s> {CHAT}"),
    "respaced": (CHAT, CHAT.replace(" ,", ",").replace("|>", "|> ")),
    "normalized": (CHAT, CHAT.replace("e\u0301", "é").replace("₃", "3")),
    "cut from the left": (CHAT, CHAT[40:]),
    "cut inside a character": (CHAT, "\ufffd" + CHAT.partition("₃")[2]),
    "cut among repeated examples": (FEW_SHOT, FEW_SHOT[len(SHOT) + 3 :]),
}


def test_pays_as_the_library(suite):
    queries = [f"{CHAT}{text}<|im_end|>" for text in suite.column("completion")]
    reply = make_reward(suite.config)(queries, [CHAT] * len(queries), suite.column("label"))
    assert reply["rewards"] == reply["scores"] == suite.rewards
    assert {len(values) for values in reply["extra_logs"].values()} == {len(queries)}


@pytest.mark.parametrize(("prompt", "decoded"), PROMPTS_AS_DECODED.values(), ids=PROMPTS_AS_DECODED)
def test_the_prompts_example_is_never_paid(prompt, decoded):
    responses = ["", "<|im_end|>", "No idea.", MISS, SECOND, HIT]
    queries = [decoded + response for response in responses]
    reply = make_reward("lenient")(queries, [prompt] * 6, [LABEL] * 6)
    assert reply["rewards"] == [0, 0, 0, 0, 0.5, 1]


@pytest.mark.parametrize("end", ["</s>", "<|eot_id|>", "<end_of_turn>\n", "<|endoftext|>" * 999])
def test_end_tokens_change_no_term(end):
    reward = pickle.loads(pickle.dumps(make_reward("shaped")))
    assert reward([CHAT + HIT + end], [CHAT], [LABEL]) == reward([CHAT + HIT], [CHAT], [LABEL])


@pytest.mark.parametrize(
    ("queries", "labels", "message"),
    [
        ([CHAT.replace("Give", "<unk>")], [REFERENCES], "doesn't begin with its prompt"),
        ([""], [REFERENCES], "doesn't begin with its prompt"),
        ([""], [REFERENCES], "query 0 "),
        ([CHAT], [""], "--data.label_key"),
        ([CHAT], ['{"references": [["BaO"]'], "not valid JSON"),
        ([CHAT], [{"answer": REFERENCES}], "no key 'references'"),
        ([CHAT, CHAT], [REFERENCES], "2 queries, 1 prompts and 1 labels"),
    ],
)
def test_a_failure_is_raised_and_logged(queries, labels, message, caplog):
    with pytest.raises(InputError, match=message):
        make_reward()(queries, [CHAT], labels)
    assert message in caplog.text
