PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin

.PHONY: demo test soak lint benchmark clean

demo: .venv/has-tractd
	$(BIN)/tractd demo

# Four at a time, since many tests wait for audio at the pace of speech.
test: .venv/has-test
	$(BIN)/pytest -n 4 --dist worksteal

# The endurance tests at their full size: 24 hours of audio, and 200 kills of the daemon.
soak: .venv/has-test
	SOAK=1 $(BIN)/pytest -s tests/daemon/test_endurance.py

lint: .venv/has-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

benchmark: .venv/has-benchmarks
	$(BIN)/python -m benchmarks.speed $(DATA)

clean:
	rm -rf .venv dist

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/has-tractd: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/has-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[$*]"
	touch $@
