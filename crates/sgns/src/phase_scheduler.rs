//! Runs many short phases of tasks, with a barrier between phases.
//!
//! A phase takes well under a millisecond, which is comparable to waking a sleeping thread, so idle threads
//! spin. Each thread claims the same tasks first in every phase, since their data is in its cache.

use std::sync::atomic::{
    AtomicBool, AtomicUsize,
    Ordering::{Acquire, Relaxed, Release},
};

/// Spin iterations before `yield_now`.
const MAX_SPIN_COUNT: usize = 64;

/// A counter on a cache line of its own.
#[derive(Default)]
#[repr(align(128))]
struct PaddedCounter(AtomicUsize);

/// Sets a flag if it is dropped during a panic, so that the other threads stop waiting.
struct PanicGuard<'a>(&'a AtomicBool);

impl Drop for PanicGuard<'_> {
    fn drop(&mut self) {
        self.0.fetch_or(std::thread::panicking(), Relaxed);
    }
}

/// Calls `run_task(phase, task)` once for each pair, on up to `max_thread_count` threads of the pool.
///
/// Every task of a phase happens before every task of the next. The barrier counts tasks, not threads, so
/// any number of threads can do all the work.
pub fn run_phases(
    max_thread_count: usize,
    phase_count: usize,
    task_count: usize,
    run_task: impl Fn(usize, usize) + Sync,
) {
    let thread_count = rayon::current_num_threads().min(max_thread_count);
    // For each task, the first phase in which no thread has claimed it.
    let unclaimed_phases: Vec<PaddedCounter> = (0..task_count).map(|_| PaddedCounter::default()).collect();
    let completed_task_count = PaddedCounter::default();
    let has_panicked = AtomicBool::new(false);
    let claim_task = |phase: usize, task: usize| {
        let unclaimed_phase = &unclaimed_phases[task].0;
        unclaimed_phase.load(Relaxed) == phase
            && unclaimed_phase.compare_exchange(phase, phase + 1, Relaxed, Relaxed).is_ok()
    };
    let run_thread = |thread_index: usize| {
        let _guard = PanicGuard(&has_panicked);
        let own_start = thread_index * task_count / thread_count;
        let own_end = (thread_index + 1) * task_count / thread_count;
        loop {
            let phase = completed_task_count.0.load(Acquire) / task_count;
            if phase == phase_count {
                return;
            }
            // Tasks of other threads are stolen in the reverse of their owners' order.
            let other_tasks = (0..own_start).rev().chain((own_end..task_count).rev());
            for task in (own_start..own_end).chain(other_tasks) {
                if claim_task(phase, task) {
                    run_task(phase, task);
                    completed_task_count.0.fetch_add(1, Release);
                }
            }
            let mut spin_count = 0;
            while completed_task_count.0.load(Relaxed) / task_count == phase {
                if has_panicked.load(Relaxed) {
                    return;
                }
                spin_count += 1;
                if spin_count < MAX_SPIN_COUNT { std::hint::spin_loop() } else { std::thread::yield_now() }
            }
        }
    };
    rayon::scope(|scope| {
        for thread_index in 1..thread_count {
            scope.spawn(move |_| run_thread(thread_index));
        }
        run_thread(0);
    });
}
