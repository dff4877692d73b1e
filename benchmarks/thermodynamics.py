"""Measures the check `thermodynamics`, and what driving force would do as a reward.

    python benchmarks/thermodynamics.py DATASET [--show-rejected]
    python benchmarks/thermodynamics.py --fit-volumes

DATASET is a folder from `synreason data prepare`. $SYNREASON_DATA_DIR holds energies/tm_rxns.csv
(Bartel-Group/synth_assess) and energies/OQMD_Volume_per_atom_val.csv (anthony-wang/CrabNet).
"""

import argparse
import os
import random
import time
from collections import Counter
from pathlib import Path
from statistics import fmean, median

import numpy as np
from scipy.stats import spearmanr

from synreason import Formula, Scorer, normalize
from synreason.chemistry.energetics import ReactionEnergy
from synreason.chemistry.equation import Route, UnbalancedError, solve
from synreason.chemistry.formula import host_of
from synreason.chemistry.phases import shares_of
from synreason.chemistry.sources import VOLATILE_ELEMENTS, for_the_host
from synreason.cli.output import print_table
from synreason.files.reading import read_rows
from synreason.parsers.formulas.targets import TargetReading
from synreason.rewards.base import Synthesis
from synreason.rewards.thermodynamics import Thermodynamics
from synreason.rlef import Baseline, read_split

Recipe = tuple[list[Formula], Formula]
Row = tuple[str, str]
SCORER = Scorer()
FIRING_K = 1200


def share(count: int, total: int) -> str:
    return f"{count / total:.2%} ({count:,} of {total:,})"


def energy_of(check: Thermodynamics, precursors: list[Formula], target: Formula) -> ReactionEnergy:
    every = frozenset(precursors)
    synthesis = Synthesis(TargetReading(target), every, every, precursors, Route(), None, None)
    return check.energy(synthesis)


def balances(precursors: list[Formula], target: Formula) -> bool:
    try:
        return bool(solve(precursors, target, Route()))
    except UnbalancedError:
        return False


def literature(dataset: Path) -> list[Recipe]:
    return [
        (for_the_host(map(normalize, reference), target), host_of(target))
        for split in ("train", "validation", "test")
        for example in read_split(dataset, split)
        for target in [SCORER.read_target(example.target).material]
        for reference in example.references
    ]


def measure_literature(check: Thermodynamics, recipes: list[Recipe], show: bool) -> list[Row]:
    recipes = [recipe for recipe in recipes if balances(*recipe)]
    start = time.process_time()
    energies = [energy_of(check, *recipe) for recipe in recipes]
    spent = time.process_time() - start
    verdicts = Counter(energy.verdict for energy in energies)
    exact = sum(bool(e.origins) and "hull" not in e.origins.values() for e in energies)
    for (precursors, target), energy in zip(recipes, energies, strict=True):
        if show and energy.verdict != "pass":
            print(target, "from", *precursors, f"is {energy.reason}")
    return [
        ("balanced recipes decided", share(len(recipes) - verdicts["unknown"], len(recipes))),
        ("  with exact energies alone", share(exact, len(recipes))),
        ("  rejected", share(verdicts["fail"], len(recipes))),
        ("CPU time for a new reaction, with its balancing", f"{1e3 * spent / len(recipes):.2f} ms"),
    ]


def measure_oxides_alone(check: Thermodynamics, recipes: list[Recipe]) -> list[Row]:
    """Each element comes as the oxide that the literature uses most."""
    uses = Counter(precursor for precursors, _ in recipes for precursor in precursors)
    oxides: dict[str, Formula] = {}
    for formula, _ in uses.most_common():
        if len(formula.elements) == 2 and "O" in formula.elements:
            oxides.setdefault(*formula.elements.keys() - {"O"}, formula)
    usable = oxides.keys() - VOLATILE_ELEMENTS
    targets = [t for t in dict.fromkeys(t for _, t in recipes) if t.elements.keys() <= usable]
    passed = [check.verdict(frozenset(oxides[s] for s in t.elements), t).passed for t in targets]
    return [("oxygen-free targets from oxides rejected", share(passed.count(False), len(passed)))]


def at(energy: ReactionEnergy, kelvin: float) -> float:
    return float(np.interp(kelvin, list(energy.free_energy), list(energy.free_energy.values())))


def measure_agreement(check: Thermodynamics, path: Path) -> list[Row]:
    ours, theirs, rows = [], [], list(read_rows(path))
    for row in rows:
        terms = row.text("rxn").partition(" -> ")[0].split(" + ")
        precursors = [composition(term.split()[-1]) for term in terms]
        energy = energy_of(check, precursors, composition(row.text("target")))
        if energy.free_energy:
            ours.append(at(energy, float(row.text("temperature"))))
            theirs.append(float(row.text("dG_rxn")))
    error = median(abs(a - b) for a, b in zip(ours, theirs, strict=True))
    return [
        ("published reaction energies compared", share(len(ours), len(rows))),
        ("  rank correlation", f"{spearmanr(ours, theirs).statistic:.3f}"),
        ("  median difference", f"{1e3 * error:.0f} meV/atom"),
    ]


def composition(text: str) -> Formula:
    from pymatgen.core.composition import Composition

    return Formula(Composition(text).get_el_amt_dict())


def measure_as_reward(check: Thermodynamics, dataset: Path) -> list[Row]:
    baseline, shuffler = Baseline(read_split(dataset, "train")), random.Random(0)
    ranks: dict[str, list[float]] = {"as counted": [], "shuffled": [], "by driving force": []}
    elements_win = []
    for example in read_split(dataset, "validation"):
        target = SCORER.read_target(example.target).material

        def energy(precursors: frozenset[Formula], target: Formula = target) -> float:
            curve = energy_of(check, for_the_host(precursors, target), host_of(target))
            return curve.free_energy.get(FIRING_K, float("inf"))

        references = {frozenset(map(normalize, each)) for each in example.references}
        suggestions = baseline.suggest(example.target)
        sets = [frozenset(map(normalize, each.precursors)) for each in suggestions]
        energies = {each: energy(each) for each in sets}
        orders = sets, shuffler.sample(sets, len(sets)), sorted(sets, key=energies.__getitem__)
        for found, order in zip(ranks.values(), orders, strict=True):
            found.append(next((1 / n for n, s in enumerate(order, 1) if s in references), 0.0))
        if "O" in target.elements:
            elements = frozenset(Formula({s: 1}) for s in target.elements if s != "O")
            elements_win.append(
                energy(elements) < min([*energies.values(), *map(energy, references)])
            )
    return [
        *((f"MRR of the baseline's ten, {name}", f"{fmean(r):.3f}") for name, r in ranks.items()),
        (
            "oxides for which elements + O2 beat them all",
            share(sum(elements_win), len(elements_win)),
        ),
    ]


def fit_volumes(path: Path) -> None:
    """Least squares on the relative error, apart for compounds without oxygen and with it."""
    rows = [(shares_of(r.text("formula")), float(r.text("target"))) for r in read_rows(path)]
    symbols = sorted({symbol for shares, _ in rows for symbol in shares})
    fits = []
    for has_oxygen in (False, True):
        kept = [(shares, volume) for shares, volume in rows if ("O" in shares) == has_oxygen]
        matrix = np.array([[shares.get(s, 0) / volume for s in symbols] for shares, volume in kept])
        fits.append(np.linalg.lstsq(matrix, np.ones(len(kept)), rcond=None)[0])
        print(f"median error {np.median(abs(matrix @ fits[-1] - 1)):.1%}")
    print(*(f"{s}:{a:.1f}:{b:.1f}" for s, a, b in zip(symbols, *fits, strict=True)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path, nargs="?")
    parser.add_argument("--show-rejected", action="store_true", help="list what does not pass")
    parser.add_argument(
        "--fit-volumes", action="store_true", help="print chemistry/energetics.py's"
    )
    options = parser.parse_args()
    folder = Path(os.environ.get("SYNREASON_DATA_DIR") or parser.error("set SYNREASON_DATA_DIR"))
    if options.fit_volumes:
        return fit_volumes(folder / "energies" / "OQMD_Volume_per_atom_val.csv")
    if options.dataset is None:
        parser.error("give a prepared dataset")
    start = time.process_time()
    check = Thermodynamics()
    rows = [("CPU time to load the table", f"{time.process_time() - start:.1f} s")]
    recipes = literature(options.dataset)
    rows += measure_literature(check, recipes, options.show_rejected)
    rows += measure_oxides_alone(check, recipes)
    rows += measure_agreement(check, folder / "energies" / "tm_rxns.csv")
    rows += measure_as_reward(check, options.dataset)
    return print_table(["thermodynamics", ""], rows)


if __name__ == "__main__":
    main()
