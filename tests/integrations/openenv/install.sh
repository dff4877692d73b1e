#!/bin/sh
set -eu
pip install openenv==0.10.0
