"""`data prepare`, killed before each change that it makes to the file system."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from synreason import InputError
from synreason.rlef.dataset.examples import read_split
from synreason.rlef.preparing.prepare import prepare

NOTES = {"notes.txt": b"mine"}
WAITING = "manifest.json.unfinished"
# What `data` may be after a kill, for each thing that it was before.
STATES = {
    "absent": {"absent", "new"},
    "notes": {"absent", "unfinished", "new"},
    "old": {"old", "unfinished", "new"},
    "half": {"unfinished", "new"},
}


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def write_dataset(folder, table):
    prepare(folder, sources=[str(table)], precedents=False)


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("kills")
    for name, metal in (("old", "Ba"), ("new", "Sr")):
        rows = [
            f"{metal}{other}O3,{metal}CO3 + {other}O2,{split}"
            for other, split in (("Ti", "train"), ("Zr", "validation"), ("Hf", "test"))
        ]
        rows.append(f"{metal}SnO3,{metal}CO3,train")
        (root / f"{name}.csv").write_text("\n".join(["target,precursors,split", *rows]))
        write_dataset(root / f"whole-{name}", root / f"{name}.csv")

    (root / "absent").mkdir()
    (root / "notes/data").mkdir(parents=True)
    for start in ("old", "half"):
        shutil.copytree(root / "whole-old", root / start / "data")
    (root / "half/data/manifest.json").rename(root / "half/data" / WAITING)
    shutil.rmtree(root / "half/data/trl")
    for start in ("notes", "old", "half"):
        (root / start / "data/notes.txt").write_bytes(NOTES["notes.txt"])
    program = [sys.executable, "-P", Path(__file__).with_name("killing.py"), root / "new.csv"]
    subprocess.run([*program, *(root / start for start in STATES)], check=True, timeout=600)
    return root


def state_of(data, old, new):
    """Trainers read the Parquet files without the manifest, so no state may hold a mix."""
    found = {name: text for name, text in contents(data).items() if name in new}
    assert found.items() <= old.items() or found.items() <= new.items()
    for trainer in ("trl", "verl"):
        assert len(list((data / trainer).glob("*.parquet"))) in (0, 3)
    try:
        read_split(data, "train")
    except InputError as error:
        if "Run that command again" in str(error):
            return "unfinished"
        assert not found and "synreason data prepare" in str(error)
        return "absent"
    assert found in (old, new)
    return "old" if found == old else "new"


@pytest.mark.parametrize("start", STATES)
def test_a_kill_leaves_no_mix_and_the_same_command_mends_it(root, start):
    old, new = contents(root / "whole-old"), contents(root / "whole-new")
    assert old.keys() == new.keys() and not old.items() & new.items()
    own = {} if start == "absent" else NOTES
    states = set()
    for folder in root.glob(f"{start}.[0-9]*"):
        data = folder / "data"
        states.add(state_of(data, old, new))
        assert own.items() <= contents(data).items()
        write_dataset(data, root / "new.csv")
        assert contents(data) == new | own
        assert not list(folder.rglob(".*"))
    assert states == STATES[start]
