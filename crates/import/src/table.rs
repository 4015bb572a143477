//! The `import table` stage.

use analogon_formats::table::import_table;
use analogon_stage::{NoParams, SourceFiles, Stage, StageContext, StageInputs};
use analogon_table::Table;
use anyhow::Result;

#[derive(StageInputs)]
pub struct TableInputs {
    /// CSV or TSV with a row of titles, or JSON objects
    pub file: SourceFiles,
}

pub struct ImportTable;

impl Stage for ImportTable {
    const NAME: &'static str = "import table";
    const FUNCTION_NAME: &'static str = "import_table";
    const DESCRIPTION: &'static str =
        "A table of results; the numbers of a single row become summary metrics";
    const EXAMPLES: &'static [&'static str] = &["import table scores.csv --save scores"];
    const SOURCE_HASH: &'static str = env!("SOURCE_HASH");

    type Params = NoParams;
    type Inputs = TableInputs;
    type Output = Table;

    fn compute_output(
        inputs: &TableInputs,
        _params: &NoParams,
        context: &mut StageContext<'_>,
    ) -> Result<()> {
        import_table(&inputs.file, context)
    }
}
