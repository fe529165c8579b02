PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-all lint bench bench-peers

# `scan` exits with 1 when it finds a threat, and the examples hold some.
demo: .venv/.has-test
	$(BIN)/tellwhy scan examples/mail; test $$? -eq 1
	$(BIN)/tellwhy scan --kind url examples/links.txt; test $$? -eq 1
	$(BIN)/tellwhy scan --kind text examples/texts.txt; test $$? -eq 1

test: .venv/.has-test
	$(BIN)/pytest -q -n auto --maxprocesses 8 -m "not full"

# Also needs the system packages that .ci/run lists.
test-all: .venv/.has-test-all
	$(BIN)/pytest -q -n auto --maxprocesses 8

lint: .venv/.has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# docs/speed.md explains DATA, FILES, ONLY, PEERS and OPTIONS.
bench: .venv/.has-bench
	$(BIN)/python -m benchmarks.speed $(addprefix --data=,$(DATA)) $(addprefix --files=,$(FILES)) \
		$(addprefix --only=,$(ONLY)) $(addprefix --peer=,$(PEERS)) $(OPTIONS)

# The peers whose pins clash with ours, and the network that the audits attack.
bench-peers: $(addprefix .peers/.has-,mealpy nfstream textattack) .venv/.has-transformers
	$(BIN)/hf download distilbert/distilbert-base-uncased-finetuned-sst-2-english \
		config.json model.safetensors tokenizer_config.json vocab.txt

.peers/.has-%: benchmarks/speed/peers/%.txt
	$(PYTHON) -m venv .peers/$*
	.peers/$*/bin/pip install --quiet --requirement $<
	touch $@

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.has-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[$*]"
	touch $@
