"""A benchmark as a prepared dataset, to train on."""

from pathlib import Path

from ...files.pinned import download_pinned
from ...scoring.scorer import Scorer
from ..dataset.releases import CREDIT, RELEASES
from ..dataset.splits import SPLITS, draw
from ..dataset.writing import Manifest, refuse_other_files, write_dataset
from ..prompts.prompt import Prompt, load_prompt
from .folds import Chosen, Download, merge

# Trainers need a validation split, so it is drawn from training where the authors give none.
_VALIDATION_SHARE = 0.05


def export_benchmark(
    name: str,
    out: str | Path,
    *,
    fold: int = 1,
    prompt: str | Path | Prompt = "paper",
    scorer: Scorer | None = None,
    download: Download = download_pinned,
) -> Manifest:
    """Write one fold to `out`, whole or not at all, and return the manifest."""
    chosen, template = Chosen(name, fold, scorer, download), load_prompt(prompt)
    refuse_other_files(Path(out))
    splits, dropped = {}, []
    rows: dict[object, int] = {}
    # The test split comes first, so that each file is counted for the split that it holds.
    for split in reversed(SPLITS):
        reports = chosen.reports(fold, split)
        splits[split], unread = merge(reports, chosen.scorer.reader)
        release = next(reversed(chosen.files))
        rows[release] = rows.get(release, 0) + len(reports)
        dropped += [{"file": release.file_name, "split": split, **row} for row in unread]
    if not splits["validation"]:
        train = splits["train"]
        held = {each.target for each in train if draw(each.target, 0) < _VALIDATION_SHARE}
        splits["validation"] = [each for each in train if each.target in held]
        splits["train"] = [each for each in train if each.target not in held]
    sources = [
        {
            "file": release.file_name,
            "sha256": release.sha256,
            "credit": CREDIT if release in RELEASES.values() else chosen.benchmark.credit,
            "rows": rows.get(release, 0),
        }
        for release in chosen.files
    ]
    return write_dataset(out, splits, template, sources, {"benchmark": name, "fold": fold}, dropped)
