#!/bin/sh
set -eu
pip install verifiers==0.4.0
