//! Standard error: a line for each stage, and on a terminal a bar for long work.

use analogon_runtime::{Event, Progress};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};
use std::{
    io::{self, IsTerminal, Write},
    sync::LazyLock,
    time::Duration,
};

/// Work that ends sooner shows no bar.
const BAR_DELAY: Duration = Duration::from_millis(400);

static PROGRESS_BAR: LazyLock<ProgressBar> = LazyLock::new(|| {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {percent:>3}%, {eta} left")
        .expect("the template is valid");
    ProgressBar::hidden().with_style(style).with_finish(ProgressFinish::AndClear)
});

pub fn hide_bar() {
    PROGRESS_BAR.finish_and_clear();
    PROGRESS_BAR.set_draw_target(ProgressDrawTarget::hidden());
}

/// Writes a line in one piece, since the jobs of `make -j` share the stream. A closed stream is no error.
fn write_line(line: &str) {
    PROGRESS_BAR.suspend(|| _ = io::stderr().write_all(format!("{line}\n").as_bytes()));
}

/// Ends any bar, and writes a line.
pub fn print_status_line(line: &str) {
    hide_bar();
    write_line(line);
}

pub fn create_reporter() -> Progress {
    let is_terminal = io::stderr().is_terminal();
    Progress::new(move |event| match event {
        Event::Cached { stage, output } => print_status_line(&format!("{stage}: cached {output}")),
        Event::Computed { stage, output, time } => {
            print_status_line(&format!("{stage}: computed {output} in {:.2} s", time.as_secs_f64()))
        }
        Event::Waiting { stage } => {
            print_status_line(&format!("{stage}: waiting for another process that is computing it"))
        }
        Event::Note(text) => write_line(&crate::spelling::respell_as_flags(text, None)),
        Event::Start { phase, total } if is_terminal => {
            hide_bar();
            PROGRESS_BAR.reset();
            PROGRESS_BAR.set_length(total);
            PROGRESS_BAR.set_message(phase.to_owned());
        }
        Event::Advance(unit_count) if is_terminal => {
            if PROGRESS_BAR.is_hidden() && PROGRESS_BAR.elapsed() > BAR_DELAY {
                PROGRESS_BAR.set_draw_target(ProgressDrawTarget::stderr());
            }
            PROGRESS_BAR.inc(unit_count);
        }
        Event::Start { .. } | Event::Advance(_) => {}
    })
}
