#!/bin/sh
# Installs the tool into ./installed as a user would, without optimisation.
#
#   registry   from the crates that `cargo package` builds; this also sets up ./source and ./registry
#   git        from ./source, through a git URL
#   path       from ./source as it is now
set -eu
directory=$PWD
export CARGO_TARGET_DIR="$directory/target"
install_tool() {
	cargo install --config "$directory/registry.toml" --debug --force --root "$directory/installed" "$@" analogon
}

if [ "$1" = path ]; then
	CARGO_HOME="$directory/home" install_tool --path source
	exit
elif [ "$1" = git ]; then
	git -C source init --quiet
	git -C source add --all
	git -C source -c user.name=Test -c user.email=test@example.org commit --quiet --message Install
	# A separate CARGO_HOME keeps this clone out of the user's cache.
	CARGO_HOME="$directory/home" install_tool --locked --git "file://$(printf %s "$directory" | sed 's/ /%20/g')/source"
	exit
fi

mkdir source
(cd "$CHECKOUT" && git ls-files -z --cached --others --exclude-standard | xargs -0 tar c) | tar x -C source
sed -i 's/opt-level = 1/opt-level = 0/' source/Cargo.toml
(cd source && cargo package --workspace --exclude analogon-python --exclude analogon-test-support --no-verify --quiet && cargo vendor --locked --quiet "$directory/registry" > /dev/null)
for crate in target/package/*.crate; do
	tar xzf "$crate" -C registry
	printf '{"files": {}, "package": "%s"}' "$(sha256sum "$crate" | cut -d ' ' -f 1)" > "registry/$(basename "$crate" .crate)/.cargo-checksum.json"
done
printf '[source.crates-io]\nreplace-with = "local"\n[source.local]\ndirectory = "%s"\n' "$directory/registry" > registry.toml
CARGO_HOME="$directory/home" install_tool
