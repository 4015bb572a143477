//! Per-thread scratch space, which is as large as the vocabulary and so is allocated once per count.

use crate::{row_accumulator::RowAccumulator, triple_counter::TripleBuffers};
use std::sync::{Mutex, MutexGuard};

pub struct ThreadBuffers {
    pub accumulator: RowAccumulator,
    pub pair_contexts: Vec<u32>,
    pub triples: TripleBuffers,
}

/// One [`ThreadBuffers`] for each thread of the current pool.
pub struct BufferPool(Vec<Mutex<ThreadBuffers>>);

impl BufferPool {
    pub fn new(vocab_size: usize) -> Self {
        let create_buffers = |_| {
            Mutex::new(ThreadBuffers {
                accumulator: RowAccumulator::new(vocab_size),
                pair_contexts: Vec::new(),
                triples: TripleBuffers::default(),
            })
        };
        Self((0..rayon::current_num_threads()).map(create_buffers).collect())
    }

    pub fn lock_for_current_thread(&self) -> MutexGuard<'_, ThreadBuffers> {
        self.0[rayon::current_thread_index().unwrap_or(0)].lock().expect("no thread has panicked")
    }
}
