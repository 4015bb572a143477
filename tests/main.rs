//! End to end, through the binary and through make. Slow tests, and those that need data or other programs,
//! are ignored unless asked for; `make test-real`, `make soak` and `make test-tools` run them.

mod architecture;
mod commands;
mod documentation;
mod evaluation;
mod faults;
mod grids;
mod installation;
mod make_variables;
mod output_files;
mod paraphrase;
mod pipeline;
mod programs;
mod reading_files;
mod real;
mod results;
mod soak;
mod store_maintenance;
mod subspace;
mod tools;
mod training;
mod upgrade;
