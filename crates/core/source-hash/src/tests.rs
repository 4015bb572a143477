use super::*;

const MANIFEST: &str = "[package]\nname = 'stage'\nmetadata.source-hash.indirect-dependencies = ['gemm']
[dependencies]\nfaer = '1'\nanyhow = '1'\n[dev-dependencies]\nproptest = '1'";

/// The hash of a crate with one source file, where only `upgraded_library` is at version 2.
fn hash_source(source: &str, upgraded_library: &str) -> String {
    let directory = tempfile::tempdir().unwrap();
    fs::create_dir(directory.path().join("src")).unwrap();
    fs::write(directory.path().join("Cargo.toml"), MANIFEST).unwrap();
    fs::write(directory.path().join("src/lib.rs"), source).unwrap();
    fs::write(directory.path().join("src/tests.rs"), format!("{source:?}")).unwrap();
    let mut lock_file =
        "[[package]]\nname = 'stage'\nversion = '1'\ndependencies = ['anyhow', 'faer', 'proptest']\n"
            .to_owned();
    for name in ["anyhow", "faer", "gemm", "proptest"] {
        let version = if name == upgraded_library { 2 } else { 1 };
        lock_file += &format!("[[package]]\nname = '{name}'\nversion = '{version}'\n");
    }
    hash_crate(directory.path(), &lock_file.parse().unwrap())
}

#[test]
fn comments_formatting_and_tests_do_not_change_the_hash() {
    let expected = hash_source("fn f() { g(1, [2]); h(3) }", "");
    for source in [
        "//! Module.\n/// Function.\nfn f() {\n    // Line.\n    g(1, [2]); /* Block. */ h(3)\n}\n",
        "fn f() { g(\n1,\n[2,],\n); h(\n3,\n) }",
        "#[cfg(test)]\nmod tests;\nfn f() { g(1, [2]); h(3) }\n#[cfg(test)]\nmod more { fn t() {} }",
    ] {
        assert_eq!(hash_source(source, ""), expected, "{source}");
    }
}

#[test]
fn any_change_of_behaviour_changes_the_hash() {
    let sources =
        ["f((1))", "f((1,))", "f((2))", "f([1])", "f(\"a // b\")", "f(\"a // c\")", "f(a b)", "f(ab)"];
    let hashes: BTreeSet<String> = sources.iter().map(|source| hash_source(source, "")).collect();
    assert_eq!(hashes.len(), sources.len());
}

#[test]
fn only_computing_libraries_change_the_hash() {
    let changes_hash = |library| hash_source("", library) != hash_source("", "");
    assert_eq!(["faer", "gemm", "anyhow", "proptest"].map(changes_hash), [true, true, false, false]);
}
