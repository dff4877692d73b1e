#!/bin/sh
set -eu
pip install torch==2.13.0
pip install llmcompressor==0.15.0 trl==1.21.0 peft jmespath httpx
