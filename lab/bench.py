"""How recipes are run, where options say it rather than labels: purities, ratios, fluxes."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any, NamedTuple

from ..chemistry.elements import NONMETALS
from ..chemistry.equation import Route
from ..chemistry.formula import Formula, FormulaError
from ..chemistry.sources import missing_elements
from ..chemistry.weighing import Reagent, Role
from ..errors import InputError
from ..files.text import excerpt
from ..parsers.formula_reader import FormulaReader
from .reagent_labels import read_reagent

# A number for each precursor that is named.
Figures = Mapping[Any, float | str]

_NUMBER = r"(\d{1,6}(?:[.,]\d{1,20})?|\.\d{1,20})"
_PERCENT = re.compile(rf"{_NUMBER} ?((?:wt\.? ?)?%)?")
_RATIO = re.compile(rf"{_NUMBER}(?:[:/]1)?( ?/ ?metal)?")


class _Ratio(NamedTuple):
    moles: Fraction
    # For a mole of the target's metals, as sol-gel recipes say it, rather than of the target.
    per_metal: bool


@dataclass(frozen=True)
class Bench:
    """Each figure holds wherever its precursor is listed, unless a label there says otherwise."""

    purities: Mapping[Formula, float] = field(default_factory=dict)
    excesses: Mapping[Formula, float] = field(default_factory=dict)
    ratios: Mapping[Formula, _Ratio] = field(default_factory=dict)
    fluxes: Sequence[Formula] = ()
    inert: bool = False

    @property
    def named(self) -> set[Formula]:
        return {*self.purities, *self.excesses, *self.ratios, *self.fluxes}

    def reagents(self, labelled: Iterable[tuple[Formula, Reagent]]) -> dict[Formula, Reagent]:
        """Each precursor once, with the options filled in."""
        reagents: dict[Formula, Reagent] = {}
        for formula, reagent in labelled:
            first = reagents.setdefault(formula, reagent)
            if first == Reagent():
                reagents[formula] = reagent
            elif reagent not in (first, Reagent()):
                reagents[formula] = _noting(first, "it is listed again with other labels")
        return {formula: self._filled(formula, each) for formula, each in reagents.items()}

    def _filled(self, formula: Formula, reagent: Reagent) -> Reagent:
        purity, excess = self.purities.get(formula), self.excesses.get(formula)
        for name, option, label in (
            ("purity", purity, reagent.purity),
            ("excess", excess, reagent.excess),
        ):
            if option is not None and label is not None and abs(option - label) > 1e-12:
                reagent = _noting(reagent, f"the option's {name} differs from the label's")
        if purity is not None and reagent.purity is None:
            reagent = replace(reagent, purity=purity, lacks_concentration=False)
        if excess is not None and reagent.excess is None:
            reagent = replace(reagent, excess=excess, lacks_excess=False)
        return replace(reagent, role="flux") if formula in self.fluxes else reagent

    def route(
        self, reagents: dict[Formula, Reagent], target: Formula, volatile: Collection[str]
    ) -> Route:
        """A flux, or the like, that is the only source of an element reacts, and gets a note."""
        roles = {formula: reagent.role for formula, reagent in reagents.items() if reagent.role}
        helpers = [formula for formula, role in roles.items() if role != "reductant"]
        lacking = missing_elements(reagents.keys() - set(helpers), target, exempt="O")
        for source in [each for each in helpers if each.elements.keys() & lacking]:
            why = f"as a {roles.pop(source)} it is also a source, so give it an excess"
            if not reagents[source].excess:
                reagents[source] = _noting(reagents[source], why)
        metals = sum(n for symbol, n in target.elements.items() if symbol not in NONMETALS)
        ratios = {
            formula: moles * (metals if per_metal else 1)
            for formula, (moles, per_metal) in self.ratios.items()
        }
        if any(not ratios[formula] for formula in ratios.keys() & reagents.keys()):
            raise InputError(f"ratio: {target} holds no metal")
        return with_roles(Route(volatile, (), ratios, self.inert), roles)

    def refuse_unused(self, precursors: Collection[Formula]) -> None:
        options: dict[str, Iterable[Formula]] = {
            "purity": self.purities,
            "excess": self.excesses,
            "ratio": self.ratios,
            "flux": self.fluxes,
        }
        for option, named in options.items():
            if unused := [formula for formula in named if formula not in precursors]:
                raise InputError(f"{option}: {unused[0]} is not among the precursors")


def with_roles(route: Route, roles: Mapping[Formula, Role]) -> Route:
    def playing(role: Role) -> list[Formula]:
        return [formula for formula in roles if roles[formula] == role]

    if not roles:
        return route
    return replace(
        route,
        fluxes=[*route.fluxes, *playing("flux")],
        solvents=[*route.solvents, *playing("solvent")],
        mineralisers=[*route.mineralisers, *playing("mineraliser")],
        reductants=[*route.reductants, *playing("reductant")],
    )


def read_bench(
    reader: FormulaReader,
    purity: Figures | None,
    excess: Figures | None,
    ratio: Figures | None,
    flux: Iterable[str | Formula],
    *,
    inert: bool,
) -> Bench:
    def substance(option: str, name: str | Formula) -> Formula:
        try:
            formula, reagent = read_reagent(name, reader)
        except FormulaError as error:
            raise InputError(f"{option}: {error}") from None
        if reagent != Reagent():
            raise InputError(f"{option}: name {formula} alone, and label it among the precursors")
        return formula

    def figures(option: str, given: Figures | None) -> dict[Formula, str]:
        if not isinstance(given, Mapping | None):
            raise InputError(f"{option} maps precursors to numbers, not {excerpt(given)}")
        found = {substance(option, name): str(n).strip() for name, n in (given or {}).items()}
        if len(found) < len(given or ()):
            raise InputError(f"{option}: a precursor is named twice")
        return found

    return Bench(
        {f: _share("purity", f, text) for f, text in figures("purity", purity).items()},
        {f: _share("excess", f, text) for f, text in figures("excess", excess).items()},
        {f: _ratio(f, text) for f, text in figures("ratio", ratio).items()},
        tuple(dict.fromkeys(substance("flux", name) for name in flux)),
        inert,
    )


def _share(option: str, formula: Formula, text: str) -> float:
    match = _PERCENT.fullmatch(text)
    percent = float(match[1].replace(",", ".")) if match else 0
    if not match or (option == "purity" and not 0 < percent <= 100):
        span = " above 0 and at most 100" * (option == "purity")
        raise InputError(f"{option} of {formula} is a percentage{span}, not {excerpt(text)}")
    if not match[2] and (0 < percent < 1 or (percent == 1 and option == "purity")):
        advice = f"write {100 * percent:g}, or {percent:g}% if that is meant"
        raise InputError(f"{option} of {formula} is in percent: {advice}")
    return percent / 100


def _ratio(formula: Formula, text: str) -> _Ratio:
    match = _RATIO.fullmatch(text)
    if not match or not (moles := Fraction(match[1].replace(",", "."))):
        raise InputError(
            f"ratio of {formula} is moles for one of the target, such as 2, or for one of its"
            f" metals, such as 1.5/metal; not {excerpt(text)}"
        )
    return _Ratio(moles.limit_denominator(10**6) or moles, bool(match[2]))


def _noting(reagent: Reagent, why: str) -> Reagent:
    return replace(reagent, unapplied=(*reagent.unapplied, why))
