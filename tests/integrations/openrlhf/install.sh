#!/bin/sh
set -eu
pip install torch==2.13.0
# Its other requirements (DeepSpeed, flash-attn) need a GPU, and its reward calls don't use them.
pip install --no-deps openrlhf==0.11.2
pip install transformers==5.15.0 aiohttp datasets pylatexenc
# For `synreason serve`.
pip install fastapi uvicorn
