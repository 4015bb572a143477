//! The options of a report.

use analogon_experiment::RunRecord;

/// What a report shows besides its results.
#[derive(Debug, Default)]
pub struct ReportOptions {
    /// By default, the title names the papers that the results replicate.
    pub title: Option<String>,
    /// Caveats for the top of the page.
    pub notices: Vec<String>,
    /// The shell command that regenerates the report.
    pub reproduction_command: Option<String>,
}

impl ReportOptions {
    /// The question, notes and command that `run` records.
    pub fn from_run(run: &RunRecord) -> Self {
        Self {
            title: run.question.clone(),
            notices: run.notes.clone(),
            reproduction_command: run.command.clone(),
        }
    }
}
