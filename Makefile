ifeq ($(OS),Windows_NT)
PYTHON ?= python
BIN := .venv/Scripts
else
PYTHON ?= python3
BIN := .venv/bin
endif

.PHONY: demo test lint clean

demo: .venv/.installed
	$(BIN)/sequela demo

test: .venv/.installed-dev
	$(BIN)/pytest -q -n auto --dist loadfile

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Frees the space of kernels compiled from earlier versions of the source.
clean:
	find src \( -name '*.nbi' -o -name '*.nbc' \) -delete

.venv/pyvenv.cfg:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | .venv/pyvenv.cfg
	$(BIN)/pip install --quiet --editable '.[serve]'
	touch $@

.venv/.installed-dev: pyproject.toml | .venv/pyvenv.cfg
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
