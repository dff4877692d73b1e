import fcntl
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from synreason import InputError
from synreason.files.writing import (
    atomic_folder,
    atomic_write,
    json_line,
    refuse_overwriting,
    to_json,
    write_text,
)


def contents(folder):
    return {
        str(path.relative_to(folder)): path.read_text()
        for path in folder.rglob("*")
        if path.is_file()
    }


def test_an_interrupted_write_leaves_the_old_file_and_no_draft(tmp_path):
    write_text(tmp_path / "a", "old")
    with pytest.raises(KeyboardInterrupt), atomic_write(tmp_path / "a") as file:
        file.write("new")
        raise KeyboardInterrupt
    assert contents(tmp_path) == {"a": "old"}


def test_a_write_follows_a_link_and_keeps_permissions(tmp_path):
    real, link = tmp_path / "deep" / "real", tmp_path / "link"
    write_text(real, "old")
    real.chmod(0o600)
    link.symlink_to(real)
    write_text(link, "new")
    assert link.is_symlink()
    assert real.read_text() == "new"
    assert real.stat().st_mode & 0o777 == 0o600


def test_a_new_file_has_the_usual_permissions(tmp_path):
    (tmp_path / "usual").touch()
    write_text(tmp_path / "a", "new")
    assert (tmp_path / "a").stat().st_mode == (tmp_path / "usual").stat().st_mode


def test_a_folder_keeps_the_entries_that_were_not_written(tmp_path):
    write_text(tmp_path / "notes", "mine")
    write_text(tmp_path / "sub" / "stale", "old")
    with atomic_folder(tmp_path) as draft:
        write_text(draft / "sub" / "fresh", "new")
    assert contents(tmp_path) == {"notes": "mine", "sub/fresh": "new"}


def test_a_failed_folder_never_appears(tmp_path):
    with pytest.raises(KeyboardInterrupt), atomic_folder(tmp_path / "out") as draft:
        write_text(draft / "a", "new")
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("has_moved", [False, True])
@pytest.mark.parametrize(
    ("manifest", "old", "failing_move"),
    [
        *((None, ["a", "c"], move) for move in range(5)),
        *(("a", ["a", "c"], move) for move in range(6)),
        *(("a", ["a.unfinished", "c"], move) for move in range(4)),
    ],
)
def test_a_swap_interrupted_at_any_step_is_undone(
    tmp_path, monkeypatch, manifest, old, failing_move, has_moved
):
    for name in old:
        write_text(tmp_path / name, "old")
    moves, rename = iter(range(100)), Path.rename

    def interrupted(source, destination):
        is_failing = next(moves) == failing_move
        if has_moved or not is_failing:
            rename(source, destination)
        if is_failing:
            raise KeyboardInterrupt

    monkeypatch.setattr(Path, "rename", interrupted)
    with pytest.raises(KeyboardInterrupt), atomic_folder(tmp_path, manifest) as draft:
        for name in "abc":
            write_text(draft / name, "new")
    # Of a killed run's manifest, only the name is ever read.
    assert contents(tmp_path) == {name: "new" if "." in name else "old" for name in old}


def test_a_swap_keeps_other_writers_out(tmp_path, monkeypatch):
    moves, rename = [], Path.rename

    def watched(source, destination):
        descriptor = os.open(tmp_path, os.O_RDONLY)
        with pytest.raises(BlockingIOError):
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        os.close(descriptor)
        moves.append(rename(source, destination))

    monkeypatch.setattr(Path, "rename", watched)
    with atomic_folder(tmp_path) as draft:
        write_text(draft / "a", "new")
    assert moves == [tmp_path / "a"]


def test_a_json_line_is_strict_json_on_one_line():
    line = json_line({"text": "·\ud83d\u2028", "loss": float("nan"), "ranks": np.array([1, 2])})
    assert len(line.encode().decode().splitlines()) == 1
    assert json.loads(line) == {"text": "·\ud83d\u2028", "loss": None, "ranks": [1, 2]}


@pytest.mark.parametrize("outputs", [["./in"], ["out", None, "out"]])
def test_an_output_may_not_replace_an_input_or_another_output(outputs):
    with pytest.raises(InputError, match="already uses the file"):
        refuse_overwriting(["in"], outputs)


@pytest.mark.parametrize("opener", [atomic_write, atomic_folder])
def test_a_rerun_clears_a_killed_runs_draft_but_not_a_living_ones(tmp_path, opener):
    path = tmp_path / "out[1]"
    code = (
        f"import os, sys; from synreason.files.writing import {opener.__name__} as opener\n"
        "with opener(sys.argv[1]): os.kill(os.getpid(), 9)"
    )
    subprocess.run([sys.executable, "-c", code, path], check=False)
    (abandoned,) = tmp_path.iterdir()
    (theirs := tmp_path / ".out[1].download.part").touch()
    with pytest.raises(KeyboardInterrupt), opener(path):
        (living,) = set(tmp_path.iterdir()) - {theirs}
        assert living != abandoned
        with opener(path):
            pass
        assert living.exists()
        raise KeyboardInterrupt
    assert set(tmp_path.iterdir()) == {path, theirs}


def test_json_holds_no_code_that_a_terminal_obeys():
    for code in "\x1b\x7f\x9b":
        assert to_json({code: code}).isprintable()
        assert json.loads(to_json({code: code})) == {code: code}
