use super::*;

fn list_labels(runs_text: &str, grid_text: &str, seeds_text: &str) -> Vec<String> {
    expand_cells(runs_text, grid_text, seeds_text).unwrap().iter().map(GridCell::format_label).collect()
}

#[test]
fn cells_are_the_product_of_runs_grid_and_seeds() {
    assert_eq!(list_labels("", "", ""), [""]);
    assert_eq!(list_labels("", "A=1,2 B=x,y", ""), ["A=1,B=x", "A=1,B=y", "A=2,B=x", "A=2,B=y"]);
    assert_eq!(
        list_labels("A=1 A=2,C=", "B=x", "2"),
        ["A=1,B=x,SEED=1", "A=1,B=x,SEED=2", "A=2,C=,B=x,SEED=1", "A=2,C=,B=x,SEED=2"]
    );
}

#[test]
fn quoted_values_keep_spaces_commas_and_quotes() {
    let cells = expand_cells("", r#"A="x, y",it's,'say "$a"',"a""b","""#, "").unwrap();
    let values: Vec<&str> = cells.iter().map(|cell| cell.assignments[0].value.as_str()).collect();
    assert_eq!(values, ["x, y", "it's", "say \"$a\"", "a\"b", ""]);
    assert_eq!(expand_cells(&cells[0].format_label(), "", "").unwrap(), cells[..1]);
}

#[test]
fn malformed_or_oversized_grids_are_refused() {
    for (runs_text, grid_text, seeds_text, expected_message) in [
        ("A=1,2", "", "", "RUNS: expected NAME=value, found \"2\""),
        ("", "A=1, 2", "", "GRID: A has an empty value"),
        ("", "A=\"1", "", "is not closed"),
        ("", "A=\"1\"2", "", "expected a comma or a space"),
        ("", "A=1,1", "", "the cell A=1 is listed twice"),
        ("A=1", "A=2", "", "A is set twice"),
        ("", "SEED=1,2", "2", "SEED is set twice"),
        ("", "", "0", "SEEDS: expected a whole number above 0"),
        ("", "A=1,2", "18446744073709551615", "the limit is 10000"),
    ] {
        let message = format!("{:#}", expand_cells(runs_text, grid_text, seeds_text).unwrap_err());
        assert!(message.contains(expected_message), "{message}");
    }
}
