//! Computing each key once.

use crate::{
    Action, BuildContext, Digest, Record, Store, StoreError,
    error::create_write_error,
    file_lock::FileLock,
    layout::{Area, ignore_not_found},
};
use analogon_runtime::Event;
use anyhow::{Result, ensure};
use std::{fs, time::Instant};

/// An action that copies an input must not become that artifact's origin, which would hide the real one.
fn is_identity(record: &Record) -> bool {
    record.action.inputs.values().any(|input| *input == record.output)
}

impl Store {
    /// The output of `action`. `build` runs only on a cache miss, under the key's lock. If it fails,
    /// nothing is stored.
    pub fn get_or_build(
        &self,
        action: Action,
        build: impl FnOnce(&mut BuildContext<'_>) -> Result<()>,
    ) -> Result<Digest> {
        let key = action.compute_key();
        self.pin_digest(key)?;
        if let Some(output) = self.find_cached_output(key)? {
            return Ok(output);
        }
        ensure!(!self.is_lookup_only, StoreError::NotCached { stage: action.stage });
        self.get_session()?;
        let report_wait = || self.progress().send_event(Event::Waiting { stage: &action.stage });
        let lock_path = self.local.entry_path(Area::Locks, key);
        let _lock = FileLock::acquire_exclusive(&lock_path, self.progress(), report_wait)?;
        self.local.invalidate_lookup_cache();
        if let Some(output) = self.find_cached_output(key)? {
            return Ok(output);
        }

        let start_time = Instant::now();
        let mut context = BuildContext::new(self, action)?;
        let build_result = build(&mut context);
        // A cancelled computation may have stopped early, so its output is never stored.
        self.progress().check_cancelled()?;
        build_result?;
        let record = self.store_output(context)?;
        self.progress().send_event(Event::Computed {
            stage: &record.action.stage,
            output: &record.output.abbreviate(),
            time: start_time.elapsed(),
        });
        Ok(record.output)
    }

    fn find_cached_output(&self, key: Digest) -> Result<Option<Digest>> {
        for record in self.roots().filter_map(|root| root.read_record(key)) {
            if self.open_verified_artifact(record.output).is_err() {
                self.progress().check_cancelled()?;
                continue;
            }
            if !self.is_lookup_only && !is_identity(&record) {
                self.update_json_if_possible(Area::Origins, record.output, &key);
            }
            for note in &record.notes {
                self.progress().send_note(note);
            }
            let output = &record.output.abbreviate();
            self.progress().send_event(Event::Cached { stage: &record.action.stage, output });
            return Ok(Some(record.output));
        }
        Ok(None)
    }

    fn store_output(&self, context: BuildContext<'_>) -> Result<Record> {
        let BuildContext { writer, action, notes, checkpoint_path, .. } = context;
        let artifact = writer.finish()?;
        let record = Record { action, output: artifact.digest, notes };
        self.pin_digest(record.output)?;
        self.pin_digest(record.compute_storage_key())?;
        // The record is written first: without its artifact it is only a cache miss.
        if let Err(error) = self.write_record(&record) {
            // The checkpoint may hold the last free blocks.
            if !matches!(error.downcast_ref(), Some(StoreError::DiskFull { .. })) {
                return Err(error);
            }
            ignore_not_found(fs::remove_file(&checkpoint_path))?;
            self.write_record(&record)?;
        }
        let object_path = self.local.entry_path(Area::Objects, record.output);
        artifact.path.persist(&object_path).map_err(|error| create_write_error(error.error, &object_path))?;
        ignore_not_found(fs::remove_file(&checkpoint_path))?;
        self.mark_verified(&object_path, record.output);
        Ok(record)
    }

    pub(crate) fn write_record(&self, record: &Record) -> Result<()> {
        let key = record.compute_storage_key();
        self.write_json(Area::Actions, key, record)?;
        if is_identity(record) { Ok(()) } else { self.write_json(Area::Origins, record.output, &key) }
    }
}
