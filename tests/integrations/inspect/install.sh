#!/bin/sh
set -eu
pip install inspect-ai==0.3.299
