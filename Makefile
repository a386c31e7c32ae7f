# Every target sets up what it needs. Only Python 3.11+ and make have to be there.
PYTHON ?= python3
UV := .tools/bin/uv
BIN := .venv/bin
READY := .venv/.ready
# load_pulls takes half an hour, so it runs only when it is named.
BENCH ?= $(filter-out load_pulls check_history,$(basename $(notdir $(wildcard tests/bench/[a-z]*.py))))
MODEL := .tools/model
WHEELS := .tools/wheels
ACTIONLINT := .tools/actionlint/bin/actionlint
GITEA := .tools/gitea/bin/gitea
BUBBLEWRAP := .tools/bubblewrap/bin/bwrap
SEEDS ?= 200
FUZZ_SECONDS ?= 60
# With COVERAGE=1, each tier of tests saves its coverage in a file that is named for its target.
COVERED := $(CURDIR)/.tools/coverage
SAVED = $(if $(COVERAGE),COVERAGE_FILE="$(COVERED)/$@")
MEASURED = $(if $(COVERAGE),--cov --cov-report=)
TIER = $(SAVED) $(BIN)/pytest -q -n auto --dist worksteal $(MEASURED) $(if $(COVERAGE),-p tests.branches.children)

# Container images often set this, and then each process that a test starts compiles every library afresh.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: help setup demo test test-slow test-github test-browser test-faults test-install test-model test-real
.PHONY: coverage coverage-floors sim fuzz bench snapshots lint lint-workflows format clean

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## /{printf "  make %-15s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

setup: $(READY) ## Install Heeler and its tools into .venv

demo: $(READY) ## Watch four pull requests go through the loop; needs no account
	@$(BIN)/heeler demo

test: $(READY) ## Run the quick tests
	$(TIER)

test-slow: $(READY) ## Run the slow tests, such as those with moto or child processes; needs git, bubblewrap, curl and jq
	$(TIER) -m slow

test-github: $(READY) tests/github_spec/node_modules/.package-lock.json ## Check against GitHub's API schemas and recorded webhooks; needs npm
	$(BIN)/pytest -q -m github_spec tests/github_spec

test-browser: $(READY) tests/browser/node_modules/.package-lock.json ## Test the app in Chromium; needs npm
	$(BIN)/pytest -q -m browser tests/browser

test-real: $(READY) $(GITEA) $(BUBBLEWRAP) tests/real/node_modules/.package-lock.json ## Run the loop on a real Gitea with real agents; needs Linux, ip, npm and micromamba
	$(SAVED) tests/real/isolated $(BIN)/pytest -q -n 2 --dist loadfile $(MEASURED) -m real tests/real

test-faults: $(READY) ## Try each fault at each kind of point, or with HEELER_EVERY_POINT=1 at every one
	$(BIN)/pytest -q -n auto --dist worksteal -m faults tests/e2e/test_faults.py tests/e2e/local/test_faults.py tests/e2e/start

test-install: $(READY) $(WHEELS).ready ## Build the package, install it afresh, and run it outside the checkout; needs git, zsh, fish and systemd-analyze
	$(BIN)/pytest -q -m install tests/install

test-model: $(READY) $(MODEL)/smollm2.gguf ## Run the prompt engine against a real small model; needs micromamba
	LLAMA_SERVER=$(MODEL)/bin/llama-server MODEL_FILE=$(MODEL)/smollm2.gguf $(BIN)/pytest -q -m model tests/model

coverage: ## Run the quick, the slow and the real tests, and hold branch coverage to tests/branches/floors.py
	$(MAKE) test COVERAGE=1
	$(MAKE) test-slow COVERAGE=1
	$(MAKE) test-real COVERAGE=1
	$(MAKE) coverage-floors

coverage-floors: $(READY) ## Check the floors, after test, test-slow and test-real have run with COVERAGE=1
	$(BIN)/python -m coverage combine -q --keep --data-file="$(COVERED)/both" \
		"$(COVERED)/test" "$(COVERED)/test-slow" "$(COVERED)/test-real"
	$(BIN)/python -m coverage json -q --data-file="$(COVERED)/both" -o "$(COVERED)/both.json"
	$(BIN)/python -m tests.branches.floors "$(COVERED)/both.json"

sim: $(READY) ## Simulate the whole system under faults; takes SEEDS=number, or SEED=one to replay it
ifdef SEED
	$(BIN)/python -m tests.sim --seed $(SEED)
else
	$(BIN)/pytest -q -n auto -m sim tests/sim
	$(BIN)/python -m tests.sim --seeds $(SEEDS) --jobs 2
	$(BIN)/python -m tests.sim --seeds 10 --jobs 2 --crowded
endif

fuzz: $(READY) ## Fuzz the readers with atheris, for FUZZ_SECONDS each
	$(UV) sync --quiet --frozen --inexact --group fuzz
	$(BIN)/python -m tests.fuzz --seconds $(FUZZ_SECONDS)

bench: $(READY) ## Run the benchmarks, or with BENCH="name ..." only those in tests/bench
	$(UV) sync --quiet --frozen --inexact --group bench
	@missed=; for name in $(BENCH); do echo "== $$name"; $(BIN)/python -m tests.bench.$$name || missed="$$missed $$name"; done; \
		[ -z "$$missed" ] || { echo "Missed a target:$$missed"; exit 1; }

snapshots: $(READY) ## Renew the snapshots, docs/openapi.json and docs/limits.md from the code
	$(BIN)/python -m tests.snapshots.renew

lint: $(READY) ## Run ruff, mypy and import-linter
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lint-workflows: $(ACTIONLINT) ## Run actionlint; needs it, micromamba or Go
	$(ACTIONLINT) .github/workflows/*.yml examples/*.yml

format: $(READY) ## Format the code and sort its imports
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

clean: ## Remove everything that the targets installed
	rm -rf .tools .venv .aws-sam tests/*/node_modules

$(UV):
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Heeler needs Python 3.11 or newer. Try: make PYTHON=python3.12")'
	$(PYTHON) -m venv .tools
	.tools/bin/pip install --quiet uv

$(READY): pyproject.toml uv.lock | $(UV)
	$(UV) sync --quiet --frozen --inexact --python .tools/bin/python
	@touch $@

tests/%/node_modules/.package-lock.json: tests/%/package.json
	cd tests/$* && npm install --no-package-lock --no-audit --no-fund --ignore-scripts
	@touch $@

# The tests of installation run offline, so all that they install is fetched here.
$(WHEELS).ready: pyproject.toml uv.lock | $(UV)
	rm -rf $(WHEELS)
	$(UV) export --quiet --frozen --no-default-groups --no-emit-project --no-hashes --python .tools/bin/python \
		--output-file $(WHEELS).txt
	.tools/bin/pip wheel --quiet --wheel-dir $(WHEELS) -r $(WHEELS).txt hatchling
	@touch $@

$(ACTIONLINT):
	@mkdir -p $(@D)
	if command -v actionlint >/dev/null; then ln -sf "$$(command -v actionlint)" $@; \
	elif command -v micromamba >/dev/null; then \
		rm -rf .tools/actionlint && micromamba create -qy -p $(CURDIR)/.tools/actionlint -c conda-forge 'actionlint=1.7'; \
	elif command -v go >/dev/null; then GOBIN=$(CURDIR)/$(@D) go install github.com/rhysd/actionlint/cmd/actionlint@v1.7.12; \
	else echo "Install actionlint, micromamba or Go." >&2; exit 1; fi

$(GITEA):
	micromamba create -qy -p $(CURDIR)/.tools/gitea -c conda-forge gitea=1.25.5

$(BUBBLEWRAP):
	micromamba create -qy -p $(CURDIR)/.tools/bubblewrap -c conda-forge bubblewrap=0.11.1

include deploy.mk

$(MODEL)/bin/llama-server:
	micromamba create -qy -p $(CURDIR)/$(MODEL) -c conda-forge "llama.cpp=9222=cpu*"

$(MODEL)/smollm2.gguf: tests/model/gguf_file.py | $(MODEL)/bin/llama-server $(UV)
	$(UV) run --quiet --no-project --isolated --python .tools/bin/python --with gguf --with huggingface_hub python $< $@
