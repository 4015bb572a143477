//! The `import relations` stage.

use analogon_formats::{delimited::LayoutParams, relations::import_relations};
use analogon_model::kinds;
use analogon_stage::{SourceFiles, Stage, StageContext, StageInputs};
use anyhow::Result;

#[derive(StageInputs)]
pub struct RelationsInputs {
    /// A file, or a directory or archive with one file per relation
    pub file: SourceFiles,
}

pub struct ImportRelations;

impl Stage for ImportRelations {
    const NAME: &'static str = "import relations";
    const FUNCTION_NAME: &'static str = "import_relations";
    const DESCRIPTION: &'static str = "The Google set, BATS, or files of pairs";
    const EXAMPLES: &'static [&'static str] = &["import relations BATS_3.0 --save bats"];
    const SOURCE_HASH: &'static str = env!("SOURCE_HASH");

    type Params = LayoutParams;
    type Inputs = RelationsInputs;
    type Output = kinds::Relations;

    fn compute_output(
        inputs: &RelationsInputs,
        params: &LayoutParams,
        context: &mut StageContext<'_>,
    ) -> Result<()> {
        import_relations(&inputs.file, params, context)
    }
}
