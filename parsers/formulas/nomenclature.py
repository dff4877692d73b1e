"""Builds a formula from a chemical name: a salt, a double salt, a binary or a simple organic."""

import re
from math import gcd
from typing import NamedTuple

from ...chemistry.elements import NAMES, SYMBOLS
from . import vocabulary as words
from .grammar import COUNT
from .vocabulary import Ion, any_of

# In Stock's names the numeral picks the ion: sulfate(IV) is sulfite.
_BY_NUMERAL = {
    ("sulfate", 4): words.ANIONS["sulfite"],
    ("hydrogensulfate", 4): words.ANIONS["hydrogensulfite"],
    ("selenate", 4): words.ANIONS["selenite"],
    ("tellurate", 4): words.ANIONS["tellurite"],
    ("nitrate", 3): words.ANIONS["nitrite"],
    ("chlorate", 1): words.ANIONS["hypochlorite"],
    ("chlorate", 3): words.ANIONS["chlorite"],
    ("chlorate", 7): words.ANIONS["perchlorate"],
    ("iodate", 7): words.ANIONS["periodate"],
    ("rhenate", 7): words.ANIONS["perrhenate"],
    ("manganate", 7): words.ANIONS["permanganate"],
    ("manganate", 6): Ion("MnO4", 2),
    ("ferrate", 6): Ion("FeO4", 2),
    ("thiosulfate", 6): words.ANIONS["thiosulfate"],
    ("peroxodisulfate", 6): words.ANIONS["persulfate"],
}
_OXYANION = re.compile(r"(?:H(\d?))?[A-Z][a-z]?(\d*)O(\d*)")

_LIGANDS = {"fluoro": "F", "chloro": "Cl", "bromo": "Br", "iodo": "I", "cyano": "(CN)"}
# The central atom, and the state that it has with so many ligands if no numeral says.
_CENTRES: dict[str, tuple[str, dict[int, int]]] = {
    "borate": ("B", {4: 3}),
    "aluminate": ("Al", {4: 3, 6: 3}),
    "silicate": ("Si", {6: 4}),
    "germanate": ("Ge", {6: 4}),
    "stannate": ("Sn", {6: 4}),
    "titanate": ("Ti", {6: 4}),
    "zirconate": ("Zr", {6: 4}),
    "phosphate": ("P", {6: 5}),
    "arsenate": ("As", {6: 5}),
    "antimonate": ("Sb", {6: 5}),
    "niobate": ("Nb", {7: 5}),
    "tantalate": ("Ta", {7: 5}),
    "aurate": ("Au", {2: 1, 4: 3}),
    "palladate": ("Pd", {4: 2, 6: 4}),
    "platinate": ("Pt", {4: 2, 6: 4}),
    "nickelate": ("Ni", {4: 2}),
    "iridate": ("Ir", {}),
    "ferrate": ("Fe", {}),
    "cobaltate": ("Co", {}),
}
_COMPLEX = f"(?:{'|'.join(words.COUNTS)})(?:{'|'.join(_LIGANDS)})(?:{'|'.join(_CENTRES)})"
_COMPLEX_PARTS = re.compile(_COMPLEX.replace("?:", ""))
_ANION_WORD = f"{_COMPLEX}|{any_of({*words.ANIONS, *(word for word, _ in _BY_NUMERAL)})}"

_SMALL_CATIONS = ("Li", "Na", "K", "NH4")
_LARGE_CATIONS = ("K", "Rb", "Cs", "NH4")
_PEROVSKITE_CATIONS = ("Cs", "CH3NH3", "CH(NH2)2")

# The names of binaries need not follow from valence: zirconium nitride is ZrN, not Zr3N4.
_BINARY_ANIONS = {
    "hydride": "H",
    "boride": "B",
    "carbide": "C",
    "silicide": "Si",
    "nitride": "N",
    "phosphide": "P",
    "arsenide": "As",
    "antimonide": "Sb",
    "sulfide": "S",
    "selenide": "Se",
    "telluride": "Te",
}
_CHALCOGENS = ("S", "Se", "Te")
_ALKALI = "Li Na K Rb Cs"
_DIVALENT = "Be Mg Ca Sr Ba Zn Cd"
_RARE_EARTHS = "Sc Y La Ce Pr Nd Sm Eu Gd Tb Dy Ho Er Tm Yb Lu"
_EARLY = "Ti Zr Hf V Nb Ta"
_D_BLOCK = frozenset(f"{_EARLY} Cr Mo W Mn Re Fe Ru Os Co Rh Ir Ni Pd Pt".split())

# The metals that a name with "oxy" gives one oxide ion each.
_OXO_METALS = frozenset(f"P Se Sb Bi Fe V Ti Zr Hf Nb {_RARE_EARTHS}".split())

# The compound that is sold under the plain name: the metals, and their formula's pattern.
_SOLD_BINARIES = {
    "H": {"{}H2": "Ti Zr Hf"},
    "B": {"{}B2": "Mg Al Ti Zr Hf", "{}B6": "Ca Sr Ba La Ce"},
    "C": {"{}C": f"Si W {_EARLY}", "{}4C": "B", "{}C2": "Ca", "{}4C3": "Al", "{}3C2": "Cr"},
    "Si": {"{}2Si": "Mg", "{}Si2": "Mo W"},
    "N": {"{}N": f"{_EARLY} Ce Pr Eu Tb", "{}3N4": "Ge"},
    "P": {"{}P": "B Al Ga In", "{}3P2": "Mg Ca Zn Cd", "{}3P": "Li Na"},
    "As": {"{}As": "B Al Ga In", "{}3As2": "Mg Zn Cd"},
    "Sb": {"{}Sb": "Al Ga In", "{}3Sb2": "Mg"},
    "S": {"{}S2": "Ta", "{}S": "Pb"},
    "Se": {"{}Se2": "Ta", "{}Se": "Pb"},
    "Te": {"{}Te2": "Ta", "{}Te": "Pb"},
}
_BINARY_FORMULAS = {
    (metal, anion): pattern.format(metal)
    for anion, patterns in _SOLD_BINARIES.items()
    for pattern, metals in patterns.items()
    for metal in metals.split()
}
_IONIC_CHALCOGENIDES = f"H {_ALKALI} Ag {_DIVALENT} B Al Bi Zr Hf Th"
_BY_VALENCE = {
    "H": f"{_ALKALI} {_DIVALENT} Al",
    "N": f"Li {_DIVALENT} B Al Ga In Si {_RARE_EARTHS}",
    "S": f"{_IONIC_CHALCOGENIDES} Sc Y La Nd Gd Dy Ho Er Tm Lu",
    "Se": _IONIC_CHALCOGENIDES,
    "Te": _IONIC_CHALCOGENIDES,
}
_COUNTED_BY_VALENCE = f"H {_ALKALI} B Al Ga In C Si Ge Sn P As Sb Bi Se Te"

# Simple chain compounds: alkanes, alcohols, ketones, acids, amines and ammoniums.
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
_GROUP_COUNTS = {None: 1, "mono": 1, "di": 2, "tri": 3, "tetra": 4}
_HALIDE_STEMS = {"chlor": "Cl", "brom": "Br", "iod": "I"}


def _alkyls(carbons: int, count: int = 1) -> str:
    return _times(f"{_times('C', carbons)}H{2 * carbons + 1}", count)


def _times(ion: str, count: int) -> str:
    if count <= 1:
        return ion * count
    return f"{ion}{count}" if ion in SYMBOLS else f"({ion}){count}"


_AMMONIUMS = {
    f"{prefix or ''}{isomer}{stem}ylammonium": Ion(
        f"{_alkyls(_CARBONS[stem], count)}N{_times('H', 4 - count)}", 1
    )
    for prefix, count in _GROUP_COUNTS.items()
    for stem in ("meth", "eth", "prop", "but", "hex", "oct")
    for isomer in ("", "n")
    if prefix != "mono"
}

_CATIONS = words.CATIONS | _AMMONIUMS
_HYDRATE = re.compile(
    rf"({any_of(words.HYDRATES)}|{COUNT})hydrate[ds]?$|[,(]?({COUNT})water\)?$"
    rf"|(?:[·.*×,(]|(?<=[e)])x(?=\d))?({COUNT}|(?<=[·.*e])[xn]|(?<=[·.*]))h2o\)?$"
)
_ANHYDROUS = re.compile(r"^anhydrous|anhydrous$")
_CATION = rf"({any_of([*words.ELEMENT_WORDS, *_CATIONS])})(?:\(([iv,]+)\))?"
_SALT = re.compile(
    rf"(?P<cations>{any_of(words.COUNTS)})??"
    rf"(?P<cation>{any_of([*words.ELEMENT_WORDS, *_CATIONS])})"
    r"(?:\((?P<charge>[iv,]+)\))?(?P<oxo>oxy|oxide)??"
    rf"(?P<anions>{any_of(words.COUNTS)}|mon|tetr|pent|hept|sesqui)??"
    r"(?:(?:n|i|iso|sec|tert|t)(?=propox|butox))?"
    rf"(?P<anion>{_ANION_WORD}|{any_of(_BINARY_ANIONS)})s?(?:\((?P<state>[iv]+)\))?"
)
_DOUBLE_SALT = re.compile(rf"{_CATION}{_CATION}(?:tri(?=[ibc]\w+ide))?({_ANION_WORD})")
_LEADING_SYMBOL = re.compile(r"[A-Z][a-z]?(?=[ (-])")
_BARE_NUMERAL = re.compile(r" (I{1,3}|IV|VI?) ")
_DROPPED = str.maketrans("", "", " -")
# Metals that no numeral can give another charge.
_ONE_CHARGE = words.STRONG_BASES | {"Be", "Mg", "Zn", "Cd", "Al", "Sc", "Y", "La"}


class Meaning(NamedTuple):
    """What a name says."""

    # The anhydrous formulas it could stand for. A definite name has one.
    formulas: tuple[str, ...]
    # The hydrate's coefficient ("x" if unknown, "0" if anhydrous); None if the name doesn't say.
    water: str | None = None
    # Whether the name itself fixes the charge or the counts, rather than custom.
    explicit: bool = False


def read_name(text: str) -> Meaning | None:
    """Interpret a name, or return None if its words aren't known."""
    # The N of N-methylpyrrolidone is a place, not nitrogen.
    if (symbol := _LEADING_SYMBOL.match(text)) and symbol[0] in SYMBOLS - {"N"}:
        text = NAMES[symbol[0]] + text[symbol.end() :]
    name, water = split_water(text)
    formula = words.TRIVIAL_NAMES.get(name) or words.HYDRATE_NAMES.get((name, water or ""))
    if formula := formula or _read_organic(name):
        return Meaning((formula,), water)
    if element := words.ELEMENT_WORDS.get(name):
        # "Nickel hexahydrate" has lost its anion, and "aluminium trihydrate" is a hydroxide.
        formula = element + "2" if element in words.DIATOMIC else element
        return None if water not in (None, "0") else Meaning((formula,), water)
    if salt := _SALT.fullmatch(name):
        return _read_salt(salt, water)
    double = _DOUBLE_SALT.fullmatch(name)
    return _read_double_salt(double, water) if double else None


def split_water(text: str) -> tuple[str, str | None]:
    """Return a name in lower case without spaces or hydrate words, and what those words say."""
    name = _BARE_NUMERAL.sub(r"(\1)", text).lower().replace(" n-hydrate", " hydrate")
    name = name.translate(_DROPPED).replace("sulph", "sulf").replace("aluminum", "aluminium")
    name = re.sub(r"[,(](\w*(?:hydr(?:ate|ated|ous)|basic))\)?(?=$|,)", r"\1", name)
    if hydrate := _HYDRATE.search(name):
        count = hydrate[hydrate.lastindex or 1]
        known = words.HYDRATES if hydrate.lastindex == 1 else {"": "1", "n": "x"}
        return name[: hydrate.start()], known.get(count, count)
    if name.startswith("hydrated"):
        return name.removeprefix("hydrated"), "x"
    name, is_anhydrous = _ANHYDROUS.subn("", name)
    return name, "0" if is_anhydrous else None


def _read_cation(word: str, numeral: str | None) -> tuple[str, tuple[int, ...]]:
    """The cation's formula, and its possible charges: none if the numeral contradicts it."""
    known = _CATIONS.get(word)
    cation = known.formula if known else words.ELEMENT_WORDS[word]
    charges = (known.charge,) if known else words.CHARGES.get(cation, ())
    if not numeral:
        return cation, charges
    stated = words.ROMAN.get(numeral, 0)
    if word.endswith("yl"):  # Zirconyl(IV) gives the state of its metal.
        return cation, charges if stated == charges[0] + (4 if cation == "UO2" else 2) else ()
    is_fixed = known or cation in _ONE_CHARGE
    return cation, (stated,) if stated and (stated in charges or not is_fixed) else ()


def _read_salt(salt: re.Match[str], water: str | None) -> Meaning | None:
    word, numeral = salt["anion"], salt["charge"]
    anion = _read_anion(word, salt["state"])
    cation, charges = _read_cation(salt["cation"], numeral)
    if salt["state"] and not numeral and len(charges) > 1:
        # In "iron sulfate(II)" the numeral is the metal's. In "cerium sulfate(IV)" it may be.
        is_metals = words.ROMAN.get(salt["state"]) in charges
        if is_metals == bool(anion):
            return None
        if is_metals:
            numeral, anion = salt["state"], _read_anion(word, None)
            charges = (words.ROMAN[numeral],)
    elif salt["state"] and not anion:
        return None
    cations, anions = words.COUNTS.get(salt["cations"]), _count(salt["anions"])
    if salt["oxo"]:
        return _read_oxo_salt(cation, charges, anion, anions, water) if not cations else None
    if word == "oxide" and (mixed := words.MIXED_OXIDES.get((cation, numeral))):
        return Meaning((mixed,), water, explicit=True)
    is_stated = bool(numeral or salt["cation"] in _CATIONS)
    if not is_stated and word in _BINARY_ANIONS:
        if formula := _read_binary(cation, cations, word, anions):
            return Meaning((formula,), water, explicit=bool(anions))
        if not (cations and anions) and not _follows_valence(cation, word, anions):
            loose = _join(cation, 1, _BINARY_ANIONS[word], 1)
            return Meaning((loose, "other ratios"), water)
    if not anion or (numeral and not charges):
        return None
    if salt["anions"]:
        formula = _counted(cation, charges, cations, salt, is_stated)
        return Meaning((formula,), water, explicit=True) if formula else None

    usual = words.HYDRATE_CHARGES.get((cation, word, water or ""))
    if not is_stated and (usual := usual or words.USUAL_CHARGES.get((cation, word))):
        charges = (usual,)
    if (cation, charges) == ("Hg", (1,)):
        cation, charges, cations = "Hg2", (2,), None
    if anion.formula == "PO4" and charges == (1,) and cations in (1, 2):
        anion = Ion("HPO4", 2) if cations == 2 else Ion("H2PO4", 1)
    ratios = [_neutral_ratio(charge, anion) for charge in charges]
    formulas = [_join(cation, m, anion.formula, n) for m, n in ratios if cations in (None, m)]
    if not formulas:
        return None
    if not cations and (cation, word) in words.LOOSE_NAMES:
        formulas.append("another compound of that name")
    # Beside a formula, "barium oxide" can only be BaO. "Magnesium carbonate" may be a basic one.
    is_fixed = cation in words.STRONG_BASES
    return Meaning(tuple(formulas), water, bool(is_stated or cations or is_fixed))


def _read_anion(word: str, numeral: str | None) -> Ion | None:
    """None if the numeral can't be the anion's, or if the word needs one."""
    state = words.ROMAN.get(numeral or "")
    if numeral and not state:
        return None
    if parts := _COMPLEX_PARTS.fullmatch(word):
        ligands, (centre, usual) = words.COUNTS[parts[1]], _CENTRES[parts[3]]
        state = state or usual.get(ligands)
        formula = f"{centre}{_LIGANDS[parts[2]]}{ligands}"
        return Ion(formula, ligands - state) if state and ligands > state else None
    anion = words.ANIONS.get(word)
    if not state:
        return anion
    if anion and (atoms := _OXYANION.fullmatch(anion.formula)):
        hydrogen, centres, oxygen = (0 if n is None else int(n or 1) for n in atoms.groups())
        if state * centres == 2 * oxygen - hydrogen - anion.charge:
            return anion
    return _BY_NUMERAL.get((word, state))


def _double_salt_counts(
    single: str, other: str, charge: int, anion: str, water: str | None
) -> tuple[int, int] | None:
    """How many singly charged cations, and anions, go with one of the other cation."""
    if charge == 1:
        return (1, 1) if anion in ("C4H4O6", "CO3", "HPO4") else None
    if anion == "SO4" and charge == 3:  # alums
        return 1, 2
    if anion == "SO4" and charge == 2 and single in _LARGE_CATIONS:  # Tutton's salts
        return (2, 2) if single == "NH4" or water == "6" else None
    if (single, other, charge, anion) == ("NH4", "Ce", 4, "SO4"):
        return 4, 4
    if anion == "PO4" and charge == 2 and single in _SMALL_CATIONS and "O" not in other:
        return 1, 1
    if anion == "C2O4" and charge == 3 and other in ("Fe", "Cr", "Al"):
        return 3, 3
    if anion in ("Cl", "Br", "I") and charge == 2 and other in ("Pb", "Sn"):
        return (1, 3) if single in _PEROVSKITE_CATIONS else None
    return None


def _read_binary(metal: str, metals: int | None, word: str, anions: int | None) -> str | None:
    """The formula, if custom or the name's prefixes give it without any charges."""
    anion = _BINARY_ANIONS[word]
    sold = _BINARY_FORMULAS.get((metal, anion))
    if not anions:
        return sold if not metals or (sold or "").startswith(f"{metal}{metals}") else None
    if not metals:
        # A prefix counts per atom of metal (TiS3, LaB6), but not in Re2S7, W2B5 or Cr3C2.
        is_literal = anions in (1, 2, 4, 6) if anion in ("B", "Si") else anions == 1
        if anion in _CHALCOGENS:
            is_literal = anions <= 4 and metal in _D_BLOCK and (anions != 3 or metal in _EARLY)
            is_literal |= anions == 1 and metal in ("Ga", "In", "Tl", "Sm", "Eu", "Yb")
        elif anion in ("P", "As", "Sb"):
            is_literal = anions <= 2 and metal in _D_BLOCK
        if not is_literal:
            return None
    return _join(metal, metals or 1, anion, anions)


def _follows_valence(metal: str, word: str, anions: int | None) -> bool:
    """Whether the compound of that name is the one that the charges give."""
    anion = _BINARY_ANIONS[word]
    if anions and anion != "N":
        return anion == "H" or metal in _COUNTED_BY_VALENCE.split() or metal in _D_BLOCK
    return not anions and metal in _BY_VALENCE.get(anion, "").split()


def _read_organic(name: str) -> str | None:
    """The formula for a name in lower case, without spaces or hyphens."""
    if salt := _HYDROHALIDE.fullmatch(name):
        base = words.TRIVIAL_NAMES.get(salt[1]) or _read_organic(salt[1])
        return base and f"{base}·{'2' if salt[2] == 'di' else ''}H{_HALIDE_STEMS[salt[3]]}"
    if amine := _AMINE.fullmatch(name):
        count = _GROUP_COUNTS[amine[1]]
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


def _count(prefix: str | None) -> int | None:
    counts = (count for word, count in words.COUNTS.items() if prefix and word.startswith(prefix))
    return next(counts, None)


def _counted(
    cation: str, charges: tuple[int, ...], cations: int | None, salt: re.Match[str], stated: bool
) -> str | None:
    """The formula of a name that counts its anions, such as vanadium pentoxide."""
    if not (anion := words.COUNTABLE_ANIONS.get(salt["anion"])):
        return None
    if not (anions := _count(salt["anions"])):  # sesqui
        is_possible = anion.charge == 2 and (3 in charges or not stated)
        return _join(cation, 2, anion.formula, 3) if is_possible else None
    if not cations:
        # Chromium trioxide is CrO3, not Cr2O3: the fewest cations that balance.
        ratios = (_neutral_ratio(charge, anion) for charge in charges)
        cations = min((m for m, n in ratios if n == anions), default=None)
    if not cations or (salt["charge"] and cations * charges[0] != anions * anion.charge):
        return None
    return _join(cation, cations, anion.formula, anions)


def _read_oxo_salt(
    metal: str, charges: tuple[int, ...], anion: Ion | None, anions: int | None, water: str | None
) -> Meaning | None:
    """A salt with one oxide ion to a metal, such as zirconium oxychloride."""
    if not anion or metal not in _OXO_METALS or anion.formula in ("N", "O", "O2", "PO4"):
        return None
    if len(charges) > 1 and metal in ("P", "Ti", "Se"):
        charges = (5 if metal == "P" else 4,)
    ratios = [_neutral_ratio(charge - 2, anion) for charge in charges if charge > 2]
    formulas = [_join(f"{metal}O", m, anion.formula, n) for m, n in ratios if anions in (None, n)]
    return Meaning(tuple(formulas), water) if formulas else None


def _read_double_salt(salt: re.Match[str], water: str | None) -> Meaning | None:
    """The families in which a singly charged cation and another have one usual ratio."""
    pair = (_read_cation(salt[1], salt[2]), _read_cation(salt[3], salt[4]))
    (first, single), (second, charges) = sorted(pair, key=lambda cation: cation[1] != (1,))
    anion = _read_anion(salt[5], None)
    if single != (1,) or first in (second, "H") or second == "H" or not anion:
        return None
    if len(charges) > 1:
        only = 2 if second in ("Ni", "Co", "Cu", "Mn", "Pb") else 3 if second == "Cr" else None
        usual = only or {"6": 2, "12": 3}.get(water or "") if anion.formula == "SO4" else only
        usual = 2 if second == "Sn" else usual
        charges = (usual,) if usual in charges else charges
    formulas = []
    for charge in charges:
        if not (counts := _double_salt_counts(first, second, charge, anion.formula, water)):
            return None
        formulas.append(_times(first, counts[0]) + _join(second, 1, anion.formula, counts[1]))
    return Meaning(tuple(formulas), water) if formulas else None


def _neutral_ratio(charge: int, anion: Ion) -> tuple[int, int]:
    common = gcd(charge, anion.charge)
    return anion.charge // common, charge // common


def _join(cation: str, cations: int, anion: str, anions: int) -> str:
    return _times(cation, cations) + _times(anion, anions)
