# Needs Python 3.11 or newer, and make. Choose another interpreter with `make PYTHON=python3.12`.
PYTHON ?= python3
BIN := .venv/bin
UV := $(BIN)/uv
LOCK := requirements.lock
INSTALLED := .venv/installed

.PHONY: install run test lint bench faults lock

install: $(INSTALLED)

run: install
	$(BIN)/rigline up --demo

# Many tests wait for servers, so more processes than cores pay. A file's tests stay together and in order.
test: install
	$(BIN)/pytest --numprocesses 3 --dist loadfile --no-loadscope-reorder

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# All the benchmarks, or some: make bench ONLY="ingest fitting"
bench: install
	$(BIN)/python -m benchmarks $(ONLY)

# All the faults, or some: make faults ONLY="embedded --only kill"
faults: install
	$(BIN)/python -m faults $(ONLY)

# Keeps the versions that are locked already; delete the file first to upgrade them all.
lock: | $(UV)
	$(UV) pip compile --quiet --python $(BIN)/python --universal --python-version 3.11 --no-header --no-annotate \
		--all-extras --group dev pyproject.toml --output-file $(LOCK)

$(INSTALLED): $(LOCK) pyproject.toml | $(UV)
	$(UV) pip install --python $(BIN)/python --compile-bytecode --requirements $(LOCK) --editable ".[all]"
	$(BIN)/python -m compileall -q shared gateway services cli
	@touch $@

$(UV):
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Rigline needs Python 3.11 or newer: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet "uv>=0.9"
