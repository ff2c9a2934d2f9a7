PYTHON ?= python3
BIN := .venv/bin
UV := $(shell command -v uv 2>/dev/null)
ifdef UV
CREATE := uv venv --quiet --allow-existing --python ">=3.11" .venv
INSTALL := uv pip install --quiet --compile-bytecode --python $(BIN)/python -c requirements.txt -e
else
CREATE := $(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' && $(PYTHON) -m venv .venv
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c requirements.txt -e
endif

.PHONY: run test lint studio

run: .venv/base.installed
	@$(BIN)/python -m bot.cli.wants_local_model || exit 0; \
	echo "No model is set up, so installing the runtime for an embedded one."; \
	$(INSTALL) ".[local]" || echo "It did not install. Going on without it: sums and quoted research work."
	@$(BIN)/footnote

test: .venv/dev.installed
	$(BIN)/pytest -q $(if $(FOOTNOTE_FULL_TESTS),-n auto --maxprocesses 4,-n 4 -m "not slow")

lint: .venv/dev.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

studio: .venv/studio.installed
	LANGGRAPH_CLI_NO_ANALYTICS=1 LANGGRAPH_NO_VERSION_CHECK=true $(BIN)/langgraph dev --allow-blocking

$(BIN)/python:
	@$(CREATE) || { rm -rf .venv; echo "That needs Python 3.11 or later with venv (Debian: python3-venv)."; exit 1; }

.venv/base.installed: pyproject.toml requirements.txt | $(BIN)/python
	@echo "Installing Footnote into .venv"
	@$(INSTALL) .
	@touch $@

.venv/%.installed: pyproject.toml requirements.txt | $(BIN)/python
	@echo "Installing Footnote and its $* tools into .venv"
	@$(INSTALL) ".[$*]"
	@touch $@
