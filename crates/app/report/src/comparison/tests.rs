use crate::{Report, ReportOptions, build_comparison};
use analogon_experiment::{CellRecord, RunRecord, StepRecord};
use analogon_store::{Action, Digest, Store};
use analogon_table::{Table, row};
use analogon_test_support::{Row, TemporaryStore, assert_close, find_row, parse_csv};

/// Student's two-sided 95% critical value for 2 degrees of freedom, which has a closed form.
fn get_critical_value() -> f64 {
    0.95 * (2.0_f64 / (1.0 - 0.95 * 0.95)).sqrt()
}

struct RunBuilder {
    store: TemporaryStore,
    run: RunRecord,
}

fn store_vectors(store: &Store, identity: &str) -> Digest {
    let mut action = Action::new("train", "");
    action.params.insert("identity".to_owned(), identity.into());
    store.get_or_build(action, |context| context.writer.set_metadata("vectors", &identity)).unwrap()
}

impl RunBuilder {
    fn new(variables: &[&str]) -> Self {
        let varied_variables = variables.iter().map(ToString::to_string).collect();
        let run = RunRecord { name: "run".to_owned(), varied_variables, ..RunRecord::default() };
        Self { store: TemporaryStore::default(), run }
    }

    /// Adds a cell without steps.
    fn add_cell(&mut self, values: &[&str], seed: Option<u64>) -> &mut CellRecord {
        let settings = self.run.varied_variables.iter().cloned().zip(values.iter().map(ToString::to_string));
        let label = format!("{values:?},{seed:?}");
        self.run.cells.push_mut(CellRecord {
            label,
            settings: settings.collect(),
            seed,
            ..CellRecord::default()
        })
    }

    /// Gives the last cell the vectors that `vectors_identity` determines, and their score.
    fn add_score(&mut self, vectors_identity: &str, metric: &str, value: f64) {
        let vectors = store_vectors(&self.store, vectors_identity);
        let mut table = Table::new("score", "relation score");
        table.push_row(row!["plural", value]);
        table.add_metric_with_interval(metric, value, [value - 0.125, value + 0.25], f64::MIN..=f64::MAX);
        let mut action = Action::new("score", "");
        action.inputs.insert("vectors".to_owned(), vectors);
        let score = self.store.get_or_build(action, |context| table.write(&mut context.writer)).unwrap();
        self.run.cells.last_mut().unwrap().steps = vec![
            StepRecord { name: "score".to_owned(), artifact: score, is_intermediate: false },
            StepRecord { name: "vectors".to_owned(), artifact: vectors, is_intermediate: true },
        ];
    }

    /// Adds one cell per accuracy, each with its own seed and vectors.
    fn add_replicates(&mut self, values: &[&str], accuracies: &[f64]) {
        for (seed, accuracy) in (1..).zip(accuracies) {
            let label = self.add_cell(values, Some(seed)).label.clone();
            self.add_score(&label, "accuracy", *accuracy);
        }
    }

    fn build_report(&self) -> Report {
        build_comparison(&self.store, &self.run, &ReportOptions::default()).unwrap()
    }
}

#[track_caller]
fn get_file<'a>(report: &'a Report, path: &str) -> &'a str {
    &report.files.iter().find(|(file_path, _)| file_path == path).unwrap_or_else(|| panic!("no {path}")).1
}

fn read_rows(report: &Report, path: &str) -> Vec<Row> {
    parse_csv(get_file(report, path))
}

#[test]
fn summary_has_the_mean_and_t_interval_over_seeds() {
    let mut builder = RunBuilder::new(&["EPSILON", "NAME"]);
    builder.add_replicates(&["1e-20", "a,b"], &[0.25, 0.5, 0.75]);
    builder.add_replicates(&["-1", "=1+1"], &[0.5]);
    let report = builder.build_report();
    assert!(get_file(&report, "results.csv").starts_with(
        "EPSILON,NAME,SEED,step,metric,value,low,high,status\n1e-20,\"a,b\",1,score,accuracy,0.25,0.125,0.5,ok\n"
    ));
    let summary = get_file(&report, "summary.csv");
    assert!(summary.starts_with("EPSILON,NAME,step,metric,mean,low,high,seed_count,note\n"), "{summary}");
    assert!(summary.ends_with("\n-1,'=1+1,score,accuracy,0.5,,,1,no interval from one seed\n"), "{summary}");
    let first_row = &parse_csv(summary)[0];
    let margin = get_critical_value() * 0.25 / 3.0_f64.sqrt();
    for (column, expected) in
        [("mean", 0.5), ("low", 0.5 - margin), ("high", 0.5 + margin), ("seed_count", 3.0)]
    {
        assert_close(first_row.get_number(column), expected, 1e-9, column);
    }
    assert!(get_file(&report, "tables/score.csv").starts_with("EPSILON,NAME,SEED,relation,score\n"));
}

#[test]
fn identical_computations_count_once_and_equal_scores_count_separately() {
    let mut builder = RunBuilder::new(&["EMBEDDING"]);
    for (embedding, accuracy) in [("file", 0.25), ("other file", 0.75)] {
        for seed in 1..=3 {
            builder.add_cell(&[embedding], Some(seed));
            builder.add_score(embedding, "accuracy", accuracy);
        }
    }
    builder.add_replicates(&["sgns"], &[0.5, 0.5, 0.625]);
    let report = builder.build_report();
    assert_eq!(read_rows(&report, "results.csv").len(), 1 + 1 + 3);
    let summary = read_rows(&report, "summary.csv");
    let file_row = find_row(&summary, &[("EMBEDDING", "file"), ("seed_count", "1"), ("low", "")]);
    assert!(file_row.get_text("note").contains("2 identical to an earlier seed"));
    assert_eq!(find_row(&summary, &[("EMBEDDING", "sgns")]).get_text("seed_count"), "3");
    // Two constants have no paired comparison, but a constant is a valid baseline for three seeds.
    let differences = read_rows(&report, "tables/differences.csv");
    assert_eq!(differences.len(), 1);
    find_row(&differences, &[("subject", "EMBEDDING=sgns"), ("seed_count", "3"), ("verdict", "higher")]);
}

#[test]
fn verdicts_are_paired_by_seed_and_averaged_over_other_variables() {
    let mut builder = RunBuilder::new(&["WINDOW", "DIM"]);
    builder.add_replicates(&["2", "50"], &[0.10, 0.50, 0.80]);
    builder.add_replicates(&["2", "100"], &[0.15, 0.56, 0.84]);
    builder.add_replicates(&["5", "50"], &[0.12, 0.47, 0.80]);
    builder.add_replicates(&["5", "100"], &[0.17, 0.53, 0.84]);
    let report = builder.build_report();
    let differences = read_rows(&report, "tables/differences.csv");
    let dimension =
        find_row(&differences, &[("subject", "DIM=100"), ("baseline", "DIM=50"), ("verdict", "higher")]);
    assert_close(
        dimension.get_number("low"),
        0.05 - get_critical_value() * 0.01 / 3.0_f64.sqrt(),
        1e-9,
        "low",
    );
    let findings = &report.summary.notes;
    for expected in [
        "accuracy, averaged over WINDOW: DIM=100 is higher than DIM=50",
        "accuracy, averaged over DIM: WINDOW=5 is not shown to differ from WINDOW=2",
    ] {
        assert!(findings.iter().any(|finding| finding.starts_with(expected)), "{findings:?}");
    }
}

#[test]
fn failed_cells_are_marked_and_not_counted() {
    let mut builder = RunBuilder::new(&["DIM"]);
    builder.add_replicates(&["50"], &[0.25, 0.5]);
    builder.add_cell(&["50"], Some(3)).failure = Some("vectors: killed".to_owned());
    builder.add_cell(&["0"], Some(1)).failure = Some("vectors: <b>invalid".to_owned());
    let report = builder.build_report();
    find_row(
        &read_rows(&report, "results.csv"),
        &[("DIM", "50"), ("SEED", "3"), ("value", ""), ("status", "failed")],
    );
    let summary = read_rows(&report, "summary.csv");
    find_row(&summary, &[("DIM", "50"), ("mean", "0.375"), ("seed_count", "2"), ("note", "1 failed")]);
    find_row(&summary, &[("DIM", "0"), ("mean", ""), ("seed_count", "0")]);
    assert!(get_file(&report, "tables/ablation.tex").contains("0 & 1 & failed \\\\"));
    let page = get_file(&report, "index.html");
    assert!(page.contains("2 of 4 cells failed") && page.contains("&lt;b&gt;invalid"));
}

#[test]
fn metrics_with_different_references_share_no_column() {
    let mut builder = RunBuilder::new(&["POSITIVE"]);
    for (value, metric) in [("no", "linearity in PMI"), ("yes", "linearity in PPMI")] {
        builder.add_cell(&[value], None);
        builder.add_score(value, metric, 0.5);
    }
    let report = builder.build_report();
    assert_eq!(
        get_file(&report, "tables/ablation.csv"),
        "POSITIVE,linearity in PMI,linearity in PPMI\nno,0.5,\nyes,,0.5\n"
    );
    for path in ["tables/score.csv", "tables/score-2.csv"] {
        assert_eq!(read_rows(&report, path).len(), 1);
    }
}

#[test]
fn the_plot_suits_the_varied_variables() {
    let cases: [(&[&[&str]], &str); 5] = [
        (&[&["1"], &["10"], &["100"]], ">A (log scale)<"),
        (&[&["sgns"], &["svd"]], ">A=svd<"),
        (&[&["1", "1"], &["1", "2"], &["2", "1"], &["2", "2"]], "Each metric by A and B"),
        (&[&["1", "1"], &["1", "2"], &["2", "1"]], ">A=2,B=1<"),
        (&[&[]], ">mean<"),
    ];
    for (configurations, expected_text) in cases {
        let mut builder = RunBuilder::new(&["A", "B"][..configurations[0].len()]);
        configurations.iter().for_each(|values| builder.add_replicates(values, &[0.25, 0.5]));
        assert!(
            get_file(&builder.build_report(), "figures/comparison.svg").contains(expected_text),
            "{expected_text}"
        );
    }
}
