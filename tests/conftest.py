import os
import signal
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_UPDATE_DOWNLOAD_COUNTS", "0")
# A shell's background job ignores Ctrl-C, and so would every command that a test interrupts.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")
# Hypothesis also draws the constants of whatever modules are loaded, so the same seed would give
# other examples after other tests. It has no setting for this.
providers.is_local_module_file = lambda path: False

SOLID_STATE_FILE = "solid-state_dataset_2019-12-03.json.xz"


def _outside_folder(variable, sample):
    folder = os.environ.get(variable)
    if folder and (Path(folder) / sample).is_file():
        return Path(folder)
    reason = f"{variable} does not point to a folder that holds {sample}"
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


@pytest.fixture(scope="session")
def data_dir():
    """Other people's data: the Kononova files and GPT-4's replies."""
    return _outside_folder("SYNREASON_DATA_DIR", SOLID_STATE_FILE)


@pytest.fixture(scope="session")
def cases_dir():
    """Model-labelled inputs with their right results."""
    return Path(__file__).parent / "cases"


@pytest.fixture(scope="session")
def dataset_dir(data_dir, tmp_path_factory):
    """The solid-state dataset, prepared once."""
    from synreason.rlef.preparing.options import PrepareOptions
    from synreason.rlef.preparing.prepare import prepare

    folder = tmp_path_factory.mktemp("dataset")
    prepare(folder, PrepareOptions(sources=[data_dir / SOLID_STATE_FILE], precedents=False))
    return folder
