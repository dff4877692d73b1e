"""The version of each stored format. Raise one only with a migration and a test of the old."""

from collections.abc import Mapping

from ..errors import InputError

CONFIG_VERSION = 1
RECIPE_VERSION = 1
DATASET_VERSION = 1
GENERATION_RECORD_VERSION = 1
MODEL_DEFAULTS_VERSION = 1
TRAINING_RECORD_VERSION = 1
STUDY_VERSION = 1
STUDY_RECORD_VERSION = 1
# What the commands print with --json.
SCORES_VERSION = 1
EXPLANATION_VERSION = 1
VERIFICATION_VERSION = 1
EVALUATION_VERSION = 1
AUDIT_VERSION = 1
PREFLIGHT_VERSION = 1
BENCHMARK_VERSION = 1
STUDY_RESULTS_VERSION = 1


def check_version(stored: object, where: object, newest: int = 1) -> None:
    """Refuse what a later release wrote. A record without a version is taken as the first."""
    if not isinstance(stored, Mapping):
        raise InputError(f"{where}: should hold a JSON object")
    version = stored.get("format_version", 1)
    if type(version) is not int or version < 1:
        raise InputError(f"{where}: format_version should be a whole number, not {version!r}")
    if version > newest:
        raise InputError(
            f"{where}: format_version {version} is newer than this release reads"
            f" ({newest}). Upgrade synreason"
        )
