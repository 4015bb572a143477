//! Input data for the studies: checked downloads, and the generated example.

pub mod download;
pub mod example;
