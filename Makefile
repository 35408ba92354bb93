PYTHON ?= python3
BIN := .venv/bin

# Between them, these run every kernel.
KERNEL_TESTS := \
	$(patsubst %,tests/graphs/%,api arrays/test_bounds_checks.py measures names site structure questions rank/test_pagerank.py networkx_backend) \
	$(patsubst %,tests/graphs/markov/test_%.py,chain fitting hidden) \
	$(patsubst %,tests/pipeline/readers/test_%.py,fuzz tables link_rule warc) \
	tests/pipeline/engines/test_cluster.py::test_a_cluster_gives_the_bits_of_the_threaded_run
# Words in the names of slow tests there, which reach no other kernel.
SLOW_TESTS := million or huge or its_own_tests or noise_is_read or odd_names or notebook or published

.PHONY: demo test bounds bench keywords

demo: .venv/plain
	$(BIN)/crawlrank run --config config.yaml

test: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/pytest $(PYTEST_FLAGS)

bounds: .venv/dev
	NUMBA_BOUNDSCHECK=1 $(BIN)/pytest --bounds-checked $(PYTEST_FLAGS) -k "not ($(SLOW_TESTS))" $(KERNEL_TESTS)

keywords: .venv/dev
	$(BIN)/python scripts/write_keywords.py

bench: .venv/bench
	$(BIN)/python -m benchmarks $(ONLY)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/plain: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install --quiet -c constraints.txt -e .
	touch $@

.venv/%: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install --quiet -c constraints.txt -e ".[$*]"
	touch $@
