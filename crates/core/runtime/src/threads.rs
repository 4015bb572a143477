use rayon::ThreadPoolBuilder;
use std::{num::NonZero, thread::available_parallelism};

/// A pool of `max_thread_count` threads, but of no more than the cores that this process may use, for which
/// further threads would only contend. `None` keeps rayon's default: `RAYON_NUM_THREADS`, or one per core.
pub fn configure_thread_pool(max_thread_count: Option<usize>) -> ThreadPoolBuilder {
    let core_count = available_parallelism().map_or(1, NonZero::get);
    ThreadPoolBuilder::new().num_threads(max_thread_count.map_or(0, |count| count.min(core_count)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_thread_count_is_capped_at_the_core_count() {
        let count_threads = |limit| configure_thread_pool(Some(limit)).build().unwrap().current_num_threads();
        assert_eq!(count_threads(1), 1);
        assert_eq!(count_threads(4096), available_parallelism().unwrap().get());
    }
}
