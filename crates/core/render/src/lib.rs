//! Renders tables as text. Each format escapes its own syntax, so a cell's content is never interpreted.
//!
//! This crate exports no source hash, so editing it invalidates no cached result.

mod cells;
mod data_formats;
mod document_formats;
#[cfg(test)]
mod tests;

pub use cells::{escape_control_characters, find_numeric_columns, format_cell, format_number};

use analogon_table::Table;
use anyhow::Result;
use std::{io::Write, path::Path};

#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
pub enum TableFormat {
    /// Aligned and rounded, for reading
    Table,
    /// Tab-separated, at full precision
    Tsv,
    /// Comma-separated, at full precision, and safe to open in a spreadsheet
    Csv,
    /// A list of rows, each an object
    Json,
    Markdown,
    /// A tabular that needs the booktabs package
    Latex,
    /// Only the table's hash, as an input for another command
    Hash,
}

impl TableFormat {
    /// The format that the extension of `path` selects, in any letter case.
    pub fn from_extension(path: &Path) -> Option<Self> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "tsv" => Some(Self::Tsv),
            "csv" => Some(Self::Csv),
            "json" => Some(Self::Json),
            "md" => Some(Self::Markdown),
            "tex" => Some(Self::Latex),
            _ => None,
        }
    }

    /// Whether the output includes the table's notes.
    pub fn includes_notes(self) -> bool {
        matches!(self, Self::Table | Self::Markdown | Self::Latex)
    }
}

/// Writes nothing for [`TableFormat::Hash`], since only the caller knows the hash.
pub fn write_table(table: &Table, format: TableFormat, output: &mut dyn Write) -> Result<()> {
    match format {
        TableFormat::Table => document_formats::write_aligned(table, output),
        TableFormat::Tsv => data_formats::write_tsv(table, output),
        TableFormat::Csv => data_formats::write_csv(table, output),
        TableFormat::Json => data_formats::write_json(table, output),
        TableFormat::Markdown => document_formats::write_markdown(table, output),
        TableFormat::Latex => document_formats::write_latex(table, output),
        TableFormat::Hash => Ok(()),
    }
}

pub fn render_table(table: &Table, format: TableFormat) -> Result<String> {
    let mut buffer = Vec::new();
    write_table(table, format, &mut buffer)?;
    Ok(String::from_utf8(buffer)?)
}
