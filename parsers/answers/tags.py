"""Tags and special tokens of any model family: what each one means, and where they end a reply."""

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

# Tags, special tokens and other uses of "<" in one reply, far above real use.
MAX_TAGS = 20_000

# Names between bars, as in <|im_end|>. GLM ends its turn by opening the user's.
_END_NAME = (
    r"(?i:end[_▁]?of[_▁]?(?:text|turn|sentence|prompt)(?:_token)?|(?:[a-z]{1,12}+_)?eos|eo[tm]_id|eot"
    r"|im_end|role_end|return|user|content_model_end_sampling)"
)
_END = (
    rf"<[|｜]{_END_NAME}[|｜]>|</s>|</assistant>|<turn\|>"
    r"|<(?:(?:seed:)?eos|EOS_TOKEN|end_of_turn|end_of_utterance|SPECIAL_12)>"
    # In gpt-oss this one ends a channel, and the model goes on in the next.
    r"|<\|end\|>(?!\s*+(?:<\|start\|>(?:assistant|functions\.)|<\|channel\|>))"
)
_PAD = r"<(?:seed:)?(?i:pad)>|<[|｜](?:\w{0,20}_|▁)?(?i:pad)(?:_\w{1,8}|▁)?[|｜]>"
# Any other special token, but for those that mark the reasoning or a tool call.
_OTHER = (
    r"<unk>|<[|｜](?!message\||content_|(?:START|END)_THINKING|call\||tool)[^|｜<\s]{1,30}[|｜]>"
)
_TOKEN = re.compile(
    rf"(?P<end>{_END})|(?P<pad>({_PAD})(?> ?\3)*+)|(?P<other>({_OTHER})(?> ?\5)*+\n?)"
)
# Those of MiniMax, EXAONE and Kimi.
_BRACKETED = ("[e~[", "[|endofturn|]", "[EOS]", "[PAD]")
_BRACKET_HINT = re.compile(r"\[[A-Z/|e]")
_LONGEST_SEARCH = 50_000
_TOOL_ANSWERS = re.compile(r"\s*+(?:<\|im_start\|>\w+\s*+)?<tool_response>")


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


def until_end(text: str) -> str | None:
    """The text before the first end-of-text token, less padding. None if it has too many tags."""
    if has_bracketed_token(text):
        for bracketed in _BRACKETED:
            text = text.partition(bracketed)[0]
    kept: list[str] = []
    start = position = 0
    # The latest run of unknown special tokens. It is padding if nothing follows it.
    run_start = run_end = -1
    for _ in range(MAX_TAGS):
        at = text.find("<", position)
        token = _TOKEN.match(text, at) if at >= 0 else None
        if at < 0 or (token and token.lastgroup == "end" and _ends_the_reply(text, token)):
            end = len(text) if at < 0 else at
            if run_end == end:
                end = _after_markers(text, run_start, end)
            return "".join([*kept, text[start:end]]) if kept else text[:end]
        position = token.end() if token else at + 1
        if token and token.lastgroup == "other":
            run_start, run_end = run_start if run_end == at else at, position
        elif token and token.lastgroup == "pad":
            before = text[start : run_start if run_end == at else at]
            # Some decoders put a space before every special token.
            kept.append(before.removesuffix(" ") if " " in token[0] else before)
            start = position
    return None


def has_bracketed_token(text: str) -> bool:
    """False if no token in square brackets can be in the text. Quick, and errs towards True."""
    at = text.find("[")
    return at >= 0 and (len(text) - at > _LONGEST_SEARCH or bool(_BRACKET_HINT.search(text, at)))


def _after_markers(text: str, start: int, end: int) -> int:
    """Where padding begins in a run of special tokens. One that marks the reasoning is none."""
    tags = TAG.finditer(text, start, min(end, start + 200))
    return max((tag.end() for tag in tags if read_tag(tag[0]).names_reasoning), default=start)


def _ends_the_reply(text: str, token: re.Match[str]) -> bool:
    before = text[max(0, token.start() - 200) : token.start()]
    if token[0] == "</s>":
        # HTML's strikethrough, unless the <s> is the token that begins a text.
        line = before.rpartition("\n")[2].rpartition("</s>")[2]
        return "<s>" not in (line[1:] if len(line) == token.start() else line)
    # A rollout with tools goes on after each call and each result.
    return not (
        before.rstrip().endswith("</tool_response>")
        or (before.rstrip().endswith("</tool_call>") and _TOOL_ANSWERS.match(text, token.end()))
    )
