use crate::{Report, build_report, published};
use analogon_paraerr::{
    ControlMeasure, ControlRow, ControlStatistic, NormsRow,
    rows::{ALL_RELATIONS, GroupKey, TermSummaries},
};
use analogon_statistics::{Estimate, Interval, OmissionReason, SampleSize};
use analogon_store::Action;
use analogon_table::{ResultRow, Table};
use analogon_test_support::TemporaryStore;

fn build_report_from_rows<R: ResultRow>(rows: &[R], convention: &str) -> Report {
    let store = TemporaryStore::default();
    let mut action = Action::new(R::TOPIC, "");
    action.params.insert("convention".to_owned(), convention.into());
    let digest =
        store.get_or_build(action, |context| Table::from_rows(rows).write(&mut context.writer)).unwrap();
    build_report(&store, &[("table".to_owned(), digest)], &Default::default()).unwrap()
}

fn get_file<'a>(report: &'a Report, path: &str) -> &'a str {
    let (_, content) = report.files.iter().find(|(file_path, _)| file_path == path).unwrap();
    content
}

#[test]
fn control_verdicts_follow_the_intervals() {
    for (value, interval, expected) in [
        (
            0.35,
            Interval::from_bounds(0.3, 0.4),
            "lower than the chance level of 0.5 (difference −0.15; 95% interval −0.20 to −0.10; 90 analogies)",
        ),
        (0.7, Interval::from_bounds(0.6, 0.8), "higher than the chance level"),
        (0.26, Interval::from_bounds(0.0, 0.55), "not shown to differ from the chance level"),
        (
            0.02,
            Interval::Omitted(OmissionReason::TooFewInClass),
            "(difference −0.48; no interval: too few solved",
        ),
    ] {
        let estimate = Estimate { value, interval, sample_size: SampleSize::Analogies(90) };
        let row = ControlRow::new(ControlStatistic::Auc, ControlMeasure::Percentile, estimate);
        let report = build_report_from_rows(&[row], "definition");
        assert!(report.summary.notes[0].contains(expected), "{:?}", report.summary.notes);
        assert!(get_file(&report, "tables/replication.csv").contains(expected));
    }
}

#[test]
fn norms_are_compared_with_the_paper_only_under_the_authors_convention() {
    let create_row = |(relation, excess): (&str, f64)| {
        let mut norms = TermSummaries::default();
        norms.total.mean = excess
            + published::find_paraphrase_figures(relation).map_or(0.0, |figures| figures.total_norm as f64);
        let key = GroupKey { relation: relation.to_owned(), subset: None, analogy_count: 10 };
        NormsRow { key, norms, note: String::new() }
    };
    let rows = [("I01", 199.0), ("I02", 200.0), ("L10", 201.0), (ALL_RELATIONS, 0.0)].map(create_row);
    for (convention, expected) in [
        ("authors", "higher than the paper's (difference +200; 95% interval 198 to 202; 3 relations)"),
        ("definition", "not compared"),
    ] {
        let report = build_report_from_rows(&rows, convention);
        let replication_table = get_file(&report, "tables/replication.csv");
        assert!(replication_table.contains(expected), "{replication_table}");
    }
}
