//! A store of immutable, content-addressed, memory-mapped artifacts. It knows nothing about words.
//!
//! `docs/store.md` describes the files and the guarantees.

mod action;
mod ancestry;
mod ancestry_diff;
mod artifact;
mod build_context;
mod cache;
mod digest;
mod error;
mod file_hash;
mod file_lock;
mod gc;
mod input_files;
mod layout;
mod names;
mod output_files;
mod output_records;
mod session;
mod store;
#[cfg(test)]
mod tests;
mod verification;
mod writer;

pub use action::{Action, Record};
pub use ancestry_diff::{Change, diff_ancestries};
pub use artifact::{Artifact, Element, Header, LazyArray};
pub use build_context::BuildContext;
pub use digest::Digest;
pub use error::StoreError;
pub use gc::{DEFAULT_GRACE_PERIOD, GcEntry, GcEntryKind, GcOptions, GcReport};
pub use names::{Name, Snapshot, validate_name};
pub use output_files::{FileWriter, OutputFiles};
pub use store::Store;
pub use verification::VerificationReport;
pub use writer::Writer;

/// The version of the store's layout and of its artifact files.
pub const FORMAT: u32 = 1;

#[cfg(not(all(unix, target_endian = "little", target_pointer_width = "64")))]
compile_error!("the store maps little-endian arrays in place and needs a 64-bit Unix");
