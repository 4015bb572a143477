//! A parallel map whose results are consumed in input order.

use anyhow::{Context, Result};
use rayon::Yield;
use std::{
    collections::VecDeque,
    ops::Range,
    sync::mpsc::{Receiver, sync_channel},
};

/// The number of items that [`map_parallel_ordered`] buffers: one per thread, plus a margin so that a
/// slow item does not stall the other threads.
pub fn max_items_in_flight() -> usize {
    let thread_count = rayon::current_num_threads();
    thread_count + (3 * thread_count).min(24)
}

/// Receives a spawned task's result, running other tasks of the pool while it is pending.
fn receive_result<T>(receiver: Receiver<T>) -> Result<T> {
    loop {
        if let Ok(result) = receiver.try_recv() {
            return Ok(result);
        }
        if rayon::yield_now() != Some(Yield::Executed) {
            return receiver.recv().context("a worker thread panicked");
        }
    }
}

/// Applies `map_item` to `items` on the thread pool, and passes the results to `consume_result` in order.
///
/// The calling thread iterates `items` and runs `consume_result`, and runs `map_item` when it is idle.
pub fn map_parallel_ordered<T: Send, U: Send>(
    items: impl IntoIterator<Item = T>,
    map_item: impl Fn(T) -> U + Sync,
    mut consume_result: impl FnMut(U) -> Result<()>,
) -> Result<()> {
    let mut consume_next = |receiver| consume_result(receive_result(receiver)?);
    let map_item = &map_item;
    let capacity = max_items_in_flight();
    rayon::in_place_scope_fifo(|scope| {
        let mut receivers = VecDeque::new();
        for item in items {
            let (sender, receiver) = sync_channel(1);
            scope.spawn_fifo(move |_| _ = sender.send(map_item(item)));
            receivers.push_back(receiver);
            if receivers.len() == capacity {
                receivers.pop_front().map(&mut consume_next).transpose()?;
            }
        }
        receivers.into_iter().try_for_each(consume_next)
    })
}

/// Splits `0..item_count` into ranges whose item sizes sum to `batch_size` or just above it.
pub fn split_into_batches(
    item_count: u32,
    batch_size: usize,
    get_item_size: impl Fn(u32) -> usize,
) -> impl Iterator<Item = Range<u32>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end;
        let mut total_size = 0;
        while end < item_count && total_size < batch_size.max(1) {
            total_size += get_item_size(end);
            end += 1;
        }
        (start < end).then_some(start..end)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::cell::Cell;

    #[test]
    fn results_are_ordered_and_bounded_and_stop_at_an_error() {
        let check_order = || {
            let in_flight_count = Cell::new(0);
            let mut consumed = Vec::new();
            let batches = split_into_batches(1000, 7, |index| index as usize % 5)
                .inspect(|_| in_flight_count.set(in_flight_count.get() + 1));
            let result = map_parallel_ordered(batches, Vec::from_iter, |batch| {
                in_flight_count.set(in_flight_count.get() - 1);
                assert!(in_flight_count.get() < max_items_in_flight());
                consumed.extend(batch);
                anyhow::ensure!(consumed.len() < 900, "limit reached");
                Ok(())
            });
            assert_eq!(result.unwrap_err().to_string(), "limit reached");
            assert!(consumed.len() < 910 && consumed.iter().copied().eq(0..consumed.len() as u32));
        };
        check_order();
        for thread_count in [1, 5] {
            rayon::ThreadPoolBuilder::new().num_threads(thread_count).build().unwrap().install(check_order);
        }
    }
}
