//! One table from the results of one stage on several sets of vectors.

use analogon_stage::{ArtifactId, Stage, StageContext, StageInputs, StageParams};
use analogon_table::{Cell, Table};
use anyhow::Result;

#[derive(Debug, Clone, StageParams)]
pub struct JoinParams {
    /// Title of the new first column
    #[param(no_variable)]
    pub column: String,
    /// Its value for each table
    #[param(no_variable)]
    pub labels: Vec<String>,
}

#[derive(StageInputs)]
pub struct JoinInputs {
    /// Tables with the same columns
    pub tables: Vec<ArtifactId<Table>>,
}

pub struct JoinSideBySide;

impl Stage for JoinSideBySide {
    const NAME: &'static str = "eval side-by-side";
    const FUNCTION_NAME: &'static str = "join_side_by_side";
    const DESCRIPTION: &'static str =
        "Interleave the rows of several tables, with a label in a new first column";
    const EXAMPLES: &'static [&'static str] = &[];
    const SOURCE_HASH: &'static str = env!("SOURCE_HASH");
    const IS_INTERNAL: bool = true;

    type Params = JoinParams;
    type Inputs = JoinInputs;
    type Output = Table;

    fn compute_output(
        inputs: &JoinInputs,
        params: &JoinParams,
        context: &mut StageContext<'_>,
    ) -> Result<()> {
        let mut joined = Table::default();
        let mut positioned_rows = Vec::new();
        for (label, table_id) in params.labels.iter().zip(&inputs.tables) {
            let table = Table::open(&table_id.open(context.store)?)?;
            joined.topic = format!("{} side by side", table.topic);
            joined.columns = [vec![params.column.clone()], table.columns].concat();
            joined.notes.extend(table.notes.iter().map(|note| format!("{label}: {note}")));
            let row_count = table.rows.len();
            for (index, row) in table.rows.into_iter().enumerate() {
                let relative_position = index as f64 / row_count as f64;
                positioned_rows.push((relative_position, [vec![Cell::from(label)], row].concat()));
            }
        }
        positioned_rows.sort_by(|(left, _), (right, _)| left.total_cmp(right));
        joined.rows = positioned_rows.into_iter().map(|(_, row)| row).collect();
        joined.write(&mut context.writer)
    }
}
