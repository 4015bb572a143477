//! Running a script in a child process that can be cancelled.

use analogon_runtime::Progress;
use anyhow::{Context, Result};
use std::{
    io,
    process::{Command, ExitStatus, Stdio},
    thread,
    time::Duration,
};
use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System};

const POLL_INTERVAL: Duration = Duration::from_millis(5);

/// The child stays in our process group, so that Ctrl-C reaches it. Its descendants are found by parent.
fn kill_descendants(root_id: u32) {
    let Ok(mut system) = System::new() else { return };
    system.refresh_processes_specifics(ProcessesToUpdate::All, false, ProcessRefreshKind::nothing());
    let mut pending_ids = vec![Pid::from_u32(root_id)];
    while let Some(id) = pending_ids.pop() {
        let children = system.processes().values().filter(|process| process.parent() == Some(id));
        pending_ids.extend(children.map(|process| process.pid()));
        if let Some(process) = system.process(id) {
            let _ = process.kill();
        }
    }
}

/// The script's standard output goes to standard error, since ours carries the result's hash.
pub fn run_script(script: &str, progress: &Progress) -> Result<ExitStatus> {
    let mut command = Command::new("bash");
    command.args(["-c", script]).stdin(Stdio::null()).stdout(io::stderr());
    let mut child = command.spawn().context("cannot start bash, which runs outside programs")?;
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok(status);
        }
        if progress.is_cancelled() {
            kill_descendants(child.id());
            child.kill()?;
            return Ok(child.wait()?);
        }
        thread::sleep(POLL_INTERVAL);
    }
}
