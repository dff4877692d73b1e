"""The label or option that would mend a recipe which doesn't balance. Each is tried first."""

from collections.abc import Collection

from ..chemistry.by_products import OXYGEN, is_organic, uptake
from ..chemistry.elements import ALKALI_METALS, HALOGENS, NONMETALS
from ..chemistry.equation import Route, UnbalancedError, balance_fault
from ..chemistry.exchange import SPENT_STATES, STRONG_BASES, is_oxidant, oxygen_demand
from ..chemistry.formula import Formula
from ..chemistry.sources import AMBIENT_ELEMENTS, foreign_elements, missing_elements, supplies
from ..chemistry.weighing import Role
from ..parsers.formulas.targets import TargetReading
from .bench import with_roles
from .dopants import solve_doped

# Their salts and oxides, and these metals themselves, melt low.
_FLUX_METALS = ALKALI_METALS | {"Mg", "Ca", "Sr", "Ba", "B", "Pb", "Bi", "Mo", "V", "W"}
_METAL_FLUXES = frozenset({"Al", "Ga", "In", "Sn", "Pb", "Bi", "Sb", "Te", "Zn", "Na", "Li"})
_STRONG_REDUCTANTS = ALKALI_METALS | {"Mg", "Ca", "Al", "B", "H"}
_MOST_TRIES = 4


def remedy(precursors: Collection[Formula], target: TargetReading, route: Route) -> str | None:
    """What to write, as the end of a sentence that names the fault."""
    formula = target.formula
    if missing_elements(precursors, formula, exempt="O"):
        return None
    labelled = {*route.fluxes, *route.solvents, *route.mineralisers, *route.reductants}
    likely = {}
    for each in (each for each in precursors if each not in labelled):
        roles = _likely_roles(each, formula)
        if roles and missing_elements(set(precursors) - {each}, formula, exempt="O"):
            roles = [role for role in roles if role == "reductant"]
        if roles:
            likely[each] = roles
    foreign = {f: roles[0] for f, roles in likely.items() if supplies(f) - formula.elements.keys()}
    tries = [foreign] * (len(foreign) > 1)
    tries += [{each: role} for each in (*foreign, *likely) for role in likely[each]]
    for choice in [each for i, each in enumerate(tries) if each not in tries[:i]][:_MOST_TRIES]:
        try:
            equation = solve_doped(precursors, target, with_roles(route, choice))
        except UnbalancedError:
            continue
        reductants = {each for each, role in choice.items() if role == "reductant"}
        is_burnt = reductants and OXYGEN in equation.reactants
        if reductants <= equation.reactants.keys() and not is_burnt:
            labels = " and ".join(f"`{each} ({role})`" for each, role in choice.items())
            return f"write {labels} if that is meant"
    reacting = set(precursors) - labelled
    leaving = foreign_elements(reacting, formula, route.volatile)
    can_leave = HALOGENS.union("S").issuperset(leaving) and STRONG_BASES.isdisjoint(
        formula.elements
    )
    if leaving and can_leave and not balance_fault(reacting, formula, {*route.volatile, *leaving}):
        return f"give `--volatile {','.join(leaving)}` if firing does drive that off"
    return None


def _likely_roles(formula: Formula, target: Formula) -> list[Role]:
    symbols = formula.elements.keys()
    metals = symbols - NONMETALS
    if is_oxidant(formula):
        return []
    if not metals:
        if symbols <= AMBIENT_ELEMENTS:
            can_reduce = is_organic(formula) or ("H" in symbols and uptake(formula) > 0)
            return ["solvent", "reductant"] if can_reduce else ["solvent"] * ("H" in symbols)
        if "N" in symbols and "C" not in symbols:
            return ["mineraliser"]
        if "S" in symbols and symbols <= {"S", "O"}:
            return ["reductant"]
        return ["solvent"] if "H" in symbols or "C" in symbols else ["flux"]
    roles: list[Role] = []
    can_be_spent = metals <= SPENT_STATES.keys() and "C" not in symbols
    if not metals.isdisjoint(target.elements):
        # A source may reduce as well: SiO2 + 4 Mg -> Mg2Si + 2 MgO.
        can_be_spent = symbols <= _STRONG_REDUCTANTS and "O" not in target.elements
    if can_be_spent and oxygen_demand(symbols, 4, as_salts=True)(formula) > 0:
        roles.append("reductant")
    if metals <= ALKALI_METALS and symbols - metals == {"H", "O"}:
        roles.append("mineraliser")
    elif metals <= (_METAL_FLUXES if symbols == metals else _FLUX_METALS):
        # An oxide of the target's own metal is one more source.
        is_source = symbols.isdisjoint(HALOGENS) and not metals.isdisjoint(target.elements)
        roles += [] if is_source else ["flux"]
    return roles
