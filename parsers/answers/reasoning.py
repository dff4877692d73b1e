"""Separates a model's reasoning from its answer.

`MARKERS` lists those of the known families. Plain words, which are what some of them leave when
decoded without special tokens, open the reasoning only at the very start of a reply.

The markers of any other family are found by these rules:

- A reply that opens with a tag whose name speaks of reasoning is reasoning: `<scratchpad>`,
  `<|begin_of_thought|>`, `[REASONING]`, `◁think▷`. A chat header may come first.
- It ends at the same name with a slash or a word for the end. Failing that, a heading or a special
  token lasts until the answer's, in the same brackets: `[Reasoning]` until `[Answer]`.
- A prompt that ends with such a tag opens the reasoning. A reply that only closes one is split
  there.
- An opening tag of any other name counts if prose follows it, and either the reply goes on after
  its one closing tag, or it is plain XML, never closes, and the reply doesn't end in a code block.
- Answer tags, HTML and chat headers open no reasoning.

In every family, a marker in quotes or in mid-sentence is only a mention. A nested block ends only
itself, unless the reply then ends in a code block: the second opening marker is then a slip.
"""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice

from ..limits import MAX_CLOSING_DISTANCE
from .tags import BRACKETS, TAG, Tag, has_bracketed_token, read_tag
from .tool_calls import has_tool_call, without_tool_calls

OPENING_TAG = "<think>"
CLOSING_TAG = "</think>"

# What opens the reasoning, and what ends it.
Markers = Sequence[tuple[str, str]]

MARKERS: Markers = (
    (OPENING_TAG, CLOSING_TAG),
    ("<seed:think>", "</seed:think>"),  # Seed-OSS
    ("<mm:think>", "</mm:think>"),  # MiniMax M3
    ("[THINK]", "[/THINK]"),  # Mistral
    ("<|channel>thought", "<channel|>"),  # Gemma
    ("<|START_THINKING|>", "<|END_THINKING|>"),  # Cohere
    ("<|content_thinking|>", "<|content_text|>"),  # Inkling
    # Only the final channel of gpt-oss answers. Without special tokens, the names run together.
    ("<|channel|>analysis", "<|channel|>final"),
    ("<|channel|>commentary", "<|channel|>final"),
    ("assistantanalysis", "assistantfinal"),
    ("assistantcommentary", "assistantfinal"),
    # Muse addresses its reasoning to itself.
    ("to=self<|message|>", "to=user<|message|>"),
    ("assistant to=self", "assistant to=user"),
)

# Plain words are markers only at the very start, and in a form that prose doesn't have.
_RUNS_ON = r"(?![\s:;,./)'’–—]|-\w)"
_FIRST_WORDS = re.compile(
    rf"\s*+(?:(?P<channel>(?:analysis|commentary){_RUNS_ON}|(?:analysis |commentary )?to=(?!user))"
    r"|(?P<final>final(?![a-z_ :;,./)'’-])|to=user(?!<\|message))"
    r"|(?P<gemma>thought\n)|(?P<heading>analysis\n)"
    r"|(?P<granite>Here(?: is|'s) my thought process:))"
)
_GRANITE_ENDS = ("Here is my response:", "Here's my response:")
_FINISHED = ("```", ".", "!", "]")
# What may stand between a closing marker and the answer, and after the answer.
_HEADER = re.compile(r"(?:[ \w]|<\|constrain\|>){0,30}<\|message\|>|\s*+<response>")
_FOOTER = "</response>"
_EMPTY = OPENING_TAG + CLOSING_TAG
_START_LENGTH = 100
# Blocks of reasoning in a row, each under a marker of its own.
_MOST_BLOCKS = 4

# Past this many of one marker, the rest are taken at their word.
_MOST_MARKERS = 200

_QUOTES = frozenset({"``", '""', "''", "“”", "‘’", "「」", "«»", "()", "**"})
# Not the end of a code block, a quotation or bold text, with another right after the marker.
_OPENS_A_QUOTE = re.compile(r"""(?:(?:\A|[\s(\[:,>\x80-\uffff])(?:[`*]{1,2}|["'])|[“‘「«(])\Z""")
_SENTENCE_BEFORE = re.compile(r"[a-z] ")
_SENTENCE_AFTER = re.compile(r"[,.;:)\"'`](?:\s|$)| [a-z]")
_TURN_STARTS = (">", "assistant")

# Different tags in one reply, and tags in the chat header before it.
_MOST_TAGS = 200
_MOST_HEADERS = 6
_BEFORE_TAG = re.compile(r"[\s\ufeff\u200b]{0,100}+(?:(?i:assistant|model):?\s{0,100}+)?")
_CHAT_HEADER = re.compile(
    r"s|bos|text|turn|im|sentence|header|.*(?:assistant|model|bot|role|id|token)"
)
# Any name of up to three letters is taken for HTML too.
_MARKUP = re.compile(
    r".{0,3}|html|head|body|main|title|header|section|article|details|summary|blockquote|center"
    r"|table|code|span|font|mark|small|strong|markdown|json|python|message|content|text|channel"
    r"|user|system|.*(?:tool|function|action).*"
)
_PLAIN_TAG = re.compile(r"<[a-z_:-]++>")
_PROSE = re.compile(r"\s{0,100}+(?:(?>[^\W\d_]|['’,.]){1,20}+ ){2}[^\W\d_]")


def split_reasoning(
    completion: str, require_end: bool = False, others: Markers = ()
) -> tuple[str, str | None]:
    """Return the reasoning, and the reply after it less tool calls: None if it never comes.

    A chat template may open the reasoning itself, and cut-off reasoning then shows no tag at all.
    `require_end` is for those templates. `others` are markers beside the known families'.
    """
    markers = [*MARKERS, *others]
    start = _reply_start(completion, markers, require_end)
    if start is None or (require_end and not start):
        return _unfinished(completion, completion)
    rest = completion[start:]
    if reopened := _end_of_any(rest, [opening for opening, _ in markers]):
        return _unfinished(completion, rest[reopened:])
    reasoning = completion[:start]
    for _, closing in markers:
        reasoning = reasoning.removesuffix(closing)
    if header := _HEADER.match(rest):
        rest = rest[header.end() :].rstrip().removesuffix(_FOOTER)
    return reasoning, without_tool_calls(rest)


def usual_reply(completion: str) -> str | None:
    """The reply, if the only markers and tokens are the tags around the reasoning.

    That is so for most completions, and much quicker to see than what else they might hold.
    """
    is_opened = completion.startswith(OPENING_TAG)
    end = completion.find("<", is_opened)
    if end <= len(OPENING_TAG) or not completion.startswith(CLOSING_TAG, end):
        return None
    if has_bracketed_token(completion) or (not is_opened and "assistant" in completion):
        return None
    if not is_opened and _opening_pair(completion):
        return None
    reply = completion[end + len(CLOSING_TAG) :]
    if reply[:1] != "\n" and _is_mention(completion, end, end + len(CLOSING_TAG)):
        return None
    return None if "<" in reply or "=" in reply or "assistant" in reply else reply


def open_marker(prompt: str, others: Markers = ()) -> str:
    """The marker with which a rendered prompt opens the reasoning for the model, if it does."""
    end = prompt.rstrip().removesuffix("<|message|>")
    openings = (opening for opening, _ in (*MARKERS, *others))
    listed = (each for each in openings if end.endswith(each.strip().removesuffix("<|message|>")))
    return next(listed, "") or _last_opening(end)


def opens_as_granite(text: str) -> bool:
    """Prose may begin so too, but a reply that was cut off is not given that doubt."""
    words = _FIRST_WORDS.match(text)
    return bool(words and words.lastgroup == "granite")


def ends_in_code(text: str) -> bool:
    """Whether a closed code block is the last thing in the text."""
    return text.rstrip().endswith("```") and not text.count("```") % 2


def _unfinished(completion: str, thoughts: str) -> tuple[str, str | None]:
    """A model may call a tool from within its reasoning. It has not been cut off then."""
    return completion, "" if has_tool_call(thoughts) else None


def _reply_start(text: str, markers: list[tuple[str, str]], is_opened: bool) -> int | None:
    """Where the reasoning ends: 0 if there is none, None if it never does.

    The markers of an unlisted family that the text uses are added to `markers`.
    """
    start = 0
    for _ in range(_MOST_BLOCKS):
        first = text[start : start + _START_LENGTH].lstrip()
        listed = [pair for pair in markers if first.startswith(pair[0])]
        # After the reasoning, a word in square brackets is just a heading.
        may_open = start <= len(_EMPTY) or first.startswith("<")
        pair = _opening_pair(text, start) if may_open and not listed else None
        if pair and pair[0] not in dict(markers):
            opening, closing = pair
            if closing is None:
                return None
            listed = [(opening, closing)]
            markers += listed
        # Reasoning may quote another family's marker, which doesn't end it.
        if not all(_end_of_last(text, closing, start) for _, closing in listed):
            return None
        if start and not listed:
            break
        start = _end_of_any(text, [closing for _, closing in markers])
        if not start and (unopened := _closing_pair(text)):
            markers.append(unopened)
            start = _end_of_last(text, unopened[1])
        if not start:
            break
        # An opening marker too many may be a slip, if the reply then ends with its answer.
        if _ends_inner_block(text[:start], markers, is_opened) and not ends_in_code(text[start:]):
            return None
    else:
        return None
    # A server may take an empty block of reasoning off a reply that has one of its own.
    is_first = not start or (start == len(_EMPTY) and text.startswith(_EMPTY))
    words = _FIRST_WORDS.match(text, start) if is_first else None
    return _after_words(text, words, start) if words else start


def _ends_inner_block(reasoning: str, markers: Markers, is_opened: bool) -> bool:
    last = (pair for pair in markers if reasoning.endswith(pair[1]) and _nests(*pair))
    return any(_stays_open(reasoning, *pair, is_opened) for pair in last)


def _nests(opening: str, closing: str) -> bool:
    """Whether each opening marker has a closing one, unlike channels that lead to one answer."""
    is_paired = TAG.fullmatch(opening) and TAG.fullmatch(closing) and read_tag(closing).closes
    return bool(is_paired)


def _after_words(text: str, words: re.Match[str], otherwise: int) -> int | None:
    """Where the reply starts in a text whose first words are the only marker."""
    kind, stripped = words.lastgroup, text.rstrip()
    if kind == "final":
        return words.end()
    if kind == "gemma":
        # Nothing shows where this reasoning ends, so only a code block at the very end answers.
        return stripped.rfind("```", 0, -3) if ends_in_code(stripped) else None
    if kind == "granite" and (end := _end_of_any(text, _GRANITE_ENDS)):
        return end
    # Prose too may begin with these words, but it doesn't stop in mid-sentence.
    return otherwise if kind != "channel" and stripped.endswith(_FINISHED) else None


def _end_of_any(text: str, markers: Sequence[str]) -> int:
    """Where the last of the markers ends, or 0."""
    end = 0
    # One search for what many markers share saves one for each of them.
    has_tags, has_role = "<" in text, "assistant" in text
    for marker in markers:
        may_occur = (has_tags or "<" not in marker) and (has_role or "assistant" not in marker)
        if may_occur:
            end = _end_of_last(text, marker, end) or end
    return end


def _is_mention(text: str, start: int, end: int) -> bool:
    """Whether the marker there stands in quotes, or in the middle of a sentence."""
    if not start:
        return False
    if text[start - 1] + text[end : end + 1] in _QUOTES:
        return _OPENS_A_QUOTE.search(text, max(0, start - 3), start) is not None
    return bool(_SENTENCE_BEFORE.match(text, start - 2) and _SENTENCE_AFTER.match(text, end))


def _end_of_last(text: str, marker: str, start: int = 0) -> int:
    """Where the last use of the marker ends, or 0."""
    # One character is found far more quickly than several.
    start = text.find(marker[0], start)
    at = text.rfind(marker, start) if start >= 0 else -1
    for _ in range(_MOST_MARKERS):
        if at < 0 or not _is_mention(text, at, at + len(marker)):
            break
        at = text.rfind(marker, start, at)
    return at + len(marker) if at >= 0 else 0


def _stays_open(text: str, opening: str, closing: str, is_opened: bool) -> bool:
    """Whether the last closing marker ends only an inner block. `is_opened`: by the template."""
    first = text.find(opening)
    if first < 0:
        return False
    # Reasoning of the reply's own would begin on a new line, or after a header.
    before = text[max(0, first - 100) : first].rpartition("\n")[2].strip()
    depth = int(is_opened and bool(before) and not before.endswith(_TURN_STARTS))
    if not depth and text.find(opening, first + 1) < 0:
        return False
    both = re.finditer(f"({re.escape(closing)})|{re.escape(opening)}", text)
    markers = list(islice(both, _MOST_MARKERS))
    for marker in markers:
        mentioned = _is_mention(text, *marker.span())
        if marker[1]:
            depth -= depth > mentioned
        elif not mentioned:
            before = text[max(0, marker.start() - 100) : marker.start()].rstrip()
            # A doubled marker opens nothing new, nor does the turn after a call from the reasoning.
            depth = max(depth, 1) if before.endswith((*_TURN_STARTS, opening)) else depth + 1
    return depth > 0 and len(markers) < _MOST_MARKERS


def _opening_pair(text: str, start: int = 0) -> tuple[str, str | None] | None:
    """The tag that opens reasoning right there, and the one that ends it if any does."""
    for _ in range(_MOST_HEADERS):
        before = _BEFORE_TAG.match(text, start)
        found = TAG.match(text, before.end() if before else start)
        if not found:
            return None
        tag, start = read_tag(found[0]), found.end()
        if tag.names_reasoning and not tag.closes:
            return found[0], _closing(text, found, tag)
        if not _CHAT_HEADER.fullmatch(tag.name):
            return _by_its_use(text, found, tag)
    return None


def _closing_pair(text: str) -> tuple[str, str] | None:
    """Of reasoning that the text ends but doesn't open: its opening tag, and its end.

    Where the text holds no opening tag at all, the end stands for both.
    """
    if not (written := _written(text, 0)):
        return None
    tags = {each: tag for each, tag in _read(written).items() if tag.names_reasoning}
    depths: Counter[str] = Counter()
    for found in (each for each in written if each[0] in tags):
        name, closes = tags[found[0]]
        if closes and depths[name]:
            depths[name] -= 1
        elif not _is_mention(text, *found.span()):
            if closes:
                opening = next((each for each in tags if tags[each] == (name, False)), found[0])
                return opening, found[0]
            depths[name] += 1
    return None


def _last_opening(prompt: str) -> str:
    """The tag that opens reasoning at the very end of a prompt, if one does."""
    for found in TAG.finditer(prompt, max(0, len(prompt) - 200)):
        tag = read_tag(found[0])
        if found.end() == len(prompt) and tag.names_reasoning and not tag.closes:
            return found[0]
    return ""


def _by_its_use(text: str, found: re.Match[str], tag: Tag) -> tuple[str, str | None] | None:
    """A tag whose name tells nothing opens reasoning if it sets prose apart from the reply."""
    is_known = tag.closes or tag.names_answer or _MARKUP.fullmatch(tag.name) or "think" in tag.name
    if is_known or not _PROSE.match(text, found.end()):
        return None
    closing = _closing(text, found, tag)
    if closing is None:
        # Other brackets also make headings, which nothing closes.
        is_cut = _PLAIN_TAG.fullmatch(found[0]) and not text.rstrip().endswith("```")
        return (found[0], None) if is_cut else None
    holds_sets = text.rstrip().endswith(closing) or text.count(closing) > 1
    return None if holds_sets else (found[0], closing)


def _closing(text: str, opening: re.Match[str], tag: Tag) -> str | None:
    tags = _read(_written(text, opening.end()))
    if own := next((each for each, other in tags.items() if other == (tag.name, True)), None):
        return own
    # Headings and special tokens last until the answer's. XML must be closed.
    if not tag.names_reasoning or (opening[0][0] == "<" and opening[0][1] not in "|｜"):
        return None
    alike = (each for each in tags if each[0] == opening[0][0] and each != "<answer>")
    return next((each for each in alike if _begins_the_answer(tags[each])), None)


def _begins_the_answer(tag: Tag) -> bool:
    return not tag.name if tag.closes else tag.names_answer


def _read(written: list[re.Match[str]]) -> dict[str, Tag]:
    """The different tags among them, from the last."""
    different = dict.fromkeys(found[0] for found in reversed(written))
    return {each: read_tag(each) for each in list(different)[:_MOST_TAGS]}


def _written(text: str, start: int) -> list[re.Match[str]]:
    """The tags from there on, if they are near the end of the text."""
    start = max(start, len(text) - MAX_CLOSING_DISTANCE)
    # Much quicker than the pattern is at passing over prose.
    brackets = "<[" if text.isascii() else BRACKETS
    starts = [at for bracket in brackets if (at := text.find(bracket, start)) >= 0]
    return list(TAG.finditer(text, min(starts))) if starts else []
