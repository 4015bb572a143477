//! The stored and rendered form of a table.

use crate::{Cell, CellReader, ColumnSpec, ResultRow, SchemaError, TableRow};
use analogon_stage::{ArtifactKind, KindSpec};
use analogon_store::{Artifact, Writer};
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::ops::RangeInclusive;

/// The kind of a table artifact, and the name of the array that holds a table in any artifact.
pub const KIND: &str = "table";

/// A figure by which runs are compared.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SummaryMetric {
    pub name: String,
    pub value: Cell,
    /// The bounds of its 95% interval.
    #[serde(default)]
    pub interval: Option<[f64; 2]>,
    /// The least and the greatest possible value, which bound an interval over seeds.
    #[serde(default)]
    pub range: Option<[f64; 2]>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Table {
    /// The [`ResultRow::TOPIC`] of the rows.
    pub topic: String,
    pub columns: Vec<String>,
    pub rows: Vec<Vec<Cell>>,
    /// The rules that were applied, and what was skipped and why.
    pub notes: Vec<String>,
    #[serde(rename = "headlines")]
    pub summary_metrics: Vec<SummaryMetric>,
}

impl ArtifactKind for Table {
    const SPEC: KindSpec = KindSpec::computed(KIND, "eval");
}

impl Table {
    pub fn from_rows<'a, R: ResultRow + 'a>(rows: impl IntoIterator<Item = &'a R>) -> Self {
        let columns: Vec<String> = R::list_columns().into_iter().map(|column| column.name).collect();
        let convert_row = |row: &R| {
            let mut cells = Vec::with_capacity(columns.len());
            row.write_cells(&mut cells);
            cells
        };
        let rows = rows.into_iter().map(convert_row).collect();
        Self { topic: R::TOPIC.to_owned(), columns, rows, ..Self::default() }
    }

    /// Columns are matched by name, and others are ignored.
    pub fn parse_rows<R: TableRow>(&self) -> Result<Vec<R>, SchemaError> {
        let locate_column =
            |column: ColumnSpec| match self.columns.iter().position(|name| *name == column.name) {
                None if !column.is_optional => Err(SchemaError::MissingColumn(column.name)),
                index => Ok((column, index)),
            };
        let columns = R::list_columns().into_iter().map(locate_column).collect::<Result<Vec<_>, _>>()?;
        self.rows
            .iter()
            .map(|cells| R::read_cells(&mut CellReader { columns: columns.iter(), cells }))
            .collect()
    }

    /// An empty table for rendering. `columns` are separated by spaces.
    pub fn new(topic: &str, columns: &str) -> Self {
        let columns = columns.split_whitespace().map(str::to_owned).collect();
        Self { topic: topic.to_owned(), columns, ..Self::default() }
    }

    pub fn push_row(&mut self, row: Vec<Cell>) {
        assert_eq!(row.len(), self.columns.len(), "a row of {} has the wrong length", self.topic);
        self.rows.push(row);
    }

    pub fn add_note(&mut self, text: impl Into<String>) {
        self.notes.push(text.into());
    }

    /// `range` holds every value that the metric can take.
    pub fn add_metric(&mut self, name: &str, value: impl Into<Cell>, range: RangeInclusive<f64>) {
        self.add_metric_with_interval(name, value, [f64::NAN; 2], range);
    }

    /// An interval with a bound that is not finite is left out.
    pub fn add_metric_with_interval(
        &mut self,
        name: &str,
        value: impl Into<Cell>,
        interval: [f64; 2],
        range: RangeInclusive<f64>,
    ) {
        let interval = interval.iter().all(|bound| bound.is_finite()).then_some(interval);
        let range = Some(range.into_inner().into());
        self.summary_metrics.push(SummaryMetric {
            name: name.to_owned(),
            value: value.into(),
            interval,
            range,
        });
    }

    /// The table of an artifact that is a table or contains one.
    pub fn open(artifact: &Artifact) -> Result<Self> {
        artifact.read_value(KIND)
    }

    /// Writes a table artifact.
    pub fn write(&self, writer: &mut Writer) -> Result<()> {
        writer.write_value(KIND, self)?;
        writer.set_metadata(KIND, &serde_json::json!({ "topic": self.topic, "rows": self.rows.len() }))
    }
}
