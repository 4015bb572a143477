//! Readers and writers of other tools' files. `docs/formats.md` lists the formats and their limits.

pub mod corpus;
pub mod delimited;
pub mod export;
mod input;
mod notes;
pub mod relations;
pub mod similarity;
pub mod table;
#[cfg(test)]
mod tests;
pub mod vectors;
