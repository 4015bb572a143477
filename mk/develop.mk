# Targets that need the source.

developer_targets := \
	test 'every test that needs no data' \
	test-real 'the figures on real files; needs DATA and EXPECTED' \
	test-tools 'the tests that need Chromium, LaTeX, Graphviz, Python, Slurm or a registry' \
	test-python 'the Python package: pytest, type stubs, notebooks and installation' \
	lint 'rustfmt, clippy, ruff and mypy' \
	generated-files 'update docs/parameters.md and the Python type stubs from the registry' \
	soak 'killed runs, damaged artifacts and a large corpus; needs DATA' \
	fuzz 'the parsers under libFuzzer, for two minutes' \
	bench 'every stage beside its peers; needs DATA'
.PHONY: test test-real test-tools test-python lint generated-files soak fuzz bench python-package

cargo_flags := --locked --target-dir target
# The test harness is that of `make test`; the binary under test is the optimised one.
run_ignored_tests = ANALOGON_TEST_BIN_DIR="$$PWD/target/release" \
	cargo test $(cargo_flags) --workspace --exclude analogon-python --test end-to-end -- --ignored --nocapture
venv := target/venv

ifeq ($(call is_typed,ANALOGON),)
tool: target/release/analogon
endif

# Directories are listed too, so that a removed file triggers a build.
target/release/analogon: Cargo.toml Cargo.lock Makefile $(wildcard mk/* experiments/*.mk experiments/*.py) \
		$(shell find crates -name '*[!A-Za-z0-9._-]*' -prune -o -print)
	cargo build --release $(cargo_flags)
	@touch $@

$(venv)/installed: experiments/bench/requirements.txt
	$(PYTHON) -m venv $(venv)
	$(venv)/bin/pip install --quiet --requirement $<
	@touch $@

$(venv)/notebooks-installed: notebooks/requirements.txt $(venv)/installed
	$(venv)/bin/pip install --quiet --no-compile --requirement $<
	@touch $@

python-package: $(venv)/installed
	rm -rf target/wheels
	$(venv)/bin/maturin build --release --target-dir target --out target/wheels
	$(venv)/bin/pip install --quiet --force-reinstall --no-deps target/wheels/*.whl

generated-files: target/release/analogon python-package
	target/release/analogon parameters > docs/parameters.md
	$(venv)/bin/python -m analogon._generate_stubs > crates/app/python/analogon/_stage_methods.pyi

test:
	cargo test $(cargo_flags) --workspace --exclude analogon-python

test-real: target/release/analogon
	ANALOGON_DATA=$(call quote_variable,DATA) ANALOGON_EXPECTED=$(call quote_variable,EXPECTED) $(run_ignored_tests) real::

test-tools: target/release/analogon $(venv)/installed
	$(run_ignored_tests) tools:: documentation:: installation:: pipeline::

test-python: target/release/analogon python-package $(venv)/notebooks-installed
	ANALOGON_BINARY="$$PWD/target/release/analogon" $(venv)/bin/pytest -q -p no:cacheprovider tests/python
	$(venv)/bin/python -m mypy.stubtest analogon._native analogon._stage_methods --mypy-config-file pyproject.toml
	sh tests/python/install.sh target/wheels/*.whl

soak: target/release/analogon
	ANALOGON_DATA=$(call quote_variable,DATA) $(run_ignored_tests) --test-threads 1 $(or $(addprefix soak::,$(ONLY)),soak::)

fuzz:
	cargo install --locked --quiet --root target cargo-fuzz
	PATH="$$PWD/target/bin:$$PATH" cargo fuzz run --sanitizer none parsers -- -max_total_time=120 -dict=fuzz/tokens.dict

bench: tool python-package
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $(venv)/bin/python experiments/bench/run.py \
		--tool $(call quote_variable,ANALOGON) --data $(call quote_variable,DATA) $(ONLY)

lint: $(venv)/installed
	cargo fmt --all --check
	rustfmt --check --edition 2024 fuzz/fuzz_targets/*.rs
	cargo clippy $(cargo_flags) --workspace --all-targets -- --deny warnings
	$(venv)/bin/ruff check .
	$(venv)/bin/ruff format --check .
	$(venv)/bin/mypy experiments crates/app/python/analogon
