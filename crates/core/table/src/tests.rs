use crate::*;

#[derive(Debug, PartialEq, TableRow)]
struct Bounds {
    low: Option<f64>,
    high: Option<f64>,
}

#[derive(Debug, PartialEq, TableRow)]
#[row(topic = "scores")]
struct ScoreRow {
    word: String,
    #[column(name = "n")]
    question_count: usize,
    #[column(flatten, prefix = "score_", optional)]
    bounds: Bounds,
}

#[test]
fn cells_keep_their_type_and_are_never_nan() {
    let cells = row![f64::NAN, 2.0, 2usize, "2", None::<f64>];
    assert_eq!(cells[0], Cell::Missing);
    assert_eq!(rmp_serde::from_slice::<Vec<Cell>>(&rmp_serde::to_vec(&cells).unwrap()).unwrap(), cells);
}

#[test]
fn rows_round_trip_and_only_optional_columns_may_be_absent() {
    let rows =
        [ScoreRow { word: "a".into(), question_count: 2, bounds: Bounds { low: Some(0.5), high: None } }];
    let mut table = Table::from_rows(&rows);
    assert_eq!(table.columns, ["word", "n", "score_low", "score_high"]);
    assert_eq!(table.parse_rows::<ScoreRow>().unwrap(), rows);
    table.columns[2] = "other".into();
    assert_eq!(table.parse_rows::<ScoreRow>().unwrap()[0].bounds.low, None);
    table.rows[0][1] = "two".into();
    assert!(matches!(table.parse_rows::<ScoreRow>(), Err(SchemaError::UnexpectedValue { .. })));
    table.columns[1] = "count".into();
    assert!(matches!(table.parse_rows::<ScoreRow>(), Err(SchemaError::MissingColumn(name)) if name == "n"));
}

#[test]
fn a_metric_stored_as_a_pair_has_no_interval() {
    let metric: SummaryMetric =
        rmp_serde::from_slice(&rmp_serde::to_vec(&("accuracy", 0.5)).unwrap()).unwrap();
    assert_eq!(
        metric,
        SummaryMetric { name: "accuracy".into(), value: Cell::Real(0.5), interval: None, range: None }
    );
}
