//! Installed copies of the tool, built from the packaged crates, from git, and from an edited checkout.

use crate::documentation::list_code_blocks;
use analogon_test_support::{FAST_SETTINGS, SMALL_DATA, TestEnvironment};

const INSTALL_SCRIPT: &str = "sh \"$CHECKOUT/tests/install.sh\"";
const SELECT_INSTALLED_TOOL: &str = "PATH=\"$PWD/installed/bin:$PATH\"; cd elsewhere";

/// Follows docs/new-stage.md in the copy of the checkout.
fn add_documented_stage(environment: &TestEnvironment) {
    let blocks = list_code_blocks("docs/new-stage.md");
    let find_block = |language| &blocks.iter().find(|block| block.language == language).unwrap().code;
    environment.write_file("source/crates/power/Cargo.toml", find_block("toml"));
    environment.write_file("source/crates/power/src/lib.rs", find_block("rust"));
    environment.run_successfully(&format!("cd source\n{}", find_block("console")));
}

fn check_documented_stage(environment: &TestEnvironment) {
    let command = format!("{SELECT_INSTALLED_TOOL}; analogon power matrix");
    let help = environment.run_successfully(&format!("{command} --help")).stdout;
    assert!(help.contains("Raise each count to this power") && help.contains("[default: 0.5]"), "{help}");
    environment.expect_failure(
        &format!("{command} run/pairs --exponent 0"),
        "--exponent: expected a number above 0",
    );
    for (flags, expected_stages) in
        [("", &["power matrix"][..]), ("--exponent 0.50", &[]), ("--exponent 1", &["power matrix"])]
    {
        let output = environment.run_successfully(&format!("{command} run/pairs {flags}"));
        assert_eq!(output.computed_stages(), expected_stages, "{flags}");
    }
}

#[test]
#[ignore = "slow: compiles the tool three times"]
fn installed_tools_share_keys_and_an_edit_reruns_only_its_dependents() {
    let environment = TestEnvironment::with_small_example();
    let make = format!("make RUN=run {FAST_SETTINGS} {SMALL_DATA}");
    let run_installed_make = || environment.run_successfully(&format!("{SELECT_INSTALLED_TOOL}; {make}"));

    environment.run_successfully(&format!("{INSTALL_SCRIPT} registry"));
    environment.run_successfully("installed/bin/analogon init elsewhere; cp *.txt elsewhere");
    assert!(run_installed_make().computed_stages().contains(&"sgns train"));
    assert!(environment.read_file("elsewhere/reports/run/index.html").contains("Table 2"));
    assert!(environment.run_successfully(&format!("cd elsewhere; {make}")).computed_stages().is_empty());

    environment.run_successfully(&format!("{INSTALL_SCRIPT} git"));
    assert!(run_installed_make().computed_stages().is_empty());

    environment.run_successfully(
        "cd source/crates
        for crate in core/model core/numeric sgns count; do sed -i '1i //! An edited comment.' $crate/src/lib.rs; done
        for crate in core/statistics pmi; do echo 'pub fn run_ablation() {}' >> $crate/src/lib.rs; done",
    );
    add_documented_stage(&environment);
    environment.run_successfully(&format!("{INSTALL_SCRIPT} path"));
    let output = run_installed_make();
    let mut stage_groups: Vec<&str> =
        output.computed_stages().iter().map(|stage| stage.split(' ').next().unwrap()).collect();
    stage_groups.dedup();
    assert_eq!(stage_groups, ["eval", "paraerr", "pmi", "reltransform"]);
    check_documented_stage(&environment);
}
