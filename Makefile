PYTHON ?= python3
CORES ?= all
DEVICE ?= cuda
OUT ?= data/checks
BIN := .venv/bin
INSTALLED := .venv/installed
TESTS ?= tests/workflow $(filter-out tests/workflow/,$(wildcard tests/*/)) $(wildcard tests/test_*.py)

.PHONY: install demo dvc-demo test test-paper test-habits test-dvc test-faults test-slurm test-install test-release
.PHONY: bench bench-scale bench-cores bench-precision bench-recipes bench-labels
.PHONY: bench-intervals bench-estimates bench-fit bench-resize bench-reviewing bench-jobs bench-copies
.PHONY: bench-decisions bench-table3 bench-informed bench-laptop
.PHONY: test-edits test-weights check-gpu lint format docs pipelines

install: $(INSTALLED)

# uv lives in the environment that it fills, so that nothing but Python is needed beforehand.
$(INSTALLED): pyproject.toml uv.lock
	@$(PYTHON) -I src/aristotelian/study/jobs/platforms.py
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check 'uv>=0.13,<0.14'
	$(BIN)/uv sync --locked --inexact --all-extras --python $(BIN)/python
	$(BIN)/python -m compileall -q src
	touch $@

demo: $(INSTALLED)
	$(BIN)/aristotelian run studies/demo.yaml -- --cores $(CORES)
	@cat results/demo/table3.md
	@echo
	@echo "The tables, figures and scores are in results/demo/. Start with results/demo/report.html"

dvc-demo: $(INSTALLED)
	PATH="$(CURDIR)/$(BIN):$$PATH" ARISTOTELIAN_OPTIONS="--cores $(CORES) $$ARISTOTELIAN_OPTIONS" dvc repro studies/demo/dvc.yaml
	$(BIN)/dvc metrics show results/demo/metrics.json
	@# A lock file is for a run that you share, and DVC does not let git ignore one.
	git clean --force --quiet studies/demo/dvc.lock

# Two workers of one thread each, the slowest file first.
test: $(INSTALLED)
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest -n 2 --dist loadfile --no-loadscope-reorder $(TESTS)

# Each runs the tests with its marker; pyproject.toml says what they are.
test-paper test-habits test-dvc test-faults test-slurm test-install test-release test-weights: test-%: $(INSTALLED)
	$(BIN)/python -m pytest -m $*

test-edits: $(INSTALLED)
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest -n 2 -m edits tests/study/test_edits.py

# It installs nothing, so that it also runs in a GPU machine's own environment.
check-gpu:
	PYTHONPATH=src $(or $(wildcard $(BIN)/python),$(PYTHON)) benchmarks/check_gpu.py --device $(DEVICE) --output "$(OUT)/check_gpu.json"

bench: $(INSTALLED)
	$(BIN)/python benchmarks/speed.py $(CASES)

bench-labels: $(INSTALLED)
	$(BIN)/python benchmarks/few_labels.py "$(FOLDERS)"

bench-estimates: $(INSTALLED)
	$(BIN)/python benchmarks/estimates.py "$(FOLDERS)"

bench-fit: $(INSTALLED)
	$(BIN)/python benchmarks/fit_costs.py

bench-scale bench-cores bench-precision bench-recipes bench-intervals bench-table3 bench-laptop: bench-%: $(INSTALLED)
	$(BIN)/python benchmarks/$*.py

bench-resize bench-reviewing bench-jobs bench-copies bench-decisions bench-informed: bench-%: $(INSTALLED)
	$(BIN)/python benchmarks/$*.py "$(FOLDERS)"

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/snakefmt --check Snakefile rules

format: $(INSTALLED)
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .
	$(BIN)/snakefmt Snakefile rules

docs: $(INSTALLED)
	$(BIN)/python docs/generate.py

pipelines: $(INSTALLED)
	$(BIN)/python studies/pipelines.py
