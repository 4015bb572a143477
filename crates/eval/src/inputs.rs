//! The inputs that `eval analogy` and `eval offsets` share.

use analogon_model::kinds;
use analogon_stage::{ArtifactId, StageInputs};

#[derive(StageInputs)]
pub struct RelationInputs {
    /// Word vectors; several sets are shown side by side
    #[input(side_by_side, forward_param = "limit")]
    pub vectors: ArtifactId<kinds::Vectors>,
    /// The Google set, BATS, or files of pairs
    pub relations: ArtifactId<kinds::Relations>,
}
