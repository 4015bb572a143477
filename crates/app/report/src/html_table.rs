//! Tables as HTML. A table that is wider than the page is split into several.

use crate::canvas::estimate_text_width;
use analogon_render::{find_numeric_columns, format_cell};
use analogon_table::Table;
use maud::{Markup, html};
use std::{fmt::Display, ops::Range};

/// The `max-width` of a table in `page.css`, in pixels.
const MAX_TABLE_WIDTH: usize = 1152;
/// The width of a table's text in a wide system font, relative to a figure's text.
const TEXT_WIDTH_RATIO: f64 = 1.2;
const CELL_PADDING: usize = 16;
/// A word of more pixels may be broken at any character.
const MAX_UNBROKEN_WORD_WIDTH: usize = 260;
/// The most leading columns that each part of a split table repeats.
const MAX_KEY_COLUMN_COUNT: usize = 2;

/// Adjacent columns under one spanning header.
pub struct ColumnGroup {
    pub title: String,
    pub columns: Range<usize>,
    /// A prefix of the columns' names that `title` replaces on the page. The CSV file keeps it.
    pub name_prefix: String,
}

impl ColumnGroup {
    pub fn new(title: &str, columns: Range<usize>, name_prefix: &str) -> Self {
        Self { title: title.to_owned(), columns, name_prefix: name_prefix.to_owned() }
    }

    /// Appends a column to `table` for each of `names`, prefixed by `name_prefix`, and returns their group.
    pub fn append_to(
        table: &mut Table,
        title: &str,
        name_prefix: &str,
        names: impl IntoIterator<Item = impl Display>,
    ) -> Self {
        let first_index = table.columns.len();
        table.columns.extend(names.into_iter().map(|name| format!("{name_prefix}{name}")));
        Self::new(title, first_index..table.columns.len(), name_prefix)
    }
}

struct Column<'a> {
    index: usize,
    header: String,
    group_title: Option<&'a str>,
    is_numeric: bool,
    /// The estimated width in pixels, with every line break taken.
    min_width: usize,
}

fn measure_longest_word(text: &str) -> usize {
    (TEXT_WIDTH_RATIO * text.split(' ').map(estimate_text_width).fold(0.0, f64::max)) as usize
}

fn has_long_word(text: &str) -> bool {
    measure_longest_word(text) > MAX_UNBROKEN_WORD_WIDTH
}

fn describe_columns<'a>(table: &Table, groups: &'a [ColumnGroup]) -> Vec<Column<'a>> {
    let describe_column = |(index, is_numeric): (usize, bool)| {
        let group = groups.iter().find(|group| group.columns.contains(&index));
        let name = &table.columns[index];
        let header = group.and_then(|group| name.strip_prefix(&group.name_prefix)).unwrap_or(name);
        let header = header.replace('_', " ");
        let word_widths = table.rows.iter().map(|row| measure_longest_word(&format_cell(&row[index])));
        let word_width = word_widths.fold(measure_longest_word(&header), usize::max);
        let min_width = CELL_PADDING + word_width.min(MAX_UNBROKEN_WORD_WIDTH);
        Column { index, header, group_title: group.map(|group| group.title.as_str()), is_numeric, min_width }
    };
    find_numeric_columns(table).into_iter().enumerate().map(describe_column).collect()
}

/// Splits `columns` into parts of about equal width that fit the page. Each starts with the key columns.
fn split_columns<'a>(columns: &'a [Column<'a>]) -> Vec<Vec<&'a Column<'a>>> {
    let sum_widths = |columns: &[Column<'_>]| columns.iter().map(|column| column.min_width).sum::<usize>();
    let leading_text_count = columns.iter().take_while(|column| !column.is_numeric).count();
    let key_count = leading_text_count.clamp(1, MAX_KEY_COLUMN_COUNT).min(columns.len());
    let (key_columns, value_columns) = columns.split_at(key_count);
    let available_width = MAX_TABLE_WIDTH - sum_widths(key_columns);
    let total_width = sum_widths(value_columns);
    let target_width = total_width.div_ceil(total_width.div_ceil(available_width).max(1));

    let mut parts = Vec::new();
    let mut part = Vec::from_iter(key_columns);
    let mut part_width = 0;
    for column in value_columns {
        if part_width >= target_width || part_width + column.min_width > available_width {
            parts.push(std::mem::replace(&mut part, Vec::from_iter(key_columns)));
            part_width = 0;
        }
        part.push(column);
        part_width += column.min_width;
    }
    parts.push(part);
    parts
}

fn render_part(table: &Table, columns: &[&Column<'_>]) -> Markup {
    html! {
        .scroll { table {
            thead {
                @if columns.iter().any(|column| column.group_title.is_some()) {
                    tr .groups {
                        @for group in columns.chunk_by(|left, right| left.group_title == right.group_title) {
                            th colspan=(group.len()) { (group[0].group_title.unwrap_or_default()) }
                        }
                    }
                }
                tr { @for column in columns {
                    th .number[column.is_numeric] .long[has_long_word(&column.header)] { (column.header) }
                } }
            }
            tbody { @for row in &table.rows { tr { @for column in columns {
                @let text = format_cell(&row[column.index]);
                td .number[column.is_numeric] .long[has_long_word(&text)] { (text) }
            } } } }
        } }
    }
}

pub fn render_html_table(table: &Table, groups: &[ColumnGroup]) -> Markup {
    let columns = describe_columns(table, groups);
    html! { @for part in split_columns(&columns) { (render_part(table, &part)) } }
}

#[cfg(test)]
mod tests {
    use super::*;
    use analogon_table::row;

    #[test]
    fn a_wide_table_is_split_into_parts_that_repeat_its_key() {
        let mut table = Table::new("test", "relation");
        table.columns.extend((0..40).map(|index| format!("column{index}")));
        table.push_row([row!["a-long-relation-name"], vec![0.5.into(); 40]].concat());
        let columns = describe_columns(&table, &[]);
        let parts = split_columns(&columns);
        assert!(parts.len() > 1);
        for part in &parts {
            assert_eq!(part[0].header, "relation");
            assert!(part.iter().map(|column| column.min_width).sum::<usize>() <= MAX_TABLE_WIDTH);
        }
        assert!(parts.iter().flat_map(|part| &part[1..]).map(|column| column.index).eq(1..=40));
        assert_eq!(split_columns(&columns[..5]).len(), 1);
    }
}
