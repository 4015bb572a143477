//! A grid's report in a browser, LaTeX and librsvg, with short, long and many labels.

use super::{assert_page_has_no_faults, compile_tables_and_figures};
use analogon_test_support::TestEnvironment;

/// One run for each kind of plot.
const RUN_NAMES: [&str; 5] = ["dots", "lines", "many-lines", "heat-map", "small-multiples"];

fn create_grid_reports() -> TestEnvironment {
    let environment = TestEnvironment::with_small_example();
    let long_name = "a_directory_with_a_very_long_name/WWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWW, second edition.txt";
    let special_name = "<b>&_%{~^.txt";
    let relations = environment.read_file("relations.txt");
    environment.write_file(long_name, relations.replace("gender", "renamed"));
    environment.write_file(special_name, relations.replace("gender", "<b>&"));
    let files = format!("BATS=relations.txt,\"{long_name}\",\"{special_name}\"");
    let dimensions: Vec<String> = (1..=24).map(|dim| (2 * dim).to_string()).collect();
    let grids = [
        format!("GRID='{files}' DIM=8 SEEDS=2"),
        "GRID=RATE=0.0001,0.001,0.01,0.1 DIM=8 SEEDS=2 BATS=relations.txt".to_owned(),
        format!("GRID=DIM={} BATS=relations.txt", dimensions.join(",")),
        format!("GRID='{files} DIM=4,8' SEEDS=2"),
        format!("GRID='{files} DIM=4,8 WINDOW=2,5'"),
    ];
    for (run_name, grid) in RUN_NAMES.into_iter().zip(grids) {
        environment.run_successfully(&format!(
            "make grid {grid} TABLES='analogy offsets' CORPUS=corpus.txt EPOCHS=1 RUN={run_name}"
        ));
    }
    environment
}

#[test]
#[ignore = "needs Chromium, LaTeX and librsvg"]
fn every_kind_of_plot_is_legible_and_compiles() {
    let environment = create_grid_reports();
    for run_name in RUN_NAMES {
        let directory = format!("reports/{run_name}");
        let expected_text = if run_name.ends_with("lines") { "0.5" } else { "<b>&" };
        assert_page_has_no_faults(&environment, &directory, expected_text);
        assert!(compile_tables_and_figures(&environment, &directory) >= 4, "{run_name}");
    }
}
