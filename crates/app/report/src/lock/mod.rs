//! Lock files: a run's settings, results and ancestry, against which a later run is checked.

mod check;
mod file;
mod table_comparison;
#[cfg(test)]
mod tests;

pub use check::{CheckOptions, check_run};
pub use file::Lock;
