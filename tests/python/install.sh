#!/bin/sh
# Installs the package as a user would, in a fresh virtual environment outside the checkout, and runs the
# built-in example to its report: from the wheel $1 with no Rust on PATH, then from a git URL.
set -eu
checkout=$PWD
wheel=$checkout/$1
directory=$(mktemp -d)
trap 'rm -rf "$directory"' EXIT
cd "$directory"
unset MAKEFLAGS MFLAGS MAKELEVEL

# Runs make with the argument $2 and the package of the virtual environment $1.
run_example() {
	(
		PATH=$directory/$1/bin:/usr/bin:/bin
		if command -v cargo rustc; then exit 1; fi
		analogon init "$1-study"
		cd "$1-study"
		make "$2" > make.log 2>&1 || { cat make.log; exit 1; }
		test -s reports/example*/index.html
		python -c 'import analogon; print(analogon.Store().count_corpus("data/example/corpus.txt").to_numpy().shape)'
	)
}

python3 -m venv from-wheel
from-wheel/bin/pip install --quiet "$wheel"
run_example from-wheel example

mkdir source
(cd "$checkout" && git ls-files -z --cached --others --exclude-standard | xargs -0 tar c) | tar x -C source
git -C source init --quiet
git -C source add --all
git -C source -c user.name=Test -c user.email=test@example.org commit --quiet --message Install
python3 -m venv from-git
# The development profile reuses the libraries that `make test` built.
CARGO_TARGET_DIR=$checkout/target MATURIN_PEP517_ARGS='--profile dev' from-git/bin/pip install --quiet "git+file://$directory/source"
# Unoptimised training is slow.
run_example from-git EPOCHS=1
