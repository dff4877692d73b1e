"""Reads tag-like markers of any family: what one is named, and whether it opens or closes."""

import re
from functools import lru_cache
from typing import NamedTuple

BRACKETS = "<[◁【〔〈《«⟨⟦＜［"
_LEFT = f"[{re.escape(BRACKETS)}]"
_RIGHT = r"[>\]▷】〕〉》»⟩⟧＞］]"
# A bracket that a link's address follows is Markdown.
TAG = re.compile(
    rf"{_LEFT}{_LEFT}?+[|｜]?+ ?+[/\\／]?+[^\W\d][\w▁ :-]{{0,40}}+"
    rf"""(?>=["'\w][^<>\n]{{0,80}}+(?=>))?+[|｜]?+{_RIGHT}{_RIGHT}?+(?!\(http)"""
)
_ATTRIBUTES = re.compile(r" [\w-]++=.*")
_NO_LETTER = re.compile(r"[\W_]++")
_OPENS = re.compile(r"^(?:begin|start|open|开始)(?:of)?|(?:begin|start|open|prefix|开始|開始)$")
_CLOSES = re.compile(
    r"^(?:end|stop|close|结束)(?:of)?|(?:end|stop|close|done|suffix|结束|終了|完毕)$"
)
_REASONING = re.compile(
    r"think|thought|reason|scratch|reflect|analy[sz]|ponder|deliberat|monolog|contemplat|brainstorm"
    r"|rationale|draft|^(?:inner|internal|cot|plan|planning|working)$"
    r"|思考|思维|思路|推理|推論|分析|草稿|생각|추론"
)
_DENIED = re.compile(r"no[nt]?(?:think|reason)")
_ANSWER = re.compile(
    r"(?:final|最终)?(?:answer|response|reply|output|solution|result|conclusion|回答|答案|回复|结论|답변)s?|final"
)


class Tag(NamedTuple):
    """`</Thinking>` and `<|end_of_think|>` both have the name "think", and close."""

    name: str
    closes: bool

    @property
    def names_reasoning(self) -> bool:
        return bool(_REASONING.search(self.name)) and not _DENIED.match(self.name)

    @property
    def names_answer(self) -> bool:
        return bool(_ANSWER.fullmatch(self.name))


@lru_cache(maxsize=1024)
def read_tag(text: str) -> Tag:
    """The meaning of a text that `TAG` matches."""
    text = _ATTRIBUTES.sub("", text)
    name, has_end = _CLOSES.subn("", _OPENS.sub("", _NO_LETTER.sub("", text).lower()))
    # As in Gemma's <|channel> and <channel|>.
    has_last_bar_only = text[-2] == "|" and text[1] != "|"
    has_slash = any(slash in text for slash in "/\\／")
    closes = has_slash or has_last_bar_only or bool(has_end)
    return Tag(name.replace("thinking", "think").replace("thoughts", "thought"), closes)
