//! Sharing the machine's cores among the jobs of `make -j`.
//!
//! Each core is a lock file in the jobs' directory. A job holds one lock per thread while it runs, and the
//! kernel releases the locks of a job that is killed.

use anyhow::{Context, Result};
use std::{
    fs::{File, TryLockError},
    path::Path,
    thread,
    time::Duration,
};

const POLL_INTERVAL: Duration = Duration::from_millis(5);

/// The number of jobs that make runs at once, given the value of `MAKEFLAGS`. `usize::MAX` stands for `-j`
/// without a number, which is also what GNU Make before 4.2 reports for any number.
pub fn parse_job_limit(make_flags: &str) -> usize {
    let mut options = make_flags.split_whitespace().take_while(|word| *word != "--");
    options.find_map(|word| word.strip_prefix("-j")).map_or(1, |count| count.parse().unwrap_or(usize::MAX))
}

fn open_lock_file(path: &Path) -> Result<File> {
    let file = File::options().read(true).write(true).create(true).truncate(false).open(path);
    file.with_context(|| format!("cannot open {}", path.display()))
}

/// Cores that no other job uses until this value is dropped.
pub struct CoreReservation {
    locks: Vec<File>,
}

impl CoreReservation {
    /// Waits for `compute_thread_count()` of the `core_count` cores. Jobs acquire cores one job at a time, so
    /// two of them cannot each hold a part of what the other waits for.
    pub fn acquire_cores(
        directory: &Path,
        core_count: usize,
        compute_thread_count: impl FnOnce() -> usize,
    ) -> Result<Self> {
        let queue_lock = open_lock_file(&directory.join("queue.lock"))?;
        queue_lock.lock()?;
        let thread_count = compute_thread_count().clamp(1, core_count);
        let mut locks = Vec::new();
        loop {
            for core_index in 0..core_count {
                let core_lock = open_lock_file(&directory.join(format!("core-{core_index}.lock")))?;
                match core_lock.try_lock() {
                    Ok(()) => locks.push(core_lock),
                    Err(TryLockError::WouldBlock) => {}
                    Err(TryLockError::Error(error)) => return Err(error.into()),
                }
                if locks.len() == thread_count {
                    return Ok(Self { locks });
                }
            }
            thread::sleep(POLL_INTERVAL);
        }
    }

    pub fn thread_count(&self) -> usize {
        self.locks.len()
    }
}
