"""Find in a training file what would break the reward, before any GPU is held."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from os import PathLike

from ..errors import InputError
from ..files.reading import read_rows
from ..files.row import Required, Row
from ..parsers.answers.answer import END_OF_TURN
from ..parsers.answers.reasoning import open_marker
from ..parsers.replies import read_reply
from ..scoring.asked import Asked, format_asked
from ..scoring.references import GroundTruth, read_truth, states_conditions
from ..scoring.scorer import Scorer
from .columns import is_other_task, read_prompt, read_verl_truth
from .scoring import OPEN_REASONING
from .templates import HIDDEN_MARKER, ChatFormat, scorer_after

TRAINERS = ("trl", "verl", "verifiers", "ms-swift", "openrlhf", "slime")

_LABEL_TRAINERS = ("openrlhf", "slime")
_PROMPTS = ("prompt", "messages", "input", "query")
_NO_TARGET = "there is no target, which chemistry checks and the reading of reactions use"
_NO_REFERENCES = "the list of references is empty, so no answer can match"
_NO_CONDITIONS = "no reference states a temperature or an atmosphere, so only the rank counts"
_ANSWER_IN_PROMPT = "the prompt holds a right answer, so a model that copies it is rewarded"
_SYSTEM_COLUMN = "ms-swift takes the column 'system' for the system prompt"
_TEMPLATE_OPENS = (
    "the chat template opens {} itself, so require_reasoning_end is on. Give the trainer's reward "
    "this tokenizer and these chat_template_kwargs too"
)
_NOT_ASKED = "the prompt asks for no temperature or atmosphere, which the reward needs"
_UNREAD_FORMAT = (
    "the prompt asks for conditions, which the parser {!r} can't read, and the row has no "
    "answer_format to say so. Prepare the dataset again, or use the parser 'conditions'"
)
_TARGET_COLUMN = (
    "ms-swift takes the column 'target' for the response and removes it, unless the prompts are "
    """in 'messages': pass --columns '{"prompt": "messages"}'"""
)


@dataclass(frozen=True)
class TrainerColumns:
    """The user's names for the columns. None stands for the trainer's usual name."""

    references: str | None = None
    target: str | None = None
    prompt: str | None = None


@dataclass
class Report:
    rows: int = 0
    other_tasks: int = 0
    problems: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def check_template(
    scorer: Scorer, chat: ChatFormat, trainer: str | None = None
) -> tuple[Scorer, list[str]]:
    """The scorer that an adapter makes for this model, and what its user should know."""
    prompt = chat.render()
    notes = []
    if opening := open_marker(prompt, scorer.config.reasoning_markers):
        notes.append(_TEMPLATE_OPENS.format(opening))
    if chat.hidden_marker and trainer in (None, "verl"):
        notes.append(HIDDEN_MARKER.format(chat.hidden_marker))
    return chat.scorer_for_text(scorer), notes


def check_file(
    path: str | PathLike[str],
    scorer: Scorer,
    trainer: str | None = None,
    columns: TrainerColumns = TrainerColumns(),
    data_sources: Collection[str] = (),
    encoding: str | None = None,
) -> Report:
    """Read every row as `trainer`'s adapter would; with no trainer, as its columns suggest.

    Other tasks' rows, as the adapter would take them under `data_sources`, are only counted.
    """
    report = Report()
    warned: Counter[str] = Counter()
    first_place: dict[str, str] = {}

    def refuse(error: InputError) -> None:
        report.rows += 1
        report.problems.append(str(error))

    for row in read_rows(path, _required(trainer, columns), on_bad_row=refuse, encoding=encoding):
        try:
            reader = trainer or _guess_trainer(row, columns)
            if _is_other_task(row, reader, columns, data_sources):
                report.other_tasks += 1
                continue
            warnings = _check_row(row, scorer, reader, columns)
        except InputError as error:
            refuse(error if str(error).startswith(row.place) else row.error(str(error)))
            continue
        report.rows += 1
        warned.update(warnings)
        for warning in warnings:
            first_place.setdefault(warning, row.place)
    if not report.rows:
        wanted = f"the data_source {' or '.join(data_sources)}" if data_sources else "references"
        report.problems.append(f"{path}: no row has {wanted}")
    report.warnings = [
        f"{first_place[warning]}{f' and {count - 1:,} more' if count > 1 else ''}: {warning}"
        for warning, count in warned.items()
    ]
    return report


def _required(trainer: str | None, columns: TrainerColumns) -> Required:
    prompt = columns.prompt or ("prompt" if trainer in ("trl", "verl", "verifiers") else _PROMPTS)
    if trainer == "verl":
        return ["data_source", prompt, "reward_model"]
    if trainer is None:
        references = columns.references or ("references", "reward_model", "label")
    else:
        references = columns.references or ("label" if trainer in _LABEL_TRAINERS else "references")
    return [prompt, references, *filter(None, [columns.target])]


def _guess_trainer(row: Row, columns: TrainerColumns) -> str:
    if columns.references or "references" in row:
        return "trl"
    return "verl" if "reward_model" in row else "openrlhf"


def _is_other_task(row: Row, trainer: str, columns: TrainerColumns, ours: Collection[str]) -> bool:
    source = row.get("data_source")
    if trainer not in ("trl", "ms-swift"):
        return bool(ours) and isinstance(source, str) and source not in ours
    references = row.get(columns.references or "references")
    return is_other_task(references, row.get(columns.target or "target"), source, ours)


def _check_row(row: Row, scorer: Scorer, trainer: str, columns: TrainerColumns) -> list[str]:
    """Raise if the row would fail; return what is merely suspect."""
    prompt = row.get(columns.prompt or next(name for name in _PROMPTS if name in row))
    messages = read_prompt(prompt)
    if trainer == "verl":
        label = _verl_label(row, prompt)
    elif trainer in _LABEL_TRAINERS:
        label = read_truth(row.get(columns.references or "label"))
    else:
        references = row.get(columns.references or "references")
        label = read_truth(references, row.get(columns.target or "target"), row.values)
    scorer.check(label)
    texts = [read_reply({"content": message["content"]}).text for message in messages]
    scorer = scorer.following(label.asked)
    if scorer.following(Asked(None, format_asked("".join(texts)))) is not scorer:
        raise InputError(_UNREAD_FORMAT.format(scorer.config.parser.name))
    copies = [turn for text in texts for turn in END_OF_TURN.split(text)]
    suspicions = {
        _NO_TARGET: label.target is None,
        _NO_REFERENCES: not label.references,
        _NO_CONDITIONS: scorer.needs_conditions and not states_conditions(label.references),
        _NOT_ASKED: scorer.needs_conditions and label.asked.answer_format == "sets",
        _ANSWER_IN_PROMPT: any(scorer.attempt(f"</think>{copy}", label).rank for copy in copies),
        _SYSTEM_COLUMN: trainer == "ms-swift" and "system" in row,
        _TARGET_COLUMN: trainer == "ms-swift" and "target" in row and "messages" not in row,
        OPEN_REASONING: scorer_after(scorer, prompt).fingerprint != scorer.fingerprint,
    }
    return [warning for warning, applies in suspicions.items() if applies]


def _verl_label(row: Row, prompt: object) -> GroundTruth:
    if not row.text("data_source"):
        raise InputError('verl needs a data_source, such as "synreason"')
    if isinstance(prompt, str):
        raise InputError('verl needs the prompt as messages: [{"role": "user", "content": ...}]')
    return read_verl_truth(row.get("reward_model"), row.get("extra_info"))
