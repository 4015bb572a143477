use analogon_runtime::{CancellationToken, Event, Progress};
use std::sync::{Arc, OnceLock};

/// A progress handle that cancels its computation at the first event for which `is_trigger` holds, and
/// panics if any work is reported after that.
pub fn cancel_on_event(is_trigger: impl Fn(Event<'_>) -> bool + Send + Sync + 'static) -> Progress {
    let shared_token = Arc::new(OnceLock::<CancellationToken>::new());
    let listener_token = Arc::clone(&shared_token);
    let progress = Progress::new(move |event| {
        let token = listener_token.get().unwrap();
        assert!(
            !(token.is_cancelled() && matches!(event, Event::Advance(_))),
            "work continued after cancellation"
        );
        if is_trigger(event) {
            token.cancel();
        }
    });
    shared_token.set(progress.cancellation_token().clone()).unwrap();
    progress
}
