use crate::{Action, Artifact, Store, StoreError, Writer, layout::Area};
use analogon_runtime::Progress;
use anyhow::{Result, ensure};
use std::{
    fs::{self, File},
    path::PathBuf,
    sync::Once,
};

/// The resources of a stage while it computes one key.
pub struct BuildContext<'a> {
    pub writer: Writer,
    pub store: &'a Store,
    pub progress: &'a Progress,
    /// The action under which the output will be recorded.
    pub(crate) action: Action,
    pub(crate) notes: Vec<String>,
    pub(crate) checkpoint_path: PathBuf,
    checkpoint_warning: Once,
}

impl<'a> BuildContext<'a> {
    pub(crate) fn new(store: &'a Store, action: Action) -> Result<Self> {
        let checkpoint_path = store.local.entry_path(Area::Checkpoints, action.compute_key());
        let progress = store.progress();
        Ok(Self {
            writer: Writer::create(
                store.create_temporary_path()?,
                progress.clone(),
                Some(checkpoint_path.clone()),
            )?,
            store,
            progress,
            action,
            notes: Vec::new(),
            checkpoint_path,
            checkpoint_warning: Once::new(),
        })
    }

    pub fn action(&self) -> &Action {
        &self.action
    }

    /// Sends a message now, and again on every cache hit.
    pub fn add_note(&mut self, text: String) {
        self.progress.send_note(&text);
        self.notes.push(text);
    }

    /// Takes a file that the computation turned out to write out of the key, and allows it to change.
    pub fn remove_input_file(&mut self, label: &str) {
        self.action.files.retain(|(other_label, _)| other_label != label);
    }

    /// Stores the output, but never serves it as a cache hit.
    pub fn mark_volatile(&mut self) {
        self.action.is_volatile = true;
    }

    /// Refuses work that will not fit on the store's disk. This key's checkpoint counts as free space, since
    /// it is deleted if the output does not fit beside it.
    pub fn require_disk_space(&self, required_bytes: u64) -> Result<()> {
        let checkpoint_bytes = fs::metadata(&self.checkpoint_path).map_or(0, |metadata| metadata.len());
        let path = self.store.path().to_owned();
        let available_bytes = fs4::available_space(&path)? + checkpoint_bytes;
        ensure!(
            required_bytes <= available_bytes,
            StoreError::InsufficientDiskSpace { path, required_bytes, available_bytes }
        );
        Ok(())
    }

    /// The state that an unfinished run of this key saved, unless it is damaged.
    pub fn load_checkpoint(&self) -> Option<Artifact> {
        let file = File::open(&self.checkpoint_path).ok()?;
        let checkpoint = Artifact::open(&file, None, Box::new(|| ())).ok()?;
        checkpoint.verify().ok()?;
        Some(checkpoint)
    }

    /// Replaces this key's checkpoint. A failure keeps the previous one and sends a warning, once; the only
    /// error is cancellation.
    pub fn save_checkpoint(&self, write_state: impl FnOnce(&mut Writer) -> Result<()>) -> Result<()> {
        if let Err(error) = self.write_checkpoint(write_state) {
            self.progress.check_cancelled()?;
            let warning =
                format!("warning: cannot save a checkpoint ({}); continuing without it", error.root_cause());
            self.checkpoint_warning.call_once(|| self.progress.send_note(&warning));
        }
        Ok(())
    }

    fn write_checkpoint(&self, write_state: impl FnOnce(&mut Writer) -> Result<()>) -> Result<()> {
        let mut writer = Writer::create(self.store.create_temporary_path()?, self.progress.clone(), None)?;
        write_state(&mut writer)?;
        writer.finish()?.path.persist(&self.checkpoint_path).map_err(|error| error.error.into())
    }

    /// Deletes the checkpoint of a run that can never finish.
    pub fn discard_checkpoint(&self) {
        let _ = fs::remove_file(&self.checkpoint_path);
    }
}
