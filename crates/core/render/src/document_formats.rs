//! Formats for reading, with rounded numbers and the table's notes.

use crate::cells::{escape_control_characters, find_numeric_columns, format_cell};
use analogon_table::{Cell, Table};
use anyhow::Result;
use std::io::Write;
use tabled::{
    builder::Builder,
    settings::{Alignment, Padding, Style, object::Columns},
};

/// Spaces between two columns of aligned text.
const COLUMN_GAP: usize = 2;

fn format_header(table: &Table, escape_text: fn(&str) -> String) -> Vec<String> {
    table.columns.iter().map(|name| escape_text(&escape_control_characters(name))).collect()
}

fn format_row(row: &[Cell], escape_text: fn(&str) -> String) -> Vec<String> {
    row.iter().map(|cell| escape_text(&format_cell(cell))).collect()
}

pub fn write_aligned(table: &Table, output: &mut dyn Write) -> Result<()> {
    let mut builder = Builder::with_capacity(table.rows.len() + 1, table.columns.len());
    builder.push_record(format_header(table, str::to_owned));
    for row in &table.rows {
        builder.push_record(row.iter().map(format_cell));
    }
    let mut layout = builder.build();
    layout.with(Style::empty()).with(Padding::new(0, COLUMN_GAP, 0, 0));
    for (index, is_numeric) in find_numeric_columns(table).into_iter().enumerate() {
        if is_numeric {
            layout.modify(Columns::one(index), Alignment::right());
        }
    }
    for line in layout.to_string().lines() {
        writeln!(output, "{}", line.trim_end_matches(' '))?;
    }
    for note in &table.notes {
        writeln!(output, "# {}", escape_control_characters(note))?;
    }
    Ok(())
}

fn escape_markdown(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        if "\\`*_[]<>|&~$".contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}

pub fn write_markdown(table: &Table, output: &mut dyn Write) -> Result<()> {
    let alignments: Vec<&str> = find_numeric_columns(table)
        .into_iter()
        .map(|is_numeric| if is_numeric { "--:" } else { "---" })
        .collect();
    writeln!(output, "| {} |", format_header(table, escape_markdown).join(" | "))?;
    writeln!(output, "| {} |", alignments.join(" | "))?;
    for row in &table.rows {
        writeln!(output, "| {} |", format_row(row, escape_markdown).join(" | "))?;
    }
    for note in &table.notes {
        writeln!(output, "\n{}", escape_markdown(&escape_control_characters(note)))?;
    }
    Ok(())
}

fn escape_latex(text: &str) -> String {
    let escape_character = |character: char| match character {
        '&' | '%' | '$' | '#' | '_' | '{' | '}' => format!("\\{character}"),
        // At the start of a row, these would be parsed as arguments of the preceding `\\`.
        '[' | '*' => format!("{{{character}}}"),
        '\\' => "\\textbackslash{}".to_owned(),
        '~' => "\\textasciitilde{}".to_owned(),
        '^' => "\\textasciicircum{}".to_owned(),
        '<' => "\\textless{}".to_owned(),
        '>' => "\\textgreater{}".to_owned(),
        '|' => "\\textbar{}".to_owned(),
        '"' => "\\texttt{\\char34}".to_owned(),
        'λ' => "$\\lambda$".to_owned(),
        'ε' => "$\\varepsilon$".to_owned(),
        '−' => "$-$".to_owned(),
        '±' => "$\\pm$".to_owned(),
        _ => character.to_string(),
    };
    text.chars().map(escape_character).collect()
}

pub fn write_latex(table: &Table, output: &mut dyn Write) -> Result<()> {
    let alignments: String = find_numeric_columns(table)
        .into_iter()
        .map(|is_numeric| if is_numeric { 'r' } else { 'l' })
        .collect();
    writeln!(output, "\\begin{{tabular}}{{{alignments}}}\n\\toprule")?;
    writeln!(output, "{} \\\\\n\\midrule", format_header(table, escape_latex).join(" & "))?;
    for row in &table.rows {
        writeln!(output, "{} \\\\", format_row(row, escape_latex).join(" & "))?;
    }
    writeln!(output, "\\bottomrule\n\\end{{tabular}}")?;
    for note in &table.notes {
        writeln!(output, "% {}", escape_control_characters(note))?;
    }
    Ok(())
}
