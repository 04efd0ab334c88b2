set positional-arguments

export DESK_MODELS := env("DESK_MODELS", justfile_directory() / "models")
export PATH := justfile_directory() / ".venv/bin:" + env("PATH")

# List the recipes
default:
    @just --list --unsorted

# Install everything into .venv; the command is then .venv/bin/desk
setup:
    @python3 scripts/install.py

# Get the best models that fit this machine, if none are chosen yet
models: setup
    @desk models pull

# Ask three questions of a small fictional library, under a policy
demo: models
    @python scripts/demo.py

# Run the tests, on the smallest real models
test *arguments: setup
    desk models pull smollm2-135m
    desk models pull minilm
    desk models pull mmarco-minilm
    desk models pull ms-marco-minilm
    pytest "$@"

# Check style, types and the direction of imports
lint: setup
    ruff check .
    ruff format --check .
    mypy
    lint-imports

# Time every feature, or one benchmark of tests/bench: just bench scale 1000000
bench *arguments: models
    python -m tests.bench "$@"

# Score strategies on edited novels: just needles --language fr --tier T4 --strategy all
needles *arguments: models
    python -m tests.bench.needles "$@"

# Measure all of docs/benchmarks.md again; without the data folder, score the demo's questions
reproduce: models
    python -m tests.bench.reproduce

# Write one archive that installs desk on a machine with no network
bundle *arguments: models
    desk bundle "$@"

# Pin the dependencies again, after a change to pyproject.toml
lock:
    uv pip compile --quiet --universal --python-version 3.11 --generate-hashes --no-header --no-annotate --all-extras --group dev pyproject.toml -o requirements.lock
