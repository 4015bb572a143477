//! The stored tables that a report is made from.

use analogon_store::{Digest, Record, Store};
use analogon_table::{ResultRow, Table, row};
use anyhow::{Context, Result};
use serde::de::DeserializeOwned;

pub struct StoredTable {
    /// The name under which the report lists it.
    pub label: String,
    pub digest: Digest,
    pub table: Table,
    /// The action that computed it, if the store has a record of it.
    pub record: Option<Record>,
}

impl StoredTable {
    /// A parameter of the action that computed the table. `None` if it is unset or of another type.
    pub fn get_param<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        T::deserialize(self.record.as_ref()?.action.params.get(name)?).ok()
    }

    fn parse_rows<R: ResultRow>(&self) -> Result<ParsedTable<'_, R>> {
        let rows =
            self.table.parse_rows().with_context(|| format!("cannot read the table {}", self.label))?;
        Ok(ParsedTable { source: self, rows })
    }
}

/// A stored table, with its rows parsed into the row type of its stage.
pub struct ParsedTable<'a, R> {
    pub source: &'a StoredTable,
    pub rows: Vec<R>,
}

impl<R> ParsedTable<'_, R> {
    /// Each distinct value of a field, in order of first appearance.
    pub fn list_distinct<'a, T: PartialEq>(&'a self, get_field: impl Fn(&'a R) -> T) -> Vec<T> {
        let mut values = Vec::new();
        for value in self.rows.iter().map(get_field) {
            if !values.contains(&value) {
                values.push(value);
            }
        }
        values
    }
}

pub struct ResultSet {
    pub tables: Vec<StoredTable>,
    /// Every action in the ancestry of `tables`.
    pub records: Vec<Record>,
}

impl ResultSet {
    /// Opens labelled artifacts, and skips those that hold no table.
    pub fn open(store: &Store, labelled_artifacts: &[(String, Digest)]) -> Result<Self> {
        let mut tables = Vec::new();
        for (label, digest) in labelled_artifacts {
            let artifact = store.open_artifact(*digest)?;
            if artifact.has_array(analogon_table::KIND) {
                tables.push(StoredTable {
                    label: label.clone(),
                    digest: *digest,
                    table: Table::open(&artifact)?,
                    record: store.find_origin(*digest),
                });
            }
        }
        Ok(Self { records: store.collect_ancestry(tables.iter().map(|stored| stored.digest)), tables })
    }

    pub fn has_topic_prefix(&self, prefix: &str) -> bool {
        self.tables.iter().any(|stored| stored.table.topic.starts_with(prefix))
    }

    /// Parses every table whose topic is that of `R`.
    pub fn parse_all<R: ResultRow>(&self) -> Result<Vec<ParsedTable<'_, R>>> {
        self.filter_by_topic(R::TOPIC).map(StoredTable::parse_rows).collect()
    }

    /// Parses the first table whose topic is that of `R`.
    pub fn parse_first<R: ResultRow>(&self) -> Result<Option<ParsedTable<'_, R>>> {
        self.filter_by_topic(R::TOPIC).next().map(StoredTable::parse_rows).transpose()
    }

    /// One row for each summary metric of each table.
    pub fn tabulate_summary_metrics(&self) -> Table {
        let mut summary = Table::new("summary", "result figure value");
        for stored in &self.tables {
            for metric in &stored.table.summary_metrics {
                summary.push_row(row![&stored.label, &metric.name, metric.value.clone()]);
            }
        }
        summary
    }

    pub fn filter_by_topic<'a>(&'a self, topic: &'a str) -> impl Iterator<Item = &'a StoredTable> {
        self.tables.iter().filter(move |stored| stored.table.topic == topic)
    }
}
