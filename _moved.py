"""Keeps the import paths of earlier releases working, for programs and for pickles."""

import sys
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

# From `module` or `module:name` as released to where it is now, both below `synreason`.
MOVED = {
    "adapters.preflight:Columns": "adapters.preflight:TrainerColumns",
    "adapters.samples:Label": "core.references:Label",
    "adapters.samples:read_label": "core.references:read_label",
    "adapters.service:Health": "adapters.service.app:Health",
    "adapters.service:OpenRlhfRewards": "adapters.service.app:OpenRlhfRewards",
    "adapters.service:Refusal": "adapters.service.app:Refusal",
    "adapters.service:Result": "adapters.service.app:Result",
    "adapters.service:Results": "adapters.service.app:Results",
    "adapters.service:Sample": "adapters.service.app:Sample",
    "adapters.service:SlimeSample": "adapters.service.app:SlimeSample",
    "adapters.service:create_app": "adapters.service.app:create_app",
    "adapters.service_gate": "adapters.service.gate",
    "adapters.service_settings": "adapters.service.settings",
    "adapters.service_workers": "adapters.service.workers",
    "batch": "core.batch.scoring",
    "chain": "core.chain",
    "config": "core.config",
    "example": "core.example",
    "explanation": "core.explanation",
    "explanation:explain": "core.explanation:explain_item",
    "extras": "core.extras",
    "files.binary_rows": "files.workbook_rows",
    "files.binary_rows:parquet_rows": "files.parquet_rows:parquet_rows",
    "hooks": "core.hooks",
    "items": "core.items",
    "items:Columns": "core.table_reader:TableReader",
    "matching": "core.matching",
    "parsers.abbreviations": "parsers.formulas.abbreviations",
    "parsers.adducts": "parsers.formulas.adducts",
    "parsers.answer": "parsers.answers.answer",
    "parsers.elements": "chemistry.elements",
    "parsers.fenced": "parsers.answers.fenced",
    "parsers.formula": "chemistry.formula",
    "parsers.labels": "parsers.formulas.labels",
    "parsers.lenient": "parsers.answers.lenient",
    "parsers.literal": "parsers.answers.literal",
    "parsers.names": "parsers.formulas.names",
    "parsers.nomenclature": "parsers.formulas.nomenclature",
    "parsers.nominal": "parsers.formulas.targets",
    "parsers.nominal:respell_nominal": "parsers.formulas.targets:respell_nominal",
    "parsers.objects": "parsers.answers.objects",
    "parsers.outlines": "parsers.answers.outlines",
    "parsers.phrases": "parsers.answers.phrases",
    "parsers.reader": "parsers.formulas.reader",
    "parsers.reasoning": "parsers.answers.reasoning",
    "parsers.spelling": "parsers.formulas.spelling",
    "parsers.tables": "parsers.answers.tables",
    "parsers.typos": "chemistry.typos",
    "parsers.verbatim": "parsers.formulas.verbatim",
    "parsers.vocabulary": "parsers.formulas.vocabulary",
    "presets": "core.presets",
    "registry": "core.registry",
    "replies": "core.replies",
    "replies:Reply": "core.replies:Turn",
    "rewards.charge": "chemistry.charge",
    "rewards.charge:Charge": "rewards.checks.charge:Charge",
    "rewards.coverage": "rewards.checks.coverage",
    "rewards.coverage:AMBIENT_ELEMENTS": "chemistry.sources:AMBIENT_ELEMENTS",
    "rewards.coverage:missing_elements": "chemistry.sources:missing_elements",
    "rewards.degenerate": "rewards.checks.degenerate",
    "rewards.degenerate:holds_target": "chemistry.kinship:holds_target",
    "rewards.equation": "chemistry.equation",
    "rewards.foreign": "rewards.checks.foreign",
    "rewards.foreign:VOLATILE_ELEMENTS": "chemistry.sources:VOLATILE_ELEMENTS",
    "rewards.foreign:foreign_elements": "chemistry.sources:foreign_elements",
    "rewards.ions": "chemistry.ions",
    "rewards.kinship": "chemistry.kinship",
    "rewards.oxidation_states": "chemistry.oxidation_states",
    "rewards.reaction": "chemistry.reaction",
    "rewards.reaction:Balanced": "rewards.checks.balanced:Balanced",
    "rewards.stoichiometry": "chemistry.stoichiometry",
    "rewards.verification": "core.verification",
    "rewards.verification:Portion": "chemistry.weighing:Portion",
    "rewards.verification:molar_mass": "chemistry.weighing:molar_mass",
    "rewards.verification:portions": "chemistry.weighing:portions",
    "rlef.audit.signal:Outcome": "rlef.audit.signal:Payout",
    "rlef.data.materials": "parsers.formulas.materials",
    "rlef.data.materials:read_target": "parsers.formulas.targets:read_definite_target",
    "rlef.data.recipes": "core.batch.recipes",
    "rlef.evaluation.examples": "rlef.evaluation.showcases",
    "rlef.evaluation.examples:Example": "rlef.evaluation.showcases:Showcase",
    "rlef.evaluation.outcomes": "rlef.evaluation.judgements",
    "rlef.evaluation.outcomes:Outcome": "rlef.evaluation.judgements:Judgement",
    "rlef.evaluation.runs:Recipe": "rlef.evaluation.runs:PrecursorSet",
    "rlef.training.lessons": "rlef.training.warm_start.lessons",
    "rlef.training.muon": "rlef.training.warm_start.muon",
    "rlef.training.recipe:read_override": "files.assignments:read_assignment",
    "rlef.training.stages": "rlef.stages",
    "rlef.training.tokenizer": "rlef.training.warm_start.tokenizer",
    "rlef.training.verl_workers": "adapters.verl_workers",
    "rlef.training.warm_start:warm_start": "rlef.training.warm_start.fitting:warm_start",
    "scorer": "core.scorer",
    "settings": "files.settings",
    "shortcuts": "core.shortcuts",
    "summary": "core.batch.summary",
    "workers": "core.batch.workers",
}


def _full(path: str) -> str:
    return f"synreason.{path}"


def _lost_names() -> dict[str, dict[str, str]]:
    """For each of today's modules, the names that it used to have, submodules among them."""
    lost: dict[str, dict[str, str]] = {}
    for old, new in MOVED.items():
        if ":" in old:
            module, name = old.split(":")
            owner = _full(MOVED.get(module, module))
        else:
            owner, _, name = _full(old).rpartition(".")
        lost.setdefault(owner, {})[name] = _full(new)
    return lost


_MODULES = {_full(old): _full(new) for old, new in MOVED.items() if ":" not in old}
_LOST = _lost_names()


def _look_up(owner: str, name: str) -> Any:
    if name not in _LOST[owner]:
        raise AttributeError(f"module {owner!r} has no attribute {name!r}")
    module, _, member = _LOST[owner][name].partition(":")
    return getattr(import_module(module), member) if member else import_module(module)


def _forward_lost_names(module: ModuleType) -> ModuleType:
    vars(module)["__getattr__"] = partial(_look_up, module.__name__)
    return module


class _AliasLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        # The very same module, so that its classes, caches and patches are shared.
        sys.modules[self.name] = import_module(_MODULES[self.name])


class _ForwardingLoader(SourceFileLoader):
    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _forward_lost_names(ModuleType(spec.name))


class _Finder:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name in _MODULES:
            return ModuleSpec(name, _AliasLoader(name, __file__))
        if name in _LOST and (spec := PathFinder.find_spec(name, path)) and spec.origin:
            spec.loader = _ForwardingLoader(name, spec.origin)
            return spec
        return None


_forward_lost_names(sys.modules["synreason"])
sys.meta_path.insert(0, _Finder())
