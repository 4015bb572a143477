//! The link between a running computation and its caller: events go out, and cancellation comes in.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

/// A notification for the user interface. Libraries never print. `output` is an abbreviated hash.
#[derive(Debug, Clone, Copy)]
pub enum Event<'a> {
    Cached {
        stage: &'a str,
        output: &'a str,
    },
    /// Another process is computing the same key.
    Waiting {
        stage: &'a str,
    },
    Computed {
        stage: &'a str,
        output: &'a str,
        time: Duration,
    },
    /// A phase of `total` units of work begins.
    Start {
        phase: &'a str,
        total: u64,
    },
    Advance(u64),
    Note(&'a str),
}

/// The error of a computation whose [`CancellationToken`] was triggered.
#[derive(Debug, thiserror::Error)]
#[error("the computation was cancelled")]
pub struct Cancelled;

/// A shared flag with which any thread can ask a computation to stop.
#[derive(Debug, Clone, Default)]
pub struct CancellationToken(Arc<AtomicBool>);

impl CancellationToken {
    pub fn cancel(&self) {
        self.0.store(true, Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        self.0.load(Relaxed)
    }
}

type Listener = dyn Fn(Event<'_>) + Send + Sync;

/// An event listener and a cancellation token. The default discards events and is never cancelled.
#[derive(Clone, Default)]
pub struct Progress {
    listener: Option<Arc<Listener>>,
    cancellation: CancellationToken,
}

impl Progress {
    pub fn new(listener: impl Fn(Event<'_>) + Send + Sync + 'static) -> Self {
        Self { listener: Some(Arc::new(listener)), ..Self::default() }
    }

    /// A handle that shares this one's cancellation and discards events, for work nested in a phase.
    pub fn without_listener(&self) -> Self {
        Self { listener: None, cancellation: self.cancellation.clone() }
    }

    pub fn cancellation_token(&self) -> &CancellationToken {
        &self.cancellation
    }

    /// For loops that cannot return an error. The store discards the output of a cancelled computation.
    pub fn is_cancelled(&self) -> bool {
        self.cancellation.is_cancelled()
    }

    /// Long computations call this several times per second.
    pub fn check_cancelled(&self) -> Result<(), Cancelled> {
        if self.is_cancelled() { Err(Cancelled) } else { Ok(()) }
    }

    pub fn send_event(&self, event: Event<'_>) {
        if let Some(listener) = &self.listener {
            listener(event);
        }
    }

    pub fn start_phase(&self, phase: &str, total: usize) {
        self.send_event(Event::Start { phase, total: total as u64 });
    }

    pub fn advance_by(&self, unit_count: usize) {
        self.send_event(Event::Advance(unit_count as u64));
    }

    pub fn send_note(&self, text: &str) {
        self.send_event(Event::Note(text));
    }
}
