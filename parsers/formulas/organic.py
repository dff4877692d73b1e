"""The names of simple chain compounds: alkanes, alcohols, ketones, acids, amines, ammoniums."""

import re

from .trivial_names import TRIVIAL_NAMES
from .vocabulary import Ion

_STEMS = "meth eth prop but pent hex hept oct non dec undec dodec".split()
_CARBONS = {stem: n for n, stem in enumerate(_STEMS, start=1)} | {"hexadec": 16, "octadec": 18}
_STEM = f"({'|'.join(_CARBONS)})"
# Isomers have one composition, so the places of the groups are passed over.
_ISOMER = r"(?:n|iso|i|sec|tert|t|[1-9](?:,[1-9]){0,2})?"
_CHAIN = re.compile(
    rf"{_ISOMER}{_STEM}(?:ane?{_ISOMER}(ol|diol|triol|one|oicacid|dioicacid)?|yl(alcohol))"
)
_AMINE = re.compile(rf"(di|tri)?{_ISOMER}{_STEM}ylamine")
_HYDROHALIDE = re.compile(r"(.+(?:amine|azine|idine|cine))(mono|di)?hydro?(chlor|brom|iod)ide")
_GROUPS = {None: 1, "mono": 1, "di": 2, "tri": 3, "tetra": 4}
_HALOGENS = {"chlor": "Cl", "brom": "Br", "iod": "I"}


def _times(part: str, count: int) -> str:
    return "" if not count else part if count == 1 else f"{part}{count}"


def _alkyls(carbons: int, count: int = 1) -> str:
    alkyl = f"{_times('C', carbons)}H{2 * carbons + 1}"
    return alkyl if count == 1 else f"({alkyl}){count}"


AMMONIUMS = {
    f"{prefix or ''}{isomer}{stem}ylammonium": Ion(
        f"{_alkyls(_CARBONS[stem], count)}N{_times('H', 4 - count)}", 1
    )
    for prefix, count in _GROUPS.items()
    for stem in ("meth", "eth", "prop", "but", "hex", "oct")
    for isomer in ("", "n")
    if prefix != "mono"
}


def read_organic(name: str) -> str | None:
    """The formula for a name in lower case, without spaces or hyphens."""
    if salt := _HYDROHALIDE.fullmatch(name):
        base = TRIVIAL_NAMES.get(salt[1]) or read_organic(salt[1])
        return base and f"{base}·{'2' if salt[2] == 'di' else ''}H{_HALOGENS[salt[3]]}"
    if amine := _AMINE.fullmatch(name):
        count = _GROUPS[amine[1]]
        return f"{_alkyls(_CARBONS[amine[2]], count)}N{_times('H', 3 - count)}"
    if not (chain := _CHAIN.fullmatch(name)):
        return None
    n, ending = _CARBONS[chain[1]], chain[2] or chain[3]
    if ending in ("ol", "alcohol"):
        return f"{_alkyls(n)}OH"
    # The hydrogen lost, the oxygen gained, and the shortest chain that has room.
    lost, oxygen, shortest = {
        None: (0, 0, 1),
        "diol": (0, 2, 2),
        "triol": (0, 3, 3),
        "one": (2, 1, 3),
        "oicacid": (2, 2, 1),
        "dioicacid": (4, 4, 2),
    }[ending]
    return f"{_times('C', n)}H{2 * n + 2 - lost}{_times('O', oxygen)}" if n >= shortest else None
