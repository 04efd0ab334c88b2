set positional-arguments

export DESK_MODELS := env("DESK_MODELS", justfile_directory() / "models")
export PATH := justfile_directory() / ".venv/bin:" + env("PATH")

# List the recipes
default:
    @just --list --unsorted

# Install everything into .venv; the command is then .venv/bin/desk
setup:
    @python3 scripts/install.py

# Run the tests, on the smallest real models
test *arguments: setup
    desk models pull smollm2-135m
    desk models pull minilm
    desk models pull ms-marco-minilm
    pytest "$@"

# Check style, types and the direction of imports
lint: setup
    ruff check .
    ruff format --check .
    mypy
    lint-imports

# Pin the dependencies again, after a change to pyproject.toml
lock:
    uv pip compile --quiet --universal --python-version 3.11 --generate-hashes --no-header --no-annotate --all-extras --group dev pyproject.toml -o requirements.lock
