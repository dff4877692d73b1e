"""What the tests of the examples share, in the main environment and in verl's own."""

import re
import shlex
from itertools import product
from pathlib import Path

from click.testing import CliRunner

from synreason.cli.main import main

EXAMPLES = Path(__file__).parents[2] / "examples"
METALS = ("Mg", "Ca", "Sr", "Ba", "Pb", "Mn")
_TETRAVALENT = ("Ti", "Zr", "Hf", "Sn", "Ge", "Si")


def prepare_as_told(example, *further):
    """Run the example's own `data prepare` in the current folder, on model-written recipes."""
    rows = [f"{a}{b}O3,{a}CO3 + {b}O2" for a, b in product(METALS, _TETRAVALENT)]
    Path("recipes.csv").write_text("\n".join(["target,precursors", *rows]))
    [command] = re.findall(r"synreason (data prepare .*)", example.read_text())
    assert command in (EXAMPLES / "README.md").read_text()
    result = CliRunner().invoke(main, [*shlex.split(command), "--source", "recipes.csv", *further])
    assert result.exit_code == 0, result.output
