"""Binary compounds whose names don't follow from valence: zirconium nitride is ZrN, not Zr3N4."""

ANIONS = {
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
OXO_METALS = frozenset(f"P Se Sb Bi Fe V Ti Zr Hf Nb {_RARE_EARTHS}".split())

# The compound that is sold under the plain name: the metals, and their formula's pattern.
_SOLD = {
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
_FORMULAS = {
    (metal, anion): pattern.format(metal)
    for anion, patterns in _SOLD.items()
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


def read_binary(metal: str, metals: int | None, word: str, anions: int | None) -> str | None:
    """The formula, if custom or the name's prefixes give it without any charges."""
    anion = ANIONS[word]
    sold = _FORMULAS.get((metal, anion))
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
    return "".join(f"{s}{n if n and n > 1 else ''}" for s, n in ((metal, metals), (anion, anions)))


def follows_valence(metal: str, word: str, anions: int | None) -> bool:
    """Whether the compound of that name is the one that the charges give."""
    anion = ANIONS[word]
    if anions and anion != "N":
        return anion == "H" or metal in _COUNTED_BY_VALENCE.split() or metal in _D_BLOCK
    return not anions and metal in _BY_VALENCE.get(anion, "").split()
