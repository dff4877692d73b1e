#!/bin/sh
# The official vLLM without its GPU requirements: it imports, but cannot generate.
set -eu

pip install torch==2.13.0
pip install --no-deps vllm==0.35.0

requirements=$(mktemp)
trap 'rm -f "$requirements"' EXIT
python - >"$requirements" <<'PYTHON'
import re
from importlib.metadata import requires

needs_gpu = re.compile(
    r"torch|nvidia|pynv|flashinfer|apache-tvm|tilelang|fastsafetensors|instanttensor"
    r"|quack|tokenspeed|humming",
    re.IGNORECASE,
)
for requirement in requires("vllm"):
    if "extra ==" not in requirement and not needs_gpu.match(requirement):
        print(requirement)
PYTHON
pip install --no-compile -r "$requirements" torch==2.13.0
