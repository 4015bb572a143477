use super::support::assert_error;
use crate::table::parse_table;
use analogon_table::{Cell, Table, row};
use anyhow::Result;

fn parse_text(text: &str) -> Result<Table> {
    parse_table("f", text.as_bytes(), &mut Vec::new())
}

#[test]
fn every_format_gives_the_same_cells() {
    let expected =
        [row!["null", 3u64, 0.5], row!["-a, \"b\"", Cell::Missing, 2.0], row!["7", 4u64, Cell::Missing]];
    for text in [
        "word,count,score\nnull,3,0.5\n\"'-a, \"\"b\"\"\",,2\n7,4,\n",
        "word\tcount\tscore\r\nnull\t3\t5e-1\r\n\"-a, \"\"b\"\"\"\tNA\t2\r\n7\t4\tnan\r\n",
        "sep=;\nword;count;score\nnull;3;0,5\n\"-a, \"\"b\"\"\";;2\n7;4;\n  \n",
        r#"[{"word": "null", "count": 3, "score": 0.5}, {"score": 2.0, "word": "-a, \"b\""}, {"word": "7", "count": 4, "score": null}]"#,
    ] {
        let table = parse_text(text).unwrap();
        assert_eq!(table.columns, ["word", "count", "score"]);
        assert_eq!(table.rows, expected, "{text}");
        assert_eq!(table.summary_metrics, []);
    }
}

#[test]
fn the_numbers_of_a_single_row_are_summary_metrics() {
    for text in [",model,f1,epochs\n0,007,0.75,3\n", r#"{"model": "007", "f1": 0.75, "epochs": 3}"#] {
        let metrics = parse_text(text).unwrap().summary_metrics;
        let values: Vec<_> =
            metrics.iter().map(|metric| (metric.name.as_str(), metric.value.clone())).collect();
        assert_eq!(values, [("f1", Cell::Real(0.75)), ("epochs", Cell::Int(3))]);
    }
}

#[test]
fn a_value_that_is_not_a_number_is_noted() {
    let mut notes = Vec::new();
    parse_table("f", b"a,b\n1,inf\nabout 2,3\n", &mut notes).unwrap();
    let expected = [
        "f: column \"a\" was read as text, since it holds \"about 2\"",
        "f: 1 value(s) were read as missing; first: \"inf\" in column \"b\"",
    ];
    assert_eq!(notes, expected);
}

#[test]
fn malformed_tables_are_refused() {
    for (text, expected) in [
        ("", "expected column titles"),
        ("0.5,0.7\n", "expected column titles"),
        ("a,b\n1,2\n3\n", "f:3: expected 2 fields, found 1"),
        ("a,a\n1,2\n", "two columns have the title \"a\""),
        (r#"[{"a": [1]}]"#, "row 1: \"a\" holds a list"),
        ("[1]", "expected an object"),
    ] {
        assert_error(parse_text(text), expected);
    }
}
