# Builds and deploys template.yaml. See docs/deploying.md.
STACK ?= heeler
PARAMETERS ?=
MODULES ?=
BUILD_DIR ?= .aws-sam/build
LAMBDA_PYTHON ?= 3.13
LAMBDA_PLATFORM ?= x86_64-manylinux_2_34
export MODULES LAMBDA_PYTHON LAMBDA_PLATFORM
export SAM_CLI_TELEMETRY := 0

# Each has an environment of its own, since each pins libraries that Heeler uses too.
SAM := .tools/sam/bin/sam
MINISTACK := .tools/ministack/bin/ministack
LIBRARIES := .tools/libraries/$(LAMBDA_PYTHON)-$(LAMBDA_PLATFORM)
CODE := .tools/code/$(LAMBDA_PYTHON)
FUNCTIONS := $(addsuffix Function,Webhook Api Workflow Sweep Tick Effects Models Notices Executor)

# Lambda allows 250 MiB for a function and its layer. The rest is left for the operator's own modules.
MAX_BUNDLE_MIB := 190
# Only the command line, the local host and local agents use these. tiktoken is for counting that Heeler never asks for.
NOT_ON_LAMBDA := typer rich watchdog agent-client-protocol tiktoken
# These are 20 MiB of generated source, which would serve only to print lines in a traceback.
BYTECODE_ONLY := $(LIBRARIES)/openai $(LIBRARIES)/anthropic
# The services that Heeler calls, and those through which botocore finds credentials. Add any that your modules call.
AWS_SERVICES := bedrock-runtime cloudformation dynamodb kms s3 secretsmanager sqs ssm stepfunctions xray \
	sts sso sso-oidc signin

# Lambda cannot write bytecode, and a zip loses the times by which Python would check it.
COMPILE := $(UV) run --quiet --no-project --python $(LAMBDA_PYTHON) python -W ignore -m compileall -qq \
	--invalidation-mode unchecked-hash

bundle = find "$(1)" -mindepth 1 \( -name __pycache__ -o -name '.*' \) -prune -exec rm -rf {} + \
	&& $(COMPILE) -s "$(1)" -p /var/task "$(1)"

.PHONY: deploy build bundle-size lint-template test-stack build-Libraries $(addprefix build-,$(FUNCTIONS))

deploy: $(READY) build ## Deploy to AWS; takes STACK=name, PARAMETERS="Key=value ..." and MODULES=folder
	$(SAM) deploy --stack-name $(STACK) --template-file $(BUILD_DIR)/template.yaml \
		--config-file $(CURDIR)/samconfig.toml $(if $(PARAMETERS),--parameter-overrides $(PARAMETERS))
	@$(BIN)/heeler stack show --stack $(STACK)

build: lint-template bundle-size ## Build the Lambda bundles; needs no AWS account
	$(SAM) build --build-dir $(BUILD_DIR)

bundle-size: $(LIBRARIES).ready $(CODE).ready ## Measure the layer and one function, and fail above MAX_BUNDLE_MIB
	@.tools/bin/python -c 'import pathlib, sys; \
		size = sum(f.stat().st_size for d in sys.argv[1:] for f in pathlib.Path(d).rglob("*") if f.is_file()) / 2**20; \
		print(f"The bundle takes {size:.1f} MiB, and may take $(MAX_BUNDLE_MIB)."); \
		sys.exit(size > $(MAX_BUNDLE_MIB))' $(LIBRARIES) $(CODE)

lint-template: $(SAM)
	$(SAM) validate --lint --region us-east-1

# These tests run make themselves, which must not inherit the options of this one.
test-stack: $(READY) $(SAM) $(MINISTACK) ## Deploy the template to an AWS emulator on loopback, and test it there
	MAKEFLAGS= $(BIN)/pytest -q -m stack tests/stack

$(SAM): | $(UV)
	$(UV) venv --quiet --allow-existing --python .tools/bin/python .tools/sam
	$(UV) pip install --quiet --python .tools/sam/bin/python 'aws-sam-cli~=1.170'

$(MINISTACK): | $(UV)
	$(UV) venv --quiet --allow-existing --python .tools/bin/python .tools/ministack
	$(UV) pip install --quiet --python .tools/ministack/bin/python 'ministack~=1.5.33' aws-sam-translator

# Only wheels, since nothing compiled here would run on Lambda. http-ece has none, and is pure Python.
$(LIBRARIES).ready: uv.lock deploy.mk | $(UV)
	rm -rf $(LIBRARIES) && mkdir -p $(LIBRARIES)
	$(UV) export --quiet --frozen --no-default-groups --no-emit-project --python .tools/bin/python \
		$(addprefix --prune ,$(NOT_ON_LAMBDA)) --output-file $(LIBRARIES).txt
	$(UV) pip install --quiet --python .tools/bin/python --target $(LIBRARIES) --no-deps -r $(LIBRARIES).txt \
		--python-version $(LAMBDA_PYTHON) --python-platform $(LAMBDA_PLATFORM) \
		--only-binary :all: --no-binary http-ece
	rm -rf $(LIBRARIES)/bin
	find $(LIBRARIES)/botocore/data -mindepth 1 -maxdepth 1 -type d \
		$(addprefix ! -name ,$(AWS_SERVICES)) -exec rm -rf {} +
	find $(LIBRARIES) -type f \( -name '*.pyi' -o -name '*.pyx' -o -name '*.pxi' -o -name '*.[ch]' \) -delete
	find $(LIBRARIES)/lupa -name '*.so' ! -name 'lua54.*' -delete
	rm -rf $(LIBRARIES)/lxml/objectify.* $(LIBRARIES)/apprise/i18n
	$(COMPILE) -j 0 -b -s $(LIBRARIES) -p /opt/python $(BYTECODE_ONLY)
	find $(BYTECODE_ONLY) -name '*.py' -delete
	$(COMPILE) -j 0 -s $(LIBRARIES) -p /opt/python $(LIBRARIES)
	@touch $@

# Compiled once for all the functions. Folders are among the sources, so that a removed file counts as a change.
$(CODE).ready: $(shell find shared/heeler functions/heeler_functions -name __pycache__ -prune -o -print) deploy.mk | $(UV)
	rm -rf $(CODE) && mkdir -p $(CODE)
	cp -R shared/heeler functions/heeler_functions $(CODE)
	rm -rf $(CODE)/heeler/fakes
	$(call bundle,$(CODE))
	@touch $@

# `sam build` calls the rest, with ARTIFACTS_DIR.
build-Libraries: $(LIBRARIES).ready
	cp -R $(LIBRARIES) "$(ARTIFACTS_DIR)/python"

$(addprefix build-,$(FUNCTIONS)): $(CODE).ready
	$(if $(MODULES),cp -R "$(MODULES)/." "$(ARTIFACTS_DIR)" && $(call bundle,$(ARTIFACTS_DIR)))
	cp -R $(CODE)/. "$(ARTIFACTS_DIR)"
