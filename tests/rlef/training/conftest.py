import json
from itertools import product
from pathlib import Path

import pytest
from click.testing import CliRunner

from synreason.cli.main import main
from synreason.rlef.preparing.options import PrepareOptions
from synreason.rlef.preparing.prepare import prepare

FIRST = ("Mg", "Ca", "Sr", "Ba", "Zn", "Cd", "Pb", "Mn", "Co", "Ni")
SECOND = ("Ti", "Zr", "Hf", "Sn", "Ge", "Si", "Ce", "Ru", "Ir", "Te")


@pytest.fixture(scope="session")
def lab_data(tmp_path_factory):
    """Model-written recipes for ABO3: all from the carbonate, and some from other salts too."""
    folder = tmp_path_factory.mktemp("lab")
    rows = [
        {"target": f"{a}{b}O3", "precursors": [source, f"{b}O2"]}
        for (i, a), (j, b) in product(enumerate(FIRST), enumerate(SECOND))
        for source in [f"{a}CO3", *[f"{a}(NO3)2", f"{a}O"] * ((i + j) % 2)]
    ]
    (folder / "recipes.jsonl").write_text("\n".join(map(json.dumps, rows)))
    prepare(folder / "data", PrepareOptions(sources=(str(folder / "recipes.jsonl"),)))
    return folder / "data"


@pytest.fixture(scope="session")
def seconds():
    return Path(__file__).parent / "seconds.toml"


@pytest.fixture(scope="session")
def cli():
    return lambda *arguments: CliRunner().invoke(main, [str(each) for each in arguments])


@pytest.fixture(scope="session")
def finished(cli, seconds, lab_data, tmp_path_factory):
    """The folder of one whole run. Copy it before changing it."""
    folder = tmp_path_factory.mktemp("runs") / "finished"
    result = cli("train", seconds, "--data", lab_data, "--out", folder)
    assert result.exit_code == 0, (result.output, result.exception)
    assert "GRPO's gain in MRR" in result.stdout
    return folder
