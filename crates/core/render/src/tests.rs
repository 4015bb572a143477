use crate::{TableFormat, render_table};
use analogon_table::{Table, row};

#[test]
fn every_format_escapes_its_syntax() {
    let mut table = Table::new("test", "word n");
    table.push_row(row!["=<b>&\"|\\_,", 0.5]);
    table.push_row(row!["[犬\u{1b}", None::<f64>]);
    let expected = [
        (TableFormat::Table, "word            n\n=<b>&\"|\\_,  0.500\n[犬\\u{1b}       -\n"),
        (TableFormat::Csv, "word,n\n\"'=<b>&\"\"|\\_,\",0.5\n[犬\u{1b},\n"),
        (
            TableFormat::Markdown,
            "| word | n |\n| --- | --: |\n| =\\<b\\>\\&\"\\|\\\\\\_, | 0.500 |\n| \\[犬\\\\u{1b} | - |\n",
        ),
    ];
    for (format, text) in expected {
        assert_eq!(render_table(&table, format).unwrap(), text);
    }
    let latex = render_table(&table, TableFormat::Latex).unwrap();
    assert!(latex.contains("=\\textless{}b\\textgreater{}\\&\\texttt{\\char34}\\textbar{}\\textbackslash{}\\_, & 0.500 \\\\\n{[}犬"), "{latex}");
    let json: serde_json::Value =
        serde_json::from_str(&render_table(&table, TableFormat::Json).unwrap()).unwrap();
    assert_eq!(
        json,
        serde_json::json!([{ "word": "=<b>&\"|\\_,", "n": 0.5 }, { "word": "[犬\u{1b}", "n": null }])
    );
}

#[test]
fn column_names_are_escaped_like_cells() {
    let table = Table { columns: vec!["=1+1".to_owned(), "a\nb".to_owned()], ..Table::default() };
    assert_eq!(render_table(&table, TableFormat::Csv).unwrap(), "'=1+1,\"a\nb\"\n");
    assert_eq!(render_table(&table, TableFormat::Table).unwrap(), "=1+1  a\\nb\n");
}
