use crate::{
    Action, BuildContext, Digest, GcOptions, Store, StoreError,
    layout::{Area, list_directory},
};
use analogon_runtime::{Cancelled, Event, Progress};
use std::{
    cell::Cell,
    fs::{self, File},
    os::unix::fs::MetadataExt,
    path::Path,
    sync::{Arc, Mutex, mpsc},
    thread,
    time::Duration,
};
use tempfile::tempdir;

fn open_store(path: &Path) -> Store {
    Store::open(path, None, Progress::default()).unwrap()
}

fn create_sequence_action(length: u32, input: Option<Digest>) -> Action {
    let mut action = Action::new("sequence", "test:1");
    action.params.insert("length".to_owned(), length.into());
    action.inputs.extend(input.map(|digest| ("parent".to_owned(), digest)));
    action
}

fn write_sequence(length: u32, context: &mut BuildContext<'_>) -> anyhow::Result<()> {
    context.writer.set_metadata("sequence", &length)?;
    context.writer.write_array("values", &Vec::from_iter(0..length))
}

/// Stores the array `0..length`, and counts the cache misses.
fn store_sequence(store: &Store, length: u32, input: Option<Digest>, miss_count: &Cell<u32>) -> Digest {
    let build = |context: &mut BuildContext<'_>| {
        miss_count.update(|count| count + 1);
        write_sequence(length, context)
    };
    store.get_or_build(create_sequence_action(length, input), build).unwrap()
}

fn replace_file(path: &Path, content: &[u8]) {
    let _ = fs::remove_file(path);
    fs::write(path, content).unwrap();
}

#[track_caller]
fn expect_store_error<T>(result: anyhow::Result<T>) -> StoreError {
    result.err().expect("expected an error").downcast().unwrap()
}

#[test]
fn the_hash_does_not_depend_on_how_an_array_is_streamed() {
    let directory = tempdir().unwrap();
    let store = open_store(directory.path());
    let length = 2_500_001;
    let digest = store_sequence(&store, length, None, &Cell::default());
    let values = Vec::from_iter(0..length);
    let streamed_digest = store.get_or_build(Action::new("streamed", ""), |context| {
        context.writer.set_metadata("sequence", &length)?;
        context.writer.begin_array::<u32>("values")?;
        values.chunks(7_777).try_for_each(|chunk| context.writer.extend_array(chunk))
    });
    assert_eq!(streamed_digest.unwrap(), digest);
    assert_eq!(store.open_artifact(digest).unwrap().read_array::<u32>("values").unwrap(), values);
}

#[test]
fn every_flipped_bit_and_every_truncation_is_detected() {
    let directory = tempdir().unwrap();
    let store = open_store(directory.path());
    let miss_count = Cell::default();
    let digest = store_sequence(&store, 20, None, &miss_count);
    let path = store.locate_artifact(digest).unwrap();
    let original = fs::read(&path).unwrap();
    for offset in 0..original.len() {
        let mut flipped = original.clone();
        flipped[offset] ^= 1 << (offset % 8);
        for content in [&flipped, &original[..offset]] {
            replace_file(&path, content);
            let error = expect_store_error(store.open_artifact(digest));
            assert!(matches!(error, StoreError::Damaged { .. }), "byte {offset}: {error}");
        }
    }
    assert_eq!(expect_store_error(store.open_artifact(digest)), StoreError::Missing { digest });
    assert_eq!(store_sequence(&store, 20, None, &miss_count), digest);
    assert_eq!(miss_count.get(), 2);
}

#[test]
fn a_read_checks_only_the_chunks_that_it_touches() {
    let directory = tempdir().unwrap();
    let store = open_store(directory.path());
    let digest = store_sequence(&store, 100_000, None, &Cell::default());
    let path = store.locate_artifact(digest).unwrap();
    let mut content = fs::read(&path).unwrap();
    content[200_000] ^= 1;
    replace_file(&path, &content);
    let artifact = store.open_artifact(digest).unwrap();
    assert!(matches!(expect_store_error(artifact.check_kind("table")), StoreError::WrongKind { .. }));
    let values = artifact.open_array::<u32>("values").unwrap();
    assert_eq!(values.read_range(5..7).unwrap(), [5, 6]);
    assert!(values.read_range(49_000..51_000).is_err());
    assert!(store.locate_artifact(digest).is_none());
}

#[test]
fn gc_keeps_names_ancestors_and_what_is_in_use() {
    let directory = tempdir().unwrap();
    let store = open_store(directory.path());
    let parent = store_sequence(&store, 1, None, &Cell::default());
    let child = store_sequence(&store, 2, Some(parent), &Cell::default());
    let unnamed = store_sequence(&store, 3, None, &Cell::default());
    store.save_name("child", child).unwrap();
    let options = GcOptions { older_than: Some(Duration::ZERO), ..GcOptions::default() };
    assert!(store.collect_garbage(&options).unwrap().freed.is_empty());
    let collector = open_store(directory.path());
    assert!(collector.collect_garbage(&options).unwrap().freed.is_empty());
    drop(store);

    let dry_run = GcOptions { is_dry_run: true, ..options.clone() };
    assert_eq!(collector.collect_garbage(&dry_run).unwrap().freed.len(), 1);
    assert!(collector.locate_artifact(unnamed).is_some());
    collector.collect_garbage(&options).unwrap();
    let is_stored = [parent, child, unnamed].map(|digest| collector.locate_artifact(digest).is_some());
    assert_eq!(is_stored, [true, true, false]);
    collector.remove_names(&["child".to_owned()]).unwrap();
    collector.collect_garbage(&options).unwrap();
    assert!(collector.list_artifacts().unwrap().is_empty());
}

#[test]
fn a_shared_store_serves_hits_until_its_copy_is_damaged() {
    let directory = tempdir().unwrap();
    let shared_path = directory.path().join("shared");
    let miss_count = Cell::default();
    let digest = store_sequence(&open_store(&shared_path), 9, None, &miss_count);
    let store =
        Store::open(&directory.path().join("local"), Some(&shared_path), Progress::default()).unwrap();
    assert_eq!(store_sequence(&store, 9, None, &miss_count), digest);
    assert_eq!(miss_count.get(), 1);
    let shared_artifact_path = store.locate_artifact(digest).unwrap();
    replace_file(&shared_artifact_path, b"corrupt");
    assert_eq!(store_sequence(&store, 9, None, &miss_count), digest);
    assert_eq!(miss_count.get(), 2);
    assert_eq!(fs::read(shared_artifact_path).unwrap(), b"corrupt");
}

#[test]
fn a_file_that_changes_while_it_is_read_stores_nothing() {
    let directory = tempdir().unwrap();
    let store = open_store(&directory.path().join("store"));
    let path = directory.path().join("input");
    fs::write(&path, "one").unwrap();
    let files = [("input".to_owned(), path.clone())];
    let result = store.get_or_build_from_files(Action::new("import", ""), &files, |context| {
        fs::write(&path, "two")?;
        write_sequence(1, context)
    });
    assert!(result.unwrap_err().to_string().contains("changed while it was being read"));
    assert!(store.list_artifacts().unwrap().is_empty());
}

#[test]
fn a_second_write_through_one_mapping_changes_the_file_hash() {
    // One directory is on tmpfs, which has no writeback.
    let parents = [std::env::temp_dir(), "/dev/shm".into()];
    thread::scope(|scope| {
        for parent in parents.iter().filter(|parent| parent.is_dir()) {
            scope.spawn(move || {
                let directory = tempfile::tempdir_in(parent).unwrap();
                let store = open_store(&directory.path().join("store"));
                let path = directory.path().join("matrix");
                let file = File::create_new(&path).unwrap();
                file.set_len(3 << 20).unwrap();
                // SAFETY: nothing else modifies or truncates the file.
                let mut mapping = unsafe { memmap2::MmapMut::map_mut(&file) }.unwrap();
                mapping[0] = 1;
                // Only the hash of a file that has not changed for two seconds is cached.
                thread::sleep(Duration::from_millis(2100));
                let first_hash = store.hash_file(&path).unwrap();
                mapping[0] = 2;
                assert_ne!(store.hash_file(&path).unwrap(), first_hash, "in {parent:?}");
            });
        }
    });
}

#[test]
fn a_newer_format_and_a_foreign_directory_are_refused() {
    let directory = tempdir().unwrap();
    let open = || Store::open(directory.path(), None, Progress::default());
    fs::write(directory.path().join("README.md"), "My project").unwrap();
    assert!(matches!(expect_store_error(open()), StoreError::NotAStore { .. }));
    fs::write(directory.path().join("format"), "2\n").unwrap();
    assert!(matches!(expect_store_error(open()), StoreError::NewerFormat { format: 2, .. }));
}

#[test]
fn a_lookup_only_handle_serves_hits_and_computes_nothing() {
    let directory = tempdir().unwrap();
    let store = open_store(directory.path());
    let miss_count = Cell::default();
    let digest = store_sequence(&store, 1, None, &miss_count);
    let lookup = store.lookup_only();
    assert_eq!(store_sequence(&lookup, 1, None, &miss_count), digest);
    let result = lookup.get_or_build(create_sequence_action(2, None), |_| panic!("the build ran"));
    assert_eq!(expect_store_error(result), StoreError::NotCached { stage: "sequence".to_owned() });
    assert!(lookup.save_name("name", digest).is_err());
    assert_eq!(store.list_artifacts().unwrap(), [digest]);
}

#[test]
fn a_volatile_action_runs_every_time_and_each_output_keeps_its_origin() {
    let directory = tempdir().unwrap();
    let store = open_store(directory.path());
    let action = Action { is_volatile: true, ..Action::new("program", "") };
    let digests = [1, 2]
        .map(|length| store.get_or_build(action.clone(), |context| write_sequence(length, context)).unwrap());
    assert_ne!(digests[0], digests[1]);
    for digest in digests {
        assert_eq!(store.find_origin(digest).unwrap().action, action);
    }
}

#[test]
fn saving_names_rewrites_only_those_that_change() {
    let directory = tempdir().unwrap();
    let store = open_store(directory.path());
    let [first, second] = [1, 2].map(|length| store_sequence(&store, length, None, &Cell::default()));
    let get_inode = |name| {
        fs::metadata(store.local.entry_path(Area::Names, crate::names::hash_name(name))).unwrap().ino()
    };
    store.save_names([("kept", first), ("moved", first)]).unwrap();
    let inode = get_inode("kept");
    store.save_names([("kept", first), ("moved", second)]).unwrap();
    assert_eq!(get_inode("kept"), inode);
    assert_eq!(store.find_name("moved").unwrap().previous.unwrap().artifact, first);
    assert!(store.save_names([("kept", second), ("/invalid", second)]).is_err());
    assert_eq!(store.find_name("kept").unwrap().current.artifact, first);
}

#[test]
fn cancellation_stops_the_writer_and_leaves_no_temporary_file() {
    let directory = tempdir().unwrap();
    let store = open_store(directory.path());
    let result = store.with_progress(Progress::default()).get_or_build(Action::new("large", ""), |context| {
        context.progress.cancellation_token().cancel();
        assert!(write_sequence(1 << 20, context).unwrap_err().is::<Cancelled>());
        Ok(())
    });
    assert!(result.unwrap_err().is::<Cancelled>());
    let session_files = list_directory(&store.run_directory().unwrap()).unwrap();
    assert!(session_files.iter().all(|path| path.extension().is_none()), "{session_files:?}");
    // The other handle has its own token.
    store_sequence(&store, 1, None, &Cell::default());
}

#[test]
fn waiting_for_a_key_can_be_cancelled() {
    let directory = tempdir().unwrap();
    let store = open_store(directory.path());
    let (sender, receiver) = mpsc::channel();
    let progress = Progress::new(move |event| sender.send(matches!(event, Event::Waiting { .. })).unwrap());
    let waiter = store.with_progress(progress.clone());
    let action = create_sequence_action(1, None);
    let build_while_another_waits = |context: &mut BuildContext<'_>| {
        let action = action.clone();
        let waiting_thread =
            thread::spawn(move || waiter.get_or_build(action, |_| panic!("the key is locked")));
        assert!(receiver.recv().unwrap());
        progress.cancellation_token().cancel();
        assert!(waiting_thread.join().unwrap().unwrap_err().is::<Cancelled>());
        write_sequence(1, context)
    };
    store.get_or_build(action.clone(), build_while_another_waits).unwrap();
}

#[test]
fn a_failed_checkpoint_warns_once_and_keeps_the_previous_one() {
    let directory = tempdir().unwrap();
    let notes = Arc::new(Mutex::new(Vec::new()));
    let listener_notes = notes.clone();
    let store = open_store(directory.path()).with_progress(Progress::new(move |event| {
        if let Event::Note(text) = event {
            listener_notes.lock().unwrap().push(text.to_owned());
        }
    }));
    let result = store.get_or_build(Action::new("train", ""), |context| {
        context.save_checkpoint(|writer| writer.set_metadata("checkpoint", &1))?;
        for _ in 0..2 {
            context.save_checkpoint(|_| anyhow::bail!("disk full"))?;
        }
        assert_eq!(context.load_checkpoint().unwrap().read_metadata::<u32>("checkpoint")?, 1);
        write_sequence(1, context)
    });
    assert!(store.find_origin(result.unwrap()).unwrap().notes.is_empty());
    assert_eq!(
        *notes.lock().unwrap(),
        ["warning: cannot save a checkpoint (disk full); continuing without it"]
    );
}
