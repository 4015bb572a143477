//! The shell command of a task that runs an outside program.

use crate::task::Task;
use analogon_external::{External, OutputKind, PlaceholderTarget, find_placeholders};
use analogon_stage::Stage;

pub const COMMAND_PARAM: &str = "command";

/// `None` unless `task` is a program.
pub fn find_command(task: &Task) -> Option<&str> {
    task.params.get(COMMAND_PARAM).filter(|_| task.stage_name == External::NAME)?.as_str()
}

pub fn writes_output(command: &str, kind: OutputKind) -> bool {
    find_placeholders(command)
        .into_iter()
        .flatten()
        .any(|placeholder| placeholder.target == PlaceholderTarget::Output(kind))
}
