#!/bin/sh
# Runs a recipe of the justfile on a machine that has only Python: ./just demo
set -eu
cd "$(dirname "$0")"
"${PYTHON:-python3}" scripts/install.py tools
exec .venv/bin/just "$@"
