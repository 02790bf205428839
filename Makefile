PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
UV := .tools/uv/bin/uv
READY := $(VENV)/.ready

.PHONY: run test lint check-kernels check-install bench record record-counts screenshots driver bytecode

run: driver
	@$(BIN)/drillroof

test: bytecode
	@sh scripts/install-driver.sh $(VENV) pocl
	$(BIN)/pytest -q -n 2 --dist worksteal

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	for platform in darwin win32; do $(BIN)/mypy --platform $$platform drillroof || exit 1; done
	$(BIN)/lint-imports

check-kernels: $(READY)
	sh scripts/install-kernel-tools.sh
	$(BIN)/python -m scripts.check_kernels
	ROCM_PATH="$$PWD/.tools/comgr" $(BIN)/pytest -q -n 2 --dist worksteal -m "oclgrind or hiprtc or lanes"

check-install: driver
	sh scripts/check-install.sh $(UV) $(BIN)/python

bench: driver bytecode
	$(BIN)/python benchmarks/startup.py
	$(BIN)/python benchmarks/knobs.py
	$(BIN)/python benchmarks/deck_check.py
	$(BIN)/python benchmarks/recall.py
	$(BIN)/python benchmarks/profile_speed.py
	$(BIN)/python benchmarks/inspect_speed.py
	$(BIN)/python benchmarks/exercise_speed.py
	$(BIN)/python benchmarks/ceilings.py
	@if $(BIN)/python -c 'import torch' 2>/dev/null; then $(BIN)/python benchmarks/ladders.py; \
		else echo "benchmarks/ladders.py was not run: it needs a GPU, PyTorch and CLBlast."; fi

record: driver
	$(BIN)/python scripts/record_ladders.py times
	$(BIN)/python scripts/record_ladders.py counts

record-counts: $(READY)
	$(BIN)/python scripts/record_ladders.py counts $(LADDERS)

screenshots: driver
	$(BIN)/python scripts/screenshots.py

# Tests and benchmarks start many processes, and Python may be set not to cache what it compiles.
bytecode: $(READY)
	@$(BIN)/python -m compileall -q drillroof

driver: $(READY)
	@sh scripts/install-driver.sh $(VENV)

$(READY): pyproject.toml uv.lock | $(UV)
	@UV_PROJECT_ENVIRONMENT=$(VENV) $(UV) sync --quiet --locked --compile-bytecode \
		--python "$$($(PYTHON) -c 'import sys; print(sys.executable)')"
	@touch $@

$(UV):
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "drillroof needs Python 3.11 or newer. Name one: make PYTHON=python3.12"; exit 1; }
	@echo "Setting up $(VENV). This takes about a minute, once."
	@$(PYTHON) -m venv .tools/uv
	@.tools/uv/bin/python -m pip install --quiet --disable-pip-version-check uv==0.13.15
