"""Reads targets, which may say less, or more, than a precursor's formula may.

Whatever the normalizers read is left to them. Only what they refuse is respelt and offered again.
"""

import re
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import NamedTuple

from ...chemistry.elements import NONMETALS, SYMBOLS
from ...chemistry.formula import Doped, Formula, FormulaError, SlipError, spell_amount
from ...chemistry.sites import Dopant
from ..limits import MAX_FORMULA_LENGTH
from .spelling import to_plain_text
from .variables import DASHES, with_its_values

# The `read` of the `FormulaReader` that calls into this module.
_Read = Callable[[str], Formula]

UNSTATED_SHARES = "the shares of the elements between commas are not stated"

_CLUTTER = re.compile(
    r"^\((?=[^()]*$)|[,;.]$| ?\((?:[>≥] ?)?(?:9\d(?:\.\d+)?%?)?$"  # the sentence, cut short
    r"|(?<=\d\.\d\d)\(\d\)|(?<=\d\.\d\d\d)\(\d\)"  # an uncertainty: Pr0.60(1)
    r"|(?<=\.\d) (?=[A-Z(\[])|(?<=\.\d\d) (?=[A-Z(\[])"  # Na0.5 K0.5
    r"|(?<=[)\]]) (?=\(|(?:[A-Z][a-z]?)?O3$)"  # (Bi0.5Na0.5) TiO3
)
_WORD = re.compile(r"[A-Za-z][a-z-]{3,}[,:]?")
_CHANGES_THE_COMPOSITION = re.compile(
    r"dop|substitut|modif|based|type|like|rich|deficien|excess|added|coat|with|contain|stabili"
    r"|activated|composite|stoichiometr|hydrate|basic|mix|plus",
    re.IGNORECASE,
)

_NUMBER = r"\d+(?:\.\d+)?"
_CARBON_COATING = re.compile(r" ?[/@] ?C$")
_WEIGHTED_PART = re.compile(rf"\(?({_NUMBER})\)?(?: ?mol ?%)? ?([A-Z(\[].*)")
_PERCENT = r" ?(?:mol|mole|at|atom)?\.? ?% ?(?:mol|at\b)?"
_DOPANT = re.compile(
    rf"(?:(?P<percent>{_NUMBER}){_PERCENT}|(?P<before>0\.\d+)|(?P<open>[xyz]))? ?"
    r"(?P<symbol>[A-Z][a-z]?)(?:(?P<charge>\d?)\+)? ?"
    rf"(?(percent)|(?:(?P<after>0\.\d+)|(?(before)|(?(open)|"
    rf"(?P<bracket>\()?(?P<trailing>{_NUMBER}){_PERCENT}(?(bracket)\)))))?)"
)
# The amounts of several dopants, after them all: Yb,Er (18%, 2%) and Yb/Er (18/2 mol%).
_LISTED_PERCENTS = re.compile(rf" ?\(((?:{_NUMBER}(?:{_PERCENT})?[,/] ?)+{_NUMBER}){_PERCENT}\)$")
_DOPANT_BY_MASS = re.compile(r":.*(?:wt|weight|mass)\.? ?%|(?:wt|weight|mass)\.? ?%.*:")
# A figure from here on, after a dopant, is more likely its purity.
_PURE = 90
_RAISED_CHARGE = re.compile(r"[¹²³⁴⁵⁶]?⁺|\^\{?\d?\+\}?|<sup>\d?\+</sup>")
_HAS_VALUE = re.compile(r"[xyzδ][}$]* ?=")
_GROUP = r"[(\[](?:[^()\[\]]|\([^()]*\))*[)\]]"
_ABSENT = re.compile(rf"(?:[A-Z][a-z]?|{_GROUP})0\.0+(?!\d)|{_GROUP}0(?![\d.·])")
_WRITTEN_ONE = re.compile(r"[A-Za-z)]1(?:\.0+)?(?![\d./])")
_BARE_ZERO = re.compile(r"[A-Z][a-z]?0(?=[A-Z()\[\]]|$)")
_METAL = rf"(?!(?:{'|'.join(sorted(NONMETALS))})(?![a-z]))[A-Z][a-z]?"
_ABSENT_METAL = re.compile(rf"(?<=[A-Za-z\d]){_METAL}0(?={_METAL}|O\d|\([A-Z]\w*O\d\))")
_BARE_DECIMAL = re.compile(r"(?<=[A-Za-z])\.(?=\d)")
_PERIOD_AFTER_ANION = re.compile(r"(?:[OFSIN]|Cl|Br|Se|Te)\.\d")
# A Latin letter counts only at a formula's end: in 0.9KNbO3-xBaTiO3 it is another part's share.
_END = r"(?=$|[:/@·)\]]|-\d)"
_VARIABLE = rf"(?:[δΔ∂ẟαγεσ]|delta ?|[xyzd](?=(?:/\d)?{_END}))(?:/\d)?"
_OXYGEN_OFFSET = re.compile(rf"O({_NUMBER})? ?(?:[-+±∓]|\+/?-|\\?pm) ?(?:{_NUMBER})?{_VARIABLE}")
_BRACKETED_OFFSET = re.compile(r"O\((\d[\d.]* ?[-+±] ?\w+)\)")
_OXYGEN_UNSTATED = re.compile(rf"O[xyzδ]{_END}")
_SHARED_SITE = re.compile(r"(?<=[(\[])(?:(?:OH|[A-Z][a-z]?) ?, ?)+(?:OH|[A-Z][a-z]?)(?=[)\]])")


@dataclass(frozen=True)
class TargetReading:
    """A target's formula, and how that falls short of the text."""

    formula: Formula
    # The dopants and the coating that the text names and the formula lacks.
    left_out_elements: frozenset[str] = frozenset()
    # Whether the text holds a variable, or leaves amounts unsaid. The paper's filter drops these.
    is_open: bool = False
    # False where the formula's amounts only stand in for unsaid ones, and so give no masses.
    has_amounts: bool = True
    # Each difference from the text, in words.
    remarks: tuple[str, ...] = ()
    # Whether the normalizers refused the text as it was written.
    is_respelt: bool = False
    doped: Doped | None = None
    # The remarks that hold for `material` too.
    losses: tuple[str, ...] = ()
    # As they are written. `formula` adds those with an amount to the host; `to_weigh` places them.
    dopants: tuple[Dopant, ...] = ()

    @property
    def material(self) -> Formula:
        """What is to be made: the formula, with all the dopants that the text names."""
        return self.doped or self.formula

    def definite(self) -> Formula:
        """The formula, unless it is open."""
        if self.is_open:
            raise FormulaError(f"it has a variable amount: {self.remarks[0]}")
        return self.formula


def read_target(text: str, read: _Read) -> TargetReading:
    """A `FormulaError` quotes the text as written."""
    try:
        whole = TargetReading(read(text))
    except SlipError:
        raise
    except FormulaError:
        if respelt := _respelt(text, read):
            return respelt
        if len(text) <= MAX_FORMULA_LENGTH and (member := _member(text, read)):
            return member
        if len(text) <= MAX_FORMULA_LENGTH and _DOPANT_BY_MASS.search(text):
            raise FormulaError(
                f"can't read {text!r}: a dopant's wt% may be that of its element or of its oxide;"
                " give mol% of its site, or write the formula out"
            ) from None
        raise
    # The `verbatim` normalizer takes any text, and finds no elements in what it can't read.
    return whole if whole.formula.elements else _respelt(text, read) or whole


def _member(text: str, read: _Read) -> TargetReading | None:
    """A series with a value for its variables."""
    if not _HAS_VALUE.search(text):
        return None
    try:
        member, values = with_its_values(_plain(text))
        reading = read_target(member, read)
    except FormulaError as error:
        raise FormulaError(f"can't read {text!r}: it has a variable amount: {error}") from None
    return replace(reading, remarks=(*reading.remarks, values), is_respelt=True)


def out_of_its_sentence(text: str, read: _Read) -> str:
    """A material without what text miners cut out of a paper's sentence along with it."""
    return _CLUTTER.sub("", _without_description(text.translate(DASHES).strip(), read))


def _without_description(text: str, read: _Read) -> str:
    """`erbium titanate Er2Ti2O7` is Er2Ti2O7, but `europium doped Y2O3` is not Y2O3."""
    tokens = text.split()
    kept = [place for place, token in enumerate(tokens) if not _WORD.fullmatch(token)]
    if not kept or _CHANGES_THE_COMPOSITION.search(text):
        return text
    formula = " ".join(tokens[kept[0] : kept[-1] + 1])
    # Without a digit it may be an acronym, or the Pb of `Pb vanadate`.
    if not re.search(r"\d", formula):
        return text
    try:
        read(" ".join(tokens[: kept[0]] + tokens[kept[-1] + 1 :]))
    except FormulaError:
        return formula
    return text  # The words name a substance, and the normalizers found that it is another one.


class _Respelling(NamedTuple):
    """A text for the normalizers, and what was given up to get it."""

    text: str
    left_out_elements: frozenset[str] = frozenset()
    is_open: bool = False
    has_amounts: bool = True
    losses: tuple[str, ...] = ()
    host: str = ""
    dopants: tuple[Dopant, ...] = ()

    def noting(self, text: str, loss: str) -> "_Respelling":
        return self._replace(text=text, losses=(*self.losses, loss))

    def reading(self, formula: Formula, read: _Read) -> TargetReading:
        amounts: dict[str, Fraction | None] = {}
        for symbol, amount, *_ in self.dopants:
            earlier = amounts.get(symbol)
            amounts[symbol] = amount + (earlier or 0) if amount else earlier
        unstated = [symbol for symbol, amount in amounts.items() if amount is None]
        in_percent = [each.symbol for each in self.dopants if each.is_share]
        remarks = [f"the amount of {symbol} is not stated" for symbol in unstated]
        return TargetReading(
            formula,
            self.left_out_elements.union(unstated),
            self.is_open,
            self.has_amounts,
            (*self.losses, *remarks),
            is_respelt=True,
            doped=Doped(read(self.host), amounts, in_percent) if amounts else None,
            losses=self.losses,
            dopants=self.dopants,
        )


def _respelt(text: str, read: _Read) -> TargetReading | None:
    if len(text) <= MAX_FORMULA_LENGTH:
        for spelling in _spellings(out_of_its_sentence(text, read)):
            with suppress(FormulaError):
                if (formula := read(spelling.text)).elements:
                    return spelling.reading(formula, read)
    return None


def _spellings(text: str) -> Iterator[_Respelling]:
    yield from _parts(_Respelling(text))
    with suppress(FormulaError):
        nominal = _Respelling(_with_nominal_amounts(_plain(text)))
        yield from _parts(_with_shared_sites(_with_open_oxygen(nominal)))


def _plain(text: str) -> str:
    """Without markup. A dopant's charge comes down to the line."""

    def lowered(charge: re.Match[str]) -> str:
        return re.sub(r"\D", "", unicodedata.normalize("NFKC", charge[0])) + "+"

    return to_plain_text(_RAISED_CHARGE.sub(lowered, text) if ":" in text else text)


def _with_nominal_amounts(text: str) -> str:
    """`Zn1.0Mg0.0O` becomes `Zn1.0O`, and `La.7Sr.3MnO3` becomes `La0.7Sr0.3MnO3`."""
    with_zeros, count = _BARE_DECIMAL.subn("0.", text)
    # A substitution has two such amounts. A single period after an anion could join an adduct.
    could_join = count == 1 and _PERIOD_AFTER_ANION.search(text)
    text = _ABSENT.sub("", text if could_join else with_zeros)
    # A bare zero may be the letter O, as in Bi0Cl, unless the ones are written too.
    return (_BARE_ZERO if _WRITTEN_ONE.search(text) else _ABSENT_METAL).sub("", text)


def _with_open_oxygen(spelling: _Respelling) -> _Respelling:
    text, count = _OXYGEN_OFFSET.subn(r"O\1", _BRACKETED_OFFSET.sub(r"O\1", spelling.text))
    if count:
        remark = "its open oxygen content is taken at the nominal value"
        spelling = spelling.noting(text, remark)._replace(is_open=True)
    text, count = _OXYGEN_UNSTATED.subn("O", spelling.text)
    if count:
        remark = "its oxygen content is not stated"
        spelling = spelling.noting(text, remark)._replace(is_open=True, has_amounts=False)
    return spelling


def _with_shared_sites(spelling: _Respelling) -> _Respelling:
    def in_equal_shares(site: re.Match[str]) -> str:
        sharers = site[0].replace(" ", "").replace("OH", "(OH)").split(",")
        return "".join(f"{sharer}1/{len(sharers)}" for sharer in sharers)

    text, count = _SHARED_SITE.subn(in_equal_shares, spelling.text)
    if not count:
        return spelling
    return spelling.noting(text, UNSTATED_SHARES)._replace(is_open=True, has_amounts=False)


def _parts(spelling: _Respelling) -> Iterator[_Respelling]:
    yield spelling
    bare, is_coated = _CARBON_COATING.subn("", spelling.text)
    if is_coated:
        spelling = spelling.noting(bare, "its carbon is left out")
        yield (spelling := spelling._replace(left_out_elements=frozenset("C")))
    yield from _weighted_parts(spelling)
    host, _, dopants = bare.partition(":")
    yield from _doped(spelling, host, dopants)
    dopants, _, host = bare.rpartition(":")
    yield from _doped(spelling, host, dopants)


def _weighted_parts(spelling: _Respelling) -> Iterator[_Respelling]:
    """`0.9KNbO3-0.1BaTiO3`, where every part has its amount. `NiO-MgO` names only a system."""
    parts = [_WEIGHTED_PART.fullmatch(part.strip()) for part in spelling.text.split("-")]
    weighted = [part for part in parts if part and re.search(r"[a-z\d]", part[2])]
    if len(weighted) == len(parts) > 1:
        text = "·".join(part[1] + part[2] for part in weighted if float(part[1]))
        yield spelling._replace(text=text)


def _doped(spelling: _Respelling, host: str, dopants: str) -> Iterator[_Respelling]:
    """The host, and those dopants whose amount is stated."""
    listed = _LISTED_PERCENTS.search(dopants)
    names = re.split(r"[,/:]", dopants[: listed.start()] if listed else dopants)
    if listed:
        percents = re.findall(_NUMBER, listed[1])
        if len(percents) != len(names):
            return
        names = [f"{percent}%{name}" for percent, name in zip(percents, names, strict=True)]
    found: dict[Dopant, None] = {}
    is_open = spelling.is_open
    for name in names:
        written = _DOPANT.fullmatch(name.strip())
        if not written or written["symbol"] not in SYMBOLS:
            return
        if float(written["trailing"] or 0) >= _PURE or (written["before"] and written["after"]):
            return
        percent = written["percent"] or written["trailing"]
        moles = written["before"] or written["after"]
        amount = Fraction(percent) / 100 if percent else Fraction(moles) if moles else None
        charge = None if written["charge"] is None else int(written["charge"] or 1)
        if amount != 0:
            found[Dopant(written["symbol"], amount, bool(percent), charge)] = None
        is_open |= bool(written["open"])
    if (host := host.strip()) not in SYMBOLS:
        added = (spell_amount(each.amount) + each.symbol for each in found if each.amount)
        text = "·".join([host, *added])
        yield spelling._replace(text=text, is_open=is_open, host=host, dopants=tuple(found))
