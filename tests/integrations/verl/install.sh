#!/bin/sh
# What the `verl` extra resolves to, but with the CPU's torch and without what only a GPU can load.
set -eu

requirements=$(mktemp)
trap 'rm -f "$requirements"' EXIT

# Prints what a package and the named extras of it require.
requirements_of() {
    python - "$@" <<'PYTHON'
import re
import sys
from importlib.metadata import requires

from packaging.requirements import Requirement

package, *extras = sys.argv[1:]
left_out = re.compile(
    r"torch(audio|vision|codec)?$|nvidia|pynv|flashinfer|tilelang|fastsafetensors|quack"
    r"|tokenspeed|humming|mbridge|qwen.vl|verl"
)
for needed in map(Requirement, requires(package)):
    markers = (needed.marker.evaluate({"extra": extra}) for extra in ["", *extras])
    if (not needed.marker or any(markers)) and not left_out.match(needed.name):
        needed.marker = None
        print(needed)
PYTHON
}

pip install packaging torch==2.13.0
pip install --no-deps verl==0.9.1
pip install --no-deps "$(requirements_of verl vllm | grep ^vllm)"
{ requirements_of verl vllm verl-core | grep -v ^vllm; requirements_of vllm; } >"$requirements"
# With TRL, which verl's trainer must survive.
pip install -r "$requirements" torch==2.13.0 trl==1.20.0
