# The pinned libraries have wheels for these Pythons, so nothing needs a compiler.
VERSION_CHECK := import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 14))
PYTHON ?= $(shell for candidate in python3 python3.13 python3.12 python3.11; do \
	$$candidate -c '$(VERSION_CHECK)' 2>/dev/null && echo $$candidate && break; done)
FURTHER_STUDIES := accuracy decisions factors uncertainty open_questions hidden_studies
SNAPSHOT_TARGETS := complete $(FURTHER_STUDIES) network
CORES ?= all
BIN := .venv/bin
INSTALL_STAMP := .venv/.ready

.PHONY: install reproduce quick every-target test lint snapshot lock

install: $(INSTALL_STAMP)

$(INSTALL_STAMP): pyproject.toml envs/requirements.lock
	@test -x $(BIN)/python || test -n "$(PYTHON)" || \
		{ echo "itemix needs Python 3.11, 3.12 or 3.13. Install one, or pass PYTHON=its/path."; exit 1; }
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	if command -v uv >/dev/null; then \
		uv pip install --quiet --python $(BIN)/python --compile-bytecode --no-deps -r envs/requirements.lock -e .; \
	else \
		$(BIN)/python -m pip install --quiet --no-deps -r envs/requirements.lock -e .; \
	fi
	touch $@

reproduce: $(INSTALL_STAMP)
	$(BIN)/snakemake --cores $(CORES) $(ARGS)

quick: $(INSTALL_STAMP)
	$(BIN)/snakemake --cores $(CORES) $(ARGS) --configfile config/quick.yaml

# All but the benchmarks and the network, which need more than the lock file.
every-target: $(INSTALL_STAMP)
	$(BIN)/snakemake all $(FURTHER_STUDIES) --cores $(CORES) --configfile config/quick.yaml config/sweep.yaml \
		config/studies/periodontal.yaml $(ARGS)

test: $(INSTALL_STAMP)
	$(BIN)/pytest --numprocesses 2 --dist loadfile $(ARGS)

lint: $(INSTALL_STAMP)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/snakemake --lint

# Rebuild every study, and make the result the reference that `snakemake verify` compares with.
snapshot: $(INSTALL_STAMP)
	@test -z "$(filter network,$(SNAPSHOT_TARGETS))" || $(BIN)/python -c 'import catenets' 2>/dev/null || \
		{ echo "The snapshot includes the neural network: install the extra itemix[network] in .venv."; exit 1; }
	$(BIN)/snakemake $(SNAPSHOT_TARGETS) --cores $(CORES)
	cp results/replication.csv results/tables/*.csv results/reference/
	cp results/figures/overview.png docs/overview.png
	$(BIN)/python -m itemix.pipeline.defaults
	$(BIN)/python -m itemix.pipeline.manual

# Needs uv. Pins stay as they are unless ARGS=--upgrade.
lock:
	uv pip compile --quiet pyproject.toml --extra dev --extra examples --extra slurm --universal --python-version 3.11 \
		--no-header --no-annotate --output-file envs/requirements.lock $(ARGS)
