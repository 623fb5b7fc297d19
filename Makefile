BIN := .venv/bin
OPTIONS := OUT SCENES SEED RULES QUALITY DEVICE WORKERS SHARD CONFIG PRESET

# The user's values reach the command as plain text: neither make nor the shell expands them.
unexport $(OPTIONS) SCALE MODELS
quoted = '$(subst ','\'',$(value $(1)))'
option = $(if $(value $(1)),--$(2)=$(call quoted,$(1)))

.PHONY: help render baseline setup setup-dev check test lint docs acceptance soak test-gpu bench

help:
	@echo 'make render      a dataset; takes $(OPTIONS)'
	@echo 'make baseline    a dataset, trained models and their scores; takes OUT SCALE SCENES MODELS DEVICE'
	@echo 'make setup       the environment alone; rendering then needs no network'
	@echo 'make check       the linters, and the tests that need no Blender, PyTorch, Java, network, Slurm or browser'
	@echo 'make test        the linters and every test'
	@echo 'make docs        the documentation, as web pages in site/'
	@echo 'make acceptance  the checks at full size, the render tests on both Blenders, and the soak'
	@echo 'make soak        3,000 tiny images with few file descriptors'
	@echo 'make test-gpu    the tests that need a graphics card'
	@echo 'make bench       speed and quality (hours on two cores, the first time)'

render: setup
	@exec $(BIN)/clevr-change render \
		$(call option,SCENES,scenes) $(call option,SEED,seed) $(call option,QUALITY,quality) \
		$(call option,DEVICE,device) $(call option,WORKERS,workers) $(call option,SHARD,shard) \
		$(call option,CONFIG,config) $(call option,PRESET,preset) $(call option,RULES,rules) \
		-- $(if $(value OUT),$(call quoted,OUT),data)

baseline:
	@bash scripts/setup.sh baseline
	@exec $(BIN)/python -m benchmarks.baseline \
		$(call option,SCALE,scale) $(call option,SCENES,scenes) $(call option,MODELS,models) \
		$(call option,DEVICE,device) -- $(if $(value OUT),$(call quoted,OUT),baseline)

setup:
	@bash scripts/setup.sh

setup-dev:
	@bash scripts/setup.sh dev

lint: setup-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

# With one thread for each of the two processes, PyTorch does not spin on the other's core.
# Cached bytecode shortens each of the many commands that the tests start.
PYTEST := OMP_NUM_THREADS=1 PYTHONDONTWRITEBYTECODE= $(BIN)/pytest --numprocesses 2

check: lint
	$(PYTEST) --quick --dist worksteal

test: lint
	$(PYTEST) --dist loadfile --no-loadscope-reorder

docs: setup-dev
	$(BIN)/mkdocs build --strict

acceptance: setup-dev
	$(BIN)/pytest -m acceptance -s
	for python in 3.11 3.13; do \
		CLEVR_CHANGE_VENV=.venv-$$python CLEVR_CHANGE_PYTHONS=$$python \
			CLEVR_CHANGE_EXTRAS=dev,coco,evaluate,parquet bash scripts/setup.sh dev && \
		.venv-$$python/bin/pytest --ignore tests/exports --ignore tests/evaluation \
			--ignore tests/pipeline/test_downstream.py --ignore tests/llm --ignore tests/baselines \
			-k 'not every_export' \
			-m 'render and not torch and not acceptance and not soak and not gpu' || exit; \
	done
	$(MAKE) soak

soak: setup-dev
	$(BIN)/pytest -m soak -s

test-gpu: setup-dev
	$(BIN)/pytest -m gpu -s

bench: setup-dev
	$(BIN)/python -m benchmarks.captions
	$(BIN)/python -m benchmarks.reading
	$(BIN)/python -m benchmarks.scale
	$(BIN)/python -m benchmarks.dense
	$(BIN)/python -m benchmarks.shortcuts
	$(BIN)/python -m benchmarks.exports
	$(BIN)/python -m benchmarks.evaluation
	$(BIN)/python -m benchmarks.overhead
	$(BIN)/python -m benchmarks.small_objects
	$(BIN)/python -m benchmarks.subtle
	$(BIN)/python -m benchmarks.speed
	$(BIN)/python -m benchmarks.realistic
