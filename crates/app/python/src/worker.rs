//! Runs work on a thread pool while the calling thread, without the GIL, waits for it, reports its progress
//! and lets Python handle signals.
//!
//! Each call has its own pool. So no thread outlives a call, which makes `fork` safe, and a call that waits
//! for a key's lock never runs on a thread of the call that holds it.

use crate::errors::{convert_error, respell_as_keywords};
use analogon_runtime::{Event, Progress, configure_thread_pool};
use anyhow::Result;
use pyo3::prelude::*;
use std::{
    panic::{self, AssertUnwindSafe},
    sync::{
        Arc, Mutex,
        atomic::{AtomicU64, Ordering::Relaxed},
        mpsc::{Receiver, RecvTimeoutError, sync_channel},
    },
    time::Duration,
};

/// The interval between signal checks and progress updates.
const POLL_INTERVAL: Duration = Duration::from_millis(100);
/// How long an interrupted call waits for its work to stop. Work that takes longer stops in the background.
const CANCELLATION_TIMEOUT: Duration = Duration::from_millis(500);
/// The main thread's usual size, which stages have under the command.
const STACK_BYTES: usize = 8 << 20;

/// The events that the calling thread has not yet shown.
#[derive(Default)]
struct PendingEvents {
    messages: Mutex<Vec<String>>,
    /// The current phase and its total units of work.
    phase: Mutex<Option<(String, u64)>>,
    completed_units: AtomicU64,
}

impl PendingEvents {
    fn record_event(&self, event: Event<'_>) {
        let set_phase = |phase| *self.phase.lock().expect("no holder panics") = phase;
        let message = match event {
            Event::Advance(unit_count) => {
                self.completed_units.fetch_add(unit_count, Relaxed);
                return;
            }
            Event::Start { phase, total } => {
                self.completed_units.store(0, Relaxed);
                return set_phase(Some((phase.to_owned(), total)));
            }
            Event::Cached { .. } => return,
            Event::Computed { stage, output, time } => {
                set_phase(None);
                format!("{stage}: computed {output} in {:.2} s", time.as_secs_f64())
            }
            Event::Waiting { stage } => format!("{stage}: waiting for another process that is computing it"),
            Event::Note(text) => respell_as_keywords(text),
        };
        self.messages.lock().expect("no holder panics").push(message);
    }

    fn show_messages(&self, printer: &Bound<'_, PyAny>) -> PyResult<()> {
        let messages = std::mem::take(&mut *self.messages.lock().expect("no holder panics"));
        messages
            .into_iter()
            .try_for_each(|message| printer.call_method1("show_message", (message,)).map(drop))
    }

    fn show_progress(&self, printer: &Bound<'_, PyAny>) -> PyResult<()> {
        self.show_messages(printer)?;
        let Some((phase, total)) = self.phase.lock().expect("no holder panics").clone() else {
            return Ok(());
        };
        let fraction = (self.completed_units.load(Relaxed) as f64 / total.max(1) as f64).min(1.0);
        printer.call_method1("show_progress", (phase, fraction)).map(drop)
    }
}

fn receive_without_gil<T: Send>(py: Python<'_>, receiver: &mut Receiver<T>, timeout: Duration) -> Option<T> {
    match py.detach(move || receiver.recv_timeout(timeout)) {
        Ok(result) => Some(result),
        Err(RecvTimeoutError::Timeout) => None,
        Err(RecvTimeoutError::Disconnected) => unreachable!("the worker always sends its result"),
    }
}

/// Runs `work`, which gets a handle that is cancelled if a signal handler raises an exception. `printer` is a
/// `ProgressPrinter`.
pub fn run_interruptibly<T: Send + 'static>(
    py: Python<'_>,
    max_thread_count: Option<usize>,
    printer: Option<&Bound<'_, PyAny>>,
    work: impl FnOnce(Progress) -> Result<T> + Send + 'static,
) -> PyResult<T> {
    let events = Arc::new(PendingEvents::default());
    let listener_events = events.clone();
    let progress = Progress::new(move |event| listener_events.record_event(event));
    let cancellation = progress.cancellation_token().clone();
    let pool =
        configure_thread_pool(max_thread_count).stack_size(STACK_BYTES).build().map_err(convert_error)?;
    let (sender, mut receiver) = sync_channel(1);
    pool.spawn(move || _ = sender.send(panic::catch_unwind(AssertUnwindSafe(|| work(progress)))));

    let outcome = loop {
        if let Some(result) = receive_without_gil(py, &mut receiver, POLL_INTERVAL) {
            break result.unwrap_or_else(|payload| panic::resume_unwind(payload)).map_err(convert_error);
        }
        let poll_result =
            py.check_signals().and_then(|()| printer.map_or(Ok(()), |printer| events.show_progress(printer)));
        if let Err(exception) = poll_result {
            cancellation.cancel();
            receive_without_gil(py, &mut receiver, CANCELLATION_TIMEOUT);
            break Err(exception);
        }
    };
    if let Some(printer) = printer {
        events.show_messages(printer)?;
        printer.call_method0("clear_progress")?;
    }
    outcome
}
