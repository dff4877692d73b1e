"""Reads what stands beside a precursor and changes what to weigh: purity, excess, a role.

The normalizers drop these labels, since they don't change the substance.
"""

import re
from contextlib import suppress
from dataclasses import replace

from ..chemistry.formula import Formula, FormulaError
from ..chemistry.sites import UnclearSiteError
from ..chemistry.weighing import Reagent, Role
from ..parsers.formula_reader import FormulaReader
from ..parsers.formulas.nominal import with_shares
from ..parsers.formulas.spelling import to_plain_text
from ..parsers.limits import MAX_FORMULA_LENGTH
from .hydrates import usual_hydrate

_NUMBER = r"\d+(?:[.,]\d+)?"
_MASS = r"wt|weight|mass|w/w|m/m|w"
_BASIS = rf"(?:[wmv]/v|{_MASS}|mol|mole|molar|at|vol|volume)\b\.?"
_EXCESS = r"(?:excess|extra|xs|surplus)\b"
_SYMBOL = r"(?-i:[A-Z][a-z]?)"
# What may follow in a bracket: (5% excess Li), (5% excess to make up for losses).
_PURPOSE = rf"(?:[ ](?:(?:of[ ])?{_SYMBOL}|(?:to|for)[ ][^\d(),;]*)(?=[),;]))?"
_SIGN = r"(?:[<>]=?|[≥≤≧~≈+]|min\.?|max\.?|ca\.?|approx\.?)"
_VALUE = (
    rf"(?P<sign>{_SIGN})? ?(?P<number>{_NUMBER})"
    rf"(?P<range> ?(?:(?:{_BASIS} ?)?%)? ?(?:-|~|±|to) ?{_NUMBER})?\+?"
)
_ROLES: dict[Role, str] = {
    "flux": r"flux(?:ing[ ]agent)?",
    "solvent": r"(?:co-?)?solvent",
    "mineraliser": r"minerali[sz](?:er|ing[ ]agent)",
    "reductant": r"reductant|reducing[ ]agent|reducer",
}
_ROLE = "|".join(f"(?P<{role}>{words})" for role, words in _ROLES.items())
_LABEL = re.compile(
    rf"""(?<![\w.·])(?:
      (?:(?:purity|assay|(?P<lead>{_EXCESS}))(?:[ ]of|[ ]by|:)?[ ]?|in[ ](?=\d))?
      {_VALUE.replace(" ", "[ ]")}[ ]?
      (?:
        (?P<basis>{_BASIS})?[ -]?(?P<percent>%|per[ ]?cent)\+?
        (?:[ ]?(?:by[ ])?(?P<after>{_BASIS}|\((?:[wmv]/[wmv])\)))?
        (?(lead)|(?:[ ]?(?:in[ ]|{_SYMBOL}[ ])?(?P<excess>{_EXCESS}){_PURPOSE})?)
        (?:[ ](?:pure|purity))?
      | (?P<molar>(?-i:m?M)|mol[ ]?/[ ]?(?:L|dm3)|mol[ ]L-1|molar)(?![\w-])
      | (?-i:N)(?P<nines>\d?)(?![\w(])
      )
    | (?P<unstated>(?:(?:in|slight|small|large)[ ])*{_EXCESS})
    | (?:as[ ](?:(?:a|the)[ ])?)?(?:{_ROLE})\b
    | (?P<liquid>(?:solution|soln|aqueous|(?-i:aq|sol)|concentrated|conc|diluted?|colloidal
        |suspension|in[ ](?:H2O|water))\b\.?)
    )""",
    re.VERBOSE | re.IGNORECASE,
)
_EMPTIED = re.compile(r" ?[(\[][ ,;:]*[)\]]|^[ ,;:]+|[ ,;:]+$|(?<=[(\[])[ ,;:]+|[ ,;:]+(?=[)\]])")
_CUT_PURITY = re.compile(r"\((9\d(?:\.\d+)?)\+?\)?$")
_AMOUNT = re.compile(r"(\d+\.\d+) ?(?=[A-Z(])")
_COUNTED_HYDRATE = re.compile(r"(?P<count>\d[\d./]*)([^·]+)·([\d./]*)H2O")
# A solution's strength is that of the dry salt.
_STATES_ITS_WATER = re.compile(
    r"anhyd|dry\b|dried|calcined|fused|sublimed|solution|soln|\baq|\bin (?:H2O|water)"
    r"|\d ?(?:(?-i:m?M)\b|molar\b(?! excess)|mol ?/|mol L)",
    re.IGNORECASE,
)
_BY_MASS = re.compile(rf"\(?(?:{_MASS})[.)]?|", re.IGNORECASE)
# For these, 6N is a normality rather than six nines.
_TITRANTS = frozenset({"HCl", "HNO3", "H2SO4", "H3PO4", "HF", "NaOH", "KOH", "NH3", "NH4OH"})
_GASES = frozenset({"H2", "O2", "N2", "CO", "CO2", "CH4", "H2S", "Ar"})
# A figure above this is the purity of what is dissolved, beside the solution's concentration.
_PURE = 0.95


def read_reagent(text: str | Formula, reader: FormulaReader) -> tuple[Formula, Reagent]:
    """The substance, and what its labels say."""
    formula, reagent = (text, Reagent()) if isinstance(text, Formula) else _labelled(text, reader)
    try:
        formula, cautions = with_shares(formula)
    except UnclearSiteError as error:
        raise FormulaError(f"can't read {str(text)!r}: {error}") from None
    if (hydrate := usual_hydrate(formula)) and not _STATES_ITS_WATER.search(str(text)):
        cautions.append(
            f"weighed without water, but the usual bottle is {hydrate}: write that, or (anhydrous)"
        )
    if (counted := _COUNTED_HYDRATE.fullmatch(str(formula))) and counted["count"] != "1":
        count, salt, water = counted.groups()
        cautions.append(
            f"read as {count} {salt} with {water or 1} H2O in all: if the {count} is an amount,"
            f" write {salt}·{water}H2O"
        )
    return formula, replace(reagent, cautions=tuple(cautions))


def _labelled(text: str, reader: FormulaReader) -> tuple[Formula, Reagent]:
    if not isinstance(text, str) or len(text) > MAX_FORMULA_LENGTH:
        return reader.read(text), Reagent()
    plain = text
    with suppress(FormulaError):
        plain = _CUT_PURITY.sub(r"(\1%)", to_plain_text(text.replace(r"\%", "%").replace("~", "≈")))
    labels = [each for each in _LABEL.finditer(plain) if not _is_formula(each, plain)]
    try:
        formula = reader.read(text)
    except FormulaError as error:
        bare = _EMPTIED.sub("", _without(plain, labels))
        try:
            formula = reader.read(bare if labels and _stand_apart(plain, labels) else text)
        except FormulaError:
            raise error from None
    reagent = _reagent(labels, formula)
    if (amount := _AMOUNT.match(plain)) and not (labels and labels[0].start() == 0):
        with suppress(FormulaError):
            if float(amount[1]) != 1 and reader.read(plain[amount.end() :]) == formula:
                doubt = f"the leading {amount[1]} is no amount here; write an excess as (5% excess)"
                reagent = replace(reagent, unapplied=(*reagent.unapplied, doubt))
    return formula, reagent


def _is_formula(label: re.Match[str], text: str) -> bool:
    """The 3N of (C2H5)3N, or the 2N2 of 2N2."""
    return label["nines"] is not None and (label[0] == text or text[: label.start()].endswith(")"))


def _without(text: str, labels: list[re.Match[str]]) -> str:
    for label in reversed(labels):
        text = text[: label.start()] + text[label.end() :]
    return " ".join(text.split())


def _stand_apart(text: str, labels: list[re.Match[str]]) -> bool:
    """Whether the figures are the whole precursor's, unlike those of RuCl3 (40% Ru) or Ni-20%Cr."""
    rest = _EMPTIED.sub("", _without(text, labels))
    core = re.sub(r" [(\[].*", "", rest)
    return core in text and not re.search(r" \((?:[A-Z][a-z]?\d*)+\)$| .*[A-Z]\w*$", rest)


def _reagent(labels: list[re.Match[str]], formula: Formula) -> Reagent:
    purities, excesses, molarities, unapplied = [], [], [], []
    roles = [role for role in _ROLES if any(label[role] for label in labels)]
    if len(roles) > 1:
        unapplied.append(f"it has two roles, and is taken as the {roles[0]}")
    is_flux = "flux" in roles
    has_unstated_excess = any(label["unstated"] for label in labels)
    for label in (label for label in labels if label["number"]):
        value = float(label["number"].replace(",", "."))
        is_excess = label["lead"] or label["excess"] or label["sign"] == "+"
        if label["nines"] is not None:
            value = 100 - (10 - int(label["nines"] or 0)) * 10 ** (1 - min(value, 9))
        if doubt := _doubt(label, formula):
            unapplied.append(f"{label[0].strip()!r} {doubt}")
        elif label["molar"]:
            molarities.append(value / 1000 if label["molar"] == "mM" else value)
        elif is_excess:
            excesses.append(value / 100)
        elif not 0 < value <= 100:
            unapplied.append(f"{label[0].strip()!r} is no purity")
        elif (is_flux or has_unstated_excess) and value < 100 * _PURE:
            other = "the flux's share" if is_flux else "the excess"
            unapplied.append(f"{label[0].strip()!r} may be the purity or {other}")
        else:
            purities.append(value / 100)
    if sum(purity < _PURE for purity in purities) > 1:
        purities, unapplied = [], [*unapplied, "it has two concentrations"]
    if len(excesses) > 1:
        excesses, unapplied = [], [*unapplied, "it has two excesses"]
    reagent = Reagent(role=roles[0] if roles else None, unapplied=tuple(unapplied))
    for purity in purities:
        reagent = replace(reagent, purity=purity * (reagent.purity or 1))
    is_dissolved = any(label["liquid"] for label in labels)
    has_strength = molarities or unapplied or (purities and min(purities) < 0.99)
    return replace(
        reagent,
        excess=excesses[0] if excesses else None,
        molarity=molarities[0] if molarities and molarities[0] else None,
        lacks_excess=has_unstated_excess and not excesses,
        lacks_concentration=is_dissolved and not has_strength,
    )


def _doubt(label: re.Match[str], formula: Formula) -> str | None:
    """Why a figure can't be applied to the grams."""
    if label["range"]:
        return "is a range: give one value"
    if (label["sign"] or "").lower().startswith(("<", "≤", "max")):
        return "is only an upper bound"
    if label["nines"] is not None:
        is_nines = re.fullmatch(r"[2-7]N\d?", label[0].strip()) and str(formula) not in _TITRANTS
        return None if is_nines else "may be a normality: give wt% or M"
    if label["molar"] or label["lead"] or label["excess"] or label["sign"] == "+":
        return None
    if str(formula) in _GASES and float(label["number"].replace(",", ".")) < 100 * _PURE:
        return "of a gas is by volume"
    if not _BY_MASS.fullmatch(label["basis"] or label["after"] or ""):
        return "is not by mass: give wt%, or call it an excess"
    return None
