# No target needs root. All but deb set themselves up in .venv.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint deb

demo: .venv/installed
	@$(BIN)/milterspam demo

test: .venv/installed-dev
	$(BIN)/pytest --numprocesses=auto --maxprocesses=4 --dist=loadfile $(TESTS)

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

deb:
	sh packaging/build-deb.sh

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	@touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	@$(BIN)/pip install --quiet --editable '.[pymilter]' >/dev/null 2>&1 \
		|| echo "pymilter needs a compiler and libmilter-dev; its tests will be skipped"
	@touch $@
