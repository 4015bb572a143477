//! Evaluation of word vectors. `docs/evaluation.md` defines each method.
//!
//! Each stage has a function of the same name that takes plain data and needs no store.

mod accuracy;
mod analogy;
mod compare;
mod cosine;
mod inputs;
mod linearity;
mod method;
mod neighbours;
mod notes;
mod offsets;
mod pair_ids;
mod pairing_consistency;
mod reference_matrix;
mod shared_vocabulary;
mod similarity;
mod solver;
#[cfg(test)]
mod tests;
mod vocabulary_params;

pub use accuracy::{ACCURACY_METRIC, AccuracyRow, STRICT_ACCURACY_METRIC};
pub use analogy::{AnalogyParams, EvalAnalogy, QuestionRow, evaluate_analogy};
pub use compare::{
    CompareInputs, CompareParams, CompareRow, EvalCompare, LabeledVectors, ScoreColumns, compare_vectors,
};
pub use inputs::RelationInputs;
pub use linearity::{
    EvalLinearity, LinearityDimensionRow, LinearityInputs, LinearityParams, LinearityRow, LinearityWordRow,
    WORD_CORRELATION_METRIC, evaluate_linearity, format_linearity_metric,
};
pub use method::{AnalogyMethod, MethodParams};
pub use neighbours::{EvalNeighbours, NeighbourRow, NeighboursInputs, NeighboursParams, find_neighbours};
pub use offsets::{EvalOffsets, OCS_METRIC, OffsetsParams, OffsetsRow, PCS_METRIC, evaluate_offsets};
pub use similarity::{EvalSimilarity, SPEARMAN_METRIC, SimilarityInputs, SimilarityRow, evaluate_similarity};
pub use vocabulary_params::VocabularyParams;
