# Each target installs what it needs: into the active virtual environment, or else into .venv.
PYTHON ?= python3
VENV ?= $(or $(VIRTUAL_ENV),.venv)
BIN := $(VENV)/bin
READY = $(VENV)/.development

.PHONY: fuzz mutate sanitize demo test test-slow lint build generated docs recordings test-windows test-aarch64 test-clang

demo: $(VENV)/.product
	$(BIN)/onert-py run models/digits.circle -i models/samples/7/0.png

test: build
	$(BIN)/python -m pytest -n auto -m "not slow"

# The long sweeps, and the tests that start other programs. CI runs these too.
test-slow: build
	$(BIN)/python -m pytest -n auto -m slow

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo

# Recompiles the C core in place if a source has changed. Here a compiler error is an error.
build: $(READY)
	ONERT_PY_REQUIRE_CORE=1 $(BIN)/python setup.py --quiet build_ext --inplace

# Rewrites the C headers, the tables of modules and options, and the pinned public interface.
generated: $(READY)
	$(BIN)/python -m tools.generated
	$(BIN)/python -m tools.interface

# Regenerates what `onert-py ops` says of C and export, and the tables in docs/.
docs: $(READY)
	$(BIN)/python -m tools.operator_docs

MODELS ?= models
mutate: build
	$(BIN)/python -m tests.fuzzing.campaign $(MODELS)

FUZZ_SECONDS ?= 120
fuzz: build $(VENV)/.fuzzing
	for target in loader c_source run; do \
	  $(BIN)/python -m tests.fuzzing.guided $$target -max_total_time=$(FUZZ_SECONDS) || exit; done

SANITIZED_TESTS ?= tests/ops/test_operators.py tests/cores/host/test_vector_kernels.py tests/formats/test_damaged_models.py
sanitize: $(READY)
	ONERT_PY_TEST_SEEDS=2 $(BIN)/python -m tests.fuzzing.sanitized \
	  -m pytest -n auto -m "not slow" --import-mode=append --capture=sys $(SANITIZED_TESTS)

# Other platforms and compilers, from x86-64 Linux. docs/platforms.md lists the programs that they need.
recordings test-windows test-aarch64: export ONERT_PY_RECORDINGS = build/recordings
recordings: build
	$(BIN)/python -m pytest -n auto $(TESTS)

test-windows: recordings
	$(BIN)/python -m tests.platforms.wine $(TESTS)

test-aarch64: recordings
	$(BIN)/python -m tests.platforms.aarch64 $(TESTS)

test-clang: $(READY)
	$(BIN)/python -m tests.platforms.clang $(TESTS)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.product: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.development: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[test,lint]" "setuptools>=77"
	touch $@ $(VENV)/.product

$(VENV)/.fuzzing: | $(READY)
	$(BIN)/python -m pip install --quiet "atheris>=3"
	touch $@
