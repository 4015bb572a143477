//! Whole-file locks between processes, and between threads of one process.

use analogon_runtime::Progress;
use anyhow::{Context, Result};
use std::{
    fs::{File, TryLockError},
    io,
    path::Path,
    thread,
    time::Duration,
};

const MIN_POLL_INTERVAL: Duration = Duration::from_millis(1);
const MAX_POLL_INTERVAL: Duration = Duration::from_millis(50);

/// NFS needs a file to be readable for a shared lock, and writable for an exclusive one.
pub(crate) fn open_lock_file(path: &Path) -> io::Result<File> {
    File::options().read(true).write(true).create(true).truncate(false).open(path)
}

/// Holds a lock until it is dropped.
pub(crate) struct FileLock(File);

impl FileLock {
    pub fn acquire_shared(path: &Path) -> io::Result<Self> {
        let file = open_lock_file(path)?;
        file.lock_shared()?;
        Ok(Self(file))
    }

    /// Polls, so that the wait can be cancelled. `on_wait` runs once if the lock is held elsewhere.
    pub fn acquire_exclusive(path: &Path, progress: &Progress, on_wait: impl Fn()) -> Result<Self> {
        let describe_failure = || format!("cannot lock {}", path.display());
        let file = open_lock_file(path).with_context(describe_failure)?;
        let mut poll_interval = MIN_POLL_INTERVAL;
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(Self(file)),
                Err(TryLockError::Error(error)) => return Err(error).with_context(describe_failure),
                Err(TryLockError::WouldBlock) => {}
            }
            if poll_interval == MIN_POLL_INTERVAL {
                on_wait();
            }
            progress.check_cancelled()?;
            thread::sleep(poll_interval);
            poll_interval = MAX_POLL_INTERVAL.min(2 * poll_interval);
        }
    }
}

impl Drop for FileLock {
    /// Closing the file would not release the lock if a forked child has inherited the descriptor.
    fn drop(&mut self) {
        let _ = self.0.unlock();
    }
}
