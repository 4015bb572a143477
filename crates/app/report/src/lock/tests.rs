use super::{CheckOptions, Lock, check_run};
use analogon_experiment::{ResultSource, RunRecord, combine_sources};
use analogon_store::{Action, Digest, Store};
use analogon_table::{Cell, Table, row};
use analogon_test_support::TemporaryStore;

/// An exact stage `count`, a machine-dependent stage `train` that outputs no table, and an exact stage `score`.
#[derive(Clone)]
struct Scenario {
    window: usize,
    pair_count: usize,
    count_note: &'static str,
    weight: f64,
    score_code: &'static str,
    scores: Vec<Vec<Cell>>,
    labels: &'static [&'static str],
}

impl Default for Scenario {
    fn default() -> Self {
        Self {
            window: 5,
            pair_count: 100_000,
            count_note: "",
            weight: 1.0,
            score_code: "score:1",
            scores: vec![row!["plural", 1000_usize, 1.0], row!["past", 0_usize, 0.0]],
            labels: &["scores"],
        }
    }
}

fn store_table(store: &Store, action: Action, table: &Table) -> Digest {
    store.get_or_build(action, |context| table.write(&mut context.writer)).unwrap()
}

impl Scenario {
    /// The default, with other vectors and these scores in the first row.
    fn with_first_row(first_row: Vec<Cell>) -> Self {
        let mut scenario = Self { weight: 1.0001, ..Self::default() };
        scenario.scores[0] = first_row;
        scenario
    }

    fn execute(&self, store: &Store) -> RunRecord {
        let mut count_table = Table::new("count", "pairs");
        count_table.push_row(row![self.pair_count]);
        count_table.add_note(self.count_note);
        let mut count_action = Action::new("count", "analogon-linalg:1");
        count_action.params.insert("window".to_owned(), self.window.into());
        let counts = store_table(store, count_action, &count_table);

        let mut train_action = Action::new("train", "");
        train_action.inputs.insert("counts".to_owned(), counts);
        let vectors = store
            .get_or_build(train_action, |context| context.writer.set_metadata("vectors", &self.weight))
            .unwrap();

        let mut score_action = Action::new("score", self.score_code);
        score_action.inputs.insert("vectors".to_owned(), vectors);
        let score_table =
            Table { rows: self.scores.clone(), ..Table::new("score", "relation correct accuracy") };
        let scores = store_table(store, score_action, &score_table);

        let results = [("counts", counts), ("vectors", vectors), ("scores", scores)];
        let selected = results.into_iter().filter(|(label, _)| self.labels.contains(label));
        let sources =
            selected.map(|(label, digest)| ResultSource::Artifact { label: label.to_owned(), digest });
        combine_sources(sources.collect()).unwrap()
    }

    fn write_lock(&self) -> String {
        let store = TemporaryStore::default();
        Lock::from_run(&store, &self.execute(&store)).unwrap().to_json().unwrap()
    }

    fn check_against(&self, lock_json: &str) -> Result<String, String> {
        let store = TemporaryStore::default();
        let lock =
            Lock::read(&store.write_file("test.lock", lock_json)).map_err(|error| format!("{error:#}"))?;
        let options =
            CheckOptions { tolerance: 0.005, is_machine_dependent: &|action| action.stage == "train" };
        check_run(&store, &lock, &self.execute(&store), &options).map_err(|error| error.to_string())
    }

    /// Checks this scenario against the lock of the default one with the same labels.
    fn check(&self) -> Result<String, String> {
        self.check_against(&Self { labels: self.labels, ..Self::default() }.write_lock())
    }
}

#[track_caller]
fn assert_fails(outcome: Result<String, String>, expected_message: &str) {
    let message = outcome.unwrap_err();
    assert!(message.contains(expected_message), "{message}");
}

#[test]
fn rounding_within_the_tolerance_passes() {
    assert!(Scenario::default().check().unwrap().starts_with("All 1 results"));
    let rounded = Scenario::with_first_row(row!["plural", 999_usize, 0.999]);
    assert!(rounded.check().unwrap().contains("first stage that differs is train"));
    assert!(Scenario { labels: &["vectors", "scores"], ..rounded }.check().is_ok());
}

#[test]
fn each_kind_of_cell_difference_fails() {
    let cases = [
        (row!["plural", 1000_usize, 0.99], "accuracy in row 1 (plural) is 0.99, not 1"),
        (row!["plural", 990_usize, 1.0], "correct in row 1 (plural) is 990, not 1000"),
        (row!["plurals", 1000_usize, 1.0], "relation in row 1 (plural) is \"plurals\", not \"plural\""),
        (row!["plural", 1000_usize, f64::NAN], "accuracy in row 1 (plural) is missing, not 1"),
    ];
    for (first_row, expected_message) in cases {
        assert_fails(Scenario::with_first_row(first_row).check(), expected_message);
    }
    let mut duplicated = Scenario { weight: 2.0, ..Scenario::default() };
    duplicated.scores.extend_from_within(..);
    assert_fails(duplicated.check(), "the row count is 4, not 2");
}

#[test]
fn integers_are_exact_if_the_code_changed() {
    let edit_code = |first_row| Scenario { score_code: "score:2", ..Scenario::with_first_row(first_row) };
    assert!(edit_code(row!["plural", 1000_usize, 0.999]).check().is_ok());
    assert_fails(edit_code(row!["plural", 999_usize, 0.999]).check(), "is 999, not 1000");
}

#[test]
fn exact_stages_get_no_tolerance() {
    let miscounted = Scenario { pair_count: 100_001, labels: &["counts"], ..Scenario::default() };
    assert_fails(miscounted.check(), "pairs in row 1 is 100001, not 100000");
    assert!(Scenario { count_note: "reworded", labels: &["counts"], ..Scenario::default() }.check().is_ok());

    let rounded = Scenario::with_first_row(row!["plural", 1000_usize, 0.999]);
    assert_fails(Scenario { weight: 1.0, ..rounded.clone() }.check(), "first stage that differs is score");
    let miscounted = Scenario { pair_count: 100_001, ..rounded };
    assert_fails(miscounted.check(), "first stage that differs is count");
    assert_fails(Scenario { window: 2, ..miscounted }.check(), "window was 5 and is 2");
}

#[test]
fn another_hash_fails_without_cells_to_compare() {
    for labels in [&["vectors"][..], &["counts", "vectors"]] {
        assert_fails(Scenario { weight: 1.0001, labels, ..Scenario::default() }.check(), "no table cells");
    }
}

#[test]
fn a_result_on_only_one_side_fails() {
    let extended = Scenario { labels: &["counts", "scores"], ..Scenario::default() };
    assert_fails(extended.check_against(&Scenario::default().write_lock()), "this run has counts");
    assert_fails(Scenario::default().check_against(&extended.write_lock()), "the lock has counts");
}

#[test]
fn a_lock_with_only_column_means_passes_only_on_equal_hashes() {
    let mut lock: serde_json::Value = serde_json::from_str(&Scenario::default().write_lock()).unwrap();
    let result = serde_json::json!({
        "label": "scores", "artifact": lock["results"][0]["artifact"], "figures": { "accuracy": 0.5, "correct": 500.0 },
    });
    lock = serde_json::json!({ "results": [result], "stages": lock["stages"] });
    assert!(Scenario::default().check_against(&lock.to_string()).is_ok());
    let scores = vec![row!["plural", 0_usize, 0.0], row!["past", 1000_usize, 1.0]];
    let swapped = Scenario { weight: 2.0, scores, ..Scenario::default() };
    assert_fails(swapped.check_against(&lock.to_string()), "no table cells");
}

#[test]
fn a_malformed_lock_is_refused() {
    let scenario = Scenario::default();
    assert_fails(scenario.check_against(r#"{"results": [], "stages": []}"#), "lists no results");
    assert_fails(
        scenario.check_against(&scenario.write_lock().replace("\"past\",", "")),
        "one cell per column",
    );
    assert_fails(scenario.check_against("{\n<<<<<<< HEAD"), "line 2");
}
