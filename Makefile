PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install
# pip compiles the libraries, but not an editable project.
COMPILE := $(BIN)/python -m compileall -q -x '^\./\.' .
PROCESSES := 3

.PHONY: demo test lint install

demo: .venv/installed
	@exec $(BIN)/python manage.py demo $(ARGS)

test: .venv/installed-dev
	@# Many tests start the program afresh, which is slow without bytecode.
	@$(COMPILE)
	$(BIN)/python -m pytest -n $(PROCESSES) --dist worksteal $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	DATABASE_URL=sqlite://:memory: $(BIN)/python manage.py makemigrations --check --dry-run

install: .venv/installed-dev

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) -c constraints.txt -e .
	@$(COMPILE)
	@touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) -c constraints.txt -e '.[dev]'
	@$(COMPILE)
	@touch .venv/installed $@
