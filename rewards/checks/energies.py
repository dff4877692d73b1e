"""Where formation energies come from."""

import csv
import hashlib
import logging
import math
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, lru_cache
from numbers import Real
from pathlib import Path

from ...chemistry.formula import Formula, FormulaError
from ...chemistry.phases import Phase, PhaseTable, atoms_of, phase_name
from ...errors import InputError, PluginError, SynreasonError
from ...files.pinned import PinnedFile, download_pinned, find_pinned
from ...files.reading import read_rows
from ...files.text import excerpt
from ...parsers.component import Component
from ...parsers.formulas.reader import read_formula
from ...parsers.formulas.spelling import Spelling

_CRABNET = (
    "https://raw.githubusercontent.com/anthony-wang/CrabNet/"
    "457b4d4835737ecbe4dd33e53174bd818bd82143/data/benchmark_data"
)
# Formation (Ef) and decomposition (Ed) energies of the Materials Project, CC BY 4.0.
PINNED_ENERGIES = {
    (kind, part): PinnedFile(
        f"energies/CritExam__{kind}_{part}.csv",
        sha256,
        size,
        _CRABNET,
        f"CritExam__{kind}/{part}.csv",
    )
    for kind, part, size, sha256 in (
        (
            "Ef",
            "train",
            1747034,
            "717892455f5474fb98d952b2824b09e2abae21d4893eebc5f0e16b5042a9f168",
        ),
        ("Ef", "val", 374526, "f641c56947685fad49aaf13c31b098593a708d8aff19cf271b2239251d9d6a3a"),
        ("Ef", "test", 374617, "92052ffc5bad988371946b1c98a605addf88fd2894e2319ed1a39653cecb0f43"),
        (
            "Ed",
            "train",
            1786856,
            "b8de276563588969f9b8a9f7fb59059e2b445da22f4bc84beed5d4b8d3b16934",
        ),
        ("Ed", "val", 382486, "be508d700c294fffa382887f37dbc1aded4ad2a5f5ab526bad60d987f5a6d7f0"),
        ("Ed", "test", 383166, "ebe21e71b66eb534c9f53c4e682c3661ed402204805e7a74bf17d03639a978ab"),
    )
}
# How much too stable the Materials Project makes each ion, in eV, beside measured gases.
_CARBONATE_ERROR = 0.83
_NITRATE_ERROR = 2.2

_KJ_PER_MOL_IN_EV = 96.485
# No compound comes near it, so a larger value is in other units, or is a total energy.
_MOST_EV_PER_ATOM = 5.0


class EnergySource(Component):
    """A table of formation energies for the check `thermodynamics`."""

    @abstractmethod
    def __call__(self) -> Mapping[str, float]:
        """Return formation energies of solids at 0 K, in eV an atom, by formula."""

    def __hash__(self) -> int:
        return hash(type(self))


class MaterialsProject(EnergySource):
    """85,014 compositions from the Materials Project, downloaded once."""

    name = "materials_project"

    def __call__(self) -> Mapping[str, float]:
        return dict(_pinned_column("Ef"))


class EnergyFile(EnergySource):
    """Your own file, with the columns `formula`, and `ev_per_atom` or `kj_per_mol`."""

    name = "file"

    path: Path

    def __call__(self) -> Mapping[str, float]:
        energies: dict[str, float] = {}
        for row in read_rows(self.path, ["formula", ("ev_per_atom", "kj_per_mol")]):
            text, per_atom, per_mole = map(row.text, ("formula", "ev_per_atom", "kj_per_mol"))
            if bool(per_atom) == bool(per_mole):
                raise row.error("give one energy, as ev_per_atom or as kj_per_mol")
            try:
                energy = float((per_atom or per_mole).replace("−", "-").replace(",", "."))
            except ValueError:
                raise row.error(f"{excerpt(per_atom or per_mole)} is not a number") from None
            if per_mole and "," in per_mole and len(per_mole.rpartition(",")[2]) == 3:
                raise row.error(f"the comma in {per_mole!r} could mark decimals or thousands")
            try:
                if per_mole:
                    energy /= _KJ_PER_MOL_IN_EV * float(sum(_read(text).elements.values()))
                _phase(text, energy)
            except InputError as error:
                raise row.error(str(error)) from None
            energies[text] = min(energy, energies.get(text, math.inf))
        return energies


def load_energies(sources: Sequence[EnergySource]) -> tuple[PhaseTable, str]:
    """One table, in which later sources replace earlier ones' entries, and a hash of its numbers.

    Only the Materials Project is complete enough to stand for a hull.
    """
    return _joined(
        tuple(None if type(each) is MaterialsProject else _phases(each) for each in sources)
    )


@lru_cache(maxsize=4)
def _joined(layers: tuple[tuple[Phase, ...] | None, ...]) -> tuple[PhaseTable, str]:
    phases: dict[str, Phase] = {}
    on_hull: list[str] = []
    for layer in layers:
        phases |= _materials_project()[0] if layer is None else {p.name: p for p in layer}
        on_hull += _materials_project()[1] if layer is None else [p.name for p in layer]
    table = PhaseTable(phases, dict.fromkeys(on_hull) if None in layers else ())
    return table, hashlib.sha256(repr(layers).encode()).hexdigest()


def _phases(source: EnergySource) -> tuple[Phase, ...]:
    """Of several forms of one composition, the stablest counts."""
    try:
        phases = sorted((_phase(text, energy) for text, energy in source().items()), reverse=True)
    except Exception as error:
        if isinstance(source, EnergyFile) and isinstance(error, SynreasonError):
            raise
        raise PluginError(f"the energies {source.name!r} failed: {error}") from error
    return tuple({phase.name: phase for phase in phases}.values())


def _phase(text: str, energy: float) -> Phase:
    if not isinstance(energy, Real) or not abs(energy) <= _MOST_EV_PER_ATOM:
        raise InputError(f"{excerpt(energy)} for {excerpt(text)} is no formation energy in eV/atom")
    formula = _read(text)
    if formula.water or formula.unknown_water:
        raise InputError(f"{formula} would count as its dry salt and water: list the dry salt")
    return Phase(phase_name(formula.elements), float(energy))


def _read(text: str) -> Formula:
    try:
        return read_formula(Spelling()(text))
    except FormulaError as error:
        raise InputError(f"can't read {excerpt(text)}: {error}") from None


@cache
def _materials_project() -> tuple[dict[str, Phase], list[str]]:
    """Its phases, and the names of the stable ones."""
    phases = {name: Phase(name, energy, _error(name)) for name, energy in _pinned_column("Ef")}
    return phases, [name for name, energy in _pinned_column("Ed") if energy <= 0]


def _error(name: str) -> float:
    if "O" not in name or ("C" not in name and "N" not in name):
        return 0.0
    atoms = atoms_of(name)
    carbon, hydrogen, nitrogen, oxygen = (atoms.get(symbol, 0) for symbol in "CHNO")
    if nitrogen:  # ammonium, amides and nitrides have less oxygen
        is_nitrate = oxygen - hydrogen / 2 >= 2.5 * nitrogen and hydrogen < 4 * nitrogen
        error = _NITRATE_ERROR * nitrogen * is_nitrate
    else:
        error = _CARBONATE_ERROR * carbon * (oxygen - hydrogen / 2 > 2 * carbon)
    return error / sum(atoms.values())


def _pinned_column(kind: str) -> Iterator[tuple[str, float]]:
    for (held, _), pinned in PINNED_ENERGIES.items():
        if held == kind:
            if not (path := find_pinned(pinned)):
                logging.getLogger("synreason").warning("Downloading %s", pinned.url)
                path = download_pinned(pinned)
            _, *rows = csv.reader(path.read_text("ascii").splitlines())
            yield from ((name, float(energy)) for name, energy in rows)
