PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin

.PHONY: build test test-full lint golden example example-web benchmark

build: $(VENV)/.installed
	$(BIN)/toolgen build specs/

test: $(VENV)/.dev
	$(BIN)/pytest -n auto --dist loadfile -m "not full"

# Slow runs, and those that need the corpus, Chromium, Node or a model.
test-full: $(VENV)/.dev
	$(BIN)/pytest -n auto --dist loadfile -m full

lint: $(VENV)/.dev
	cd examples/support_desk && $(BIN)/toolgen build ../../specs/
	cd examples/web_service && $(BIN)/toolgen build ../../specs/
	$(BIN)/ruff check .
	$(BIN)/black --check --quiet .
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/mypy --strict generator/toolgen
	cd examples/support_desk && $(BIN)/mypy --strict .
	cd examples/web_service && $(BIN)/mypy --strict .

# After a change to the generated text. Review the diff that it makes.
golden: $(VENV)/.dev
	$(BIN)/python -m tests.golden.refresh

example: $(VENV)/.dev
	cd examples/support_desk && $(BIN)/toolgen build ../../specs/ && $(BIN)/python agent.py

example-web: $(VENV)/.dev
	cd examples/web_service && $(BIN)/toolgen build ../../specs/ && \
		PYTHONPATH=../support_desk $(BIN)/uvicorn app:app --workers 2

benchmark: $(VENV)/.dev
	$(BIN)/python -m benchmarks

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/.dev: $(VENV)/.installed
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@
