"""The Materials Project's formation energies, downloaded once."""

import csv
from collections.abc import Iterator
from functools import cache

from ..files.pinned import PinnedFile, download_pinned, find_pinned
from ..notices import logger
from .phases import Phase, atoms_of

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


@cache
def materials_project() -> tuple[dict[str, Phase], list[str]]:
    """Its phases, and the names of the stable ones."""
    phases = {name: Phase(name, energy, _error(name)) for name, energy in pinned_column("Ef")}
    return phases, [name for name, energy in pinned_column("Ed") if energy <= 0]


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


def pinned_column(kind: str) -> Iterator[tuple[str, float]]:
    for (held, _), pinned in PINNED_ENERGIES.items():
        if held == kind:
            if not (path := find_pinned(pinned)):
                logger.warning("Downloading %s", pinned.url)
                path = download_pinned(pinned)
            _, *rows = csv.reader(path.read_text("ascii").splitlines())
            yield from ((name, float(energy)) for name, energy in rows)
