//! Execution support that cannot change a result: progress, cancellation, the thread pool, ordered
//! parallel maps and memory limits.

mod memory;
mod parallel;
mod progress;
mod threads;

pub use memory::query_available_memory;
pub use parallel::{map_parallel_ordered, max_items_in_flight, split_into_batches};
pub use progress::{CancellationToken, Cancelled, Event, Progress};
pub use threads::configure_thread_pool;
