//! The stages that read files into the store. The parsers are in `analogon-formats`.

mod corpus;
mod relations;
mod similarity;
mod table;
mod vectors;

pub use corpus::{CorpusInputs, CountCorpus};
pub use relations::{ImportRelations, RelationsInputs};
pub use similarity::{ImportSimilarity, SimilarityInputs};
pub use table::{ImportTable, TableInputs};
pub use vectors::ImportVectors;
