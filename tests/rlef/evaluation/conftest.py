import json

import pytest

from synreason.files.row_writing import write_rows


@pytest.fixture
def save_run(tmp_path):
    """Write rows of (target, references, answer), where a set is formulas joined by spaces."""

    def sets(text):
        return [part.split() for part in text.split("|")]

    def save(name, rows, **record):
        path = tmp_path / f"{name}.jsonl"
        write_rows(
            path,
            (
                {
                    "target": target,
                    "references": sets(references),
                    "completion": answer and f"```python\n{json.dumps(sets(answer))}\n```",
                    **(more[0] if more else {}),
                }
                for target, references, answer, *more in rows
            ),
        )
        if record:
            whole = {"settings": {}, "expected_rows": len(rows), "rows": len(rows)} | record
            path.with_suffix(".run.json").write_text(json.dumps(whole))
        return path

    return save
