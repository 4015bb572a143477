//! Cleaning up when a signal ends the process.

use crate::progress;
use signal_hook::{
    consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ},
    iterator::Signals,
};
use std::{ffi::c_int, fs, io, mem, path::PathBuf, process, ptr, thread};

/// The exit code of an interrupted command in a shell.
const INTERRUPTED_EXIT_CODE: i32 = 130;

fn is_ignored(signal: c_int) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and with a null new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        libc::sigaction(signal, ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}

/// On SIGHUP, SIGINT or SIGTERM, removes `session_directory` and exits. SIGXFSZ is caught, so that a write
/// past the file size limit fails like any other. A signal that is ignored, as under `nohup`, stays ignored.
pub fn install_signal_handlers(session_directory: Option<PathBuf>) -> io::Result<()> {
    let mut signals =
        Signals::new([SIGHUP, SIGINT, SIGTERM, SIGXFSZ].into_iter().filter(|signal| !is_ignored(*signal)))?;
    thread::Builder::new().spawn(move || {
        if signals.forever().any(|signal| signal != SIGXFSZ) {
            progress::hide_bar();
            if let Some(directory) = session_directory {
                let _ = fs::remove_dir_all(directory);
            }
            process::exit(INTERRUPTED_EXIT_CODE);
        }
    })?;
    Ok(())
}
