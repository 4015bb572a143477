//! The artifact kinds that stages exchange, borrowed views of them, and the word lookup.

pub mod corpus;
pub mod counts;
pub mod kinds;
mod lookup;
pub mod pinv;
pub mod ranges;
pub mod relations;
pub mod rows;
mod spelling;
#[cfg(test)]
mod tests;
pub mod transform;
pub mod vectors;
pub mod words;

pub use corpus::Corpus;
pub use counts::Counts;
pub use lookup::{CaseRule, WordLookup};
pub use pinv::Pinv;
pub use relations::{Pair, Rating, Ratings, Relation, Relations};
pub use transform::Transform;
pub use vectors::{DenseMatrix, Matrix, SparseMatrix, Vectors};
pub use words::{WordList, Words};
