#!/bin/sh
set -eu
pip install torch==2.13.0
# Its GRPO trainer imports msgspec without declaring it.
pip install ms-swift==4.6.0 msgspec
