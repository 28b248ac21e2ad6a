PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
LOWEST_VENV := .venv-lowest
PACKAGES := clustering crawler evaluation pagekin
# pip compiles the files that it copies, but not those of an editable package.
COMPILE := $(BIN)/python -m compileall -q $(PACKAGES)

.PHONY: run lint test test-lowest

run: $(VENV)/.installed
	@$(BIN)/pagekin $(if $(SITE),run "$$SITE",demo)

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	$(BIN)/deptry --no-ansi $(PACKAGES)

test: lint
	$(BIN)/pytest -q -n 2

# Runs the tests with each direct dependency at its floor in pyproject.toml.
test-lowest: $(VENV)/.installed-dev
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(LOWEST_VENV)
	$(BIN)/uv pip compile --quiet pyproject.toml --extra render --extra distributed --no-deps \
		--resolution lowest-direct --output-file $(LOWEST_VENV)/floors.txt
	$(BIN)/uv pip install --quiet --python $(LOWEST_VENV) --editable ".[dev]" \
		--constraint $(LOWEST_VENV)/floors.txt
	$(LOWEST_VENV)/bin/pytest -q -n 2

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	@$(COMPILE)
	@touch $@

$(VENV)/.installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	@$(COMPILE)
	@touch $@ $(VENV)/.installed
