"""Ray may only run where it can reach nothing but loopback."""

import os
import subprocess

import pytest

_LOOPBACK_ONLY = ["unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]


def loopback_only():
    """A command prefix that leaves a program no network but loopback."""
    try:
        subprocess.run([*_LOOPBACK_ONLY, "true"], check=True, capture_output=True)
    except (OSError, subprocess.CalledProcessError) as error:
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop(f"Ray needs a loopback-only network namespace (unshare, ip): {error}")
    return _LOOPBACK_ONLY
