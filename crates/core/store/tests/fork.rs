//! In a binary of its own, so that no other test's thread holds a lock at the fork.

use analogon_runtime::Progress;
use analogon_store::{Action, Store};

#[test]
fn a_forked_child_has_its_own_session() {
    let directory = tempfile::tempdir().unwrap();
    let store = Store::open(directory.path(), None, Progress::default()).unwrap();
    let parent_directory = store.run_directory().unwrap();
    let action = Action::new("empty", "");
    // SAFETY: the harness's other thread only waits, and the child leaves through `_exit`.
    let child_id = unsafe { libc::fork() };
    if child_id == 0 {
        let has_own_session = store.run_directory().is_ok_and(|path| path != parent_directory);
        let result = store.get_or_build(action, |context| context.writer.set_metadata("empty", &()));
        drop(store);
        // SAFETY: it ends the child without running the parent's destructors.
        unsafe { libc::_exit(if has_own_session && result.is_ok() { 0 } else { 1 }) };
    }
    let mut status = -1;
    // SAFETY: `status` is a valid integer to write to.
    unsafe { libc::waitpid(child_id, &mut status, 0) };
    assert_eq!(status, 0);
    assert!(parent_directory.exists());
    store.get_or_build(action, |_| panic!("the child stored this")).unwrap();
}
