PYTHON ?= python3
BIN := .venv/bin
OUT ?= out

.PHONY: head test lint dev benchmark

## Write one head to out/. Pass flags as ARGS="--age 70 --force".
head: .venv/.base
	$(BIN)/headsmith generate --seed 1 -o "$(OUT)" $(ARGS)

test: dev
	$(BIN)/pytest $(ARGS)

lint: dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/python protos/generate.py --check

benchmark: dev
	PATH="$(CURDIR)/.tools/bin:$$PATH" $(BIN)/python -m benchmarks.speed $(ARGS)

dev: .venv/.dev

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.base: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[train,studio,usd,dev]'
	touch $@ .venv/.base
