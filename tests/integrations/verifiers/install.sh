#!/bin/sh
set -eu
pip install verifiers==0.4.0
# To read a model's chat template.
pip install transformers jinja2
