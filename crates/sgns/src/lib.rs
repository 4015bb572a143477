//! Skip-gram with negative sampling, with the same bytes at any thread count and on any machine.
//!
//! The corpus is split into a fixed number of shards, which advance in short rounds. Sampling does not
//! depend on the weights, so each shard first *plans* its round. A row that only one shard accesses is then
//! trained in place. A row that several access is *contended*: it is trained on private copies, whose
//! changes are merged in shard order. No two threads ever write one row, and none waits on a lock.

mod kernel;
mod loss;
mod merge;
mod params;
mod phase_scheduler;
mod plan;
mod rounds;
mod sampler;
mod stage;
#[cfg(test)]
mod tests;
mod trainer;
mod weights;
mod worker;

pub use params::{NegativeSharing, SgnsParams};
pub use stage::{SgnsInputs, SgnsTrain};
pub use trainer::{TrainedVectors, Trainer};
