//! A job is a task that missed the cache, and one generated make rule.
//!
//! The rule's recipe calls [`run_job`] on the machine where make runs. That starts a second process, under
//! `RUNNER` if there is one, which calls [`execute_request`]. The two communicate through an argument and
//! standard output, so a cluster node never reads the jobs' directory.

use crate::{cores::CoreReservation, task::Task};
use analogon_pipeline::Registry;
use analogon_runtime::{Event, Progress};
use analogon_store::{Digest, Store};
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use std::{
    collections::BTreeMap,
    env, fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

/// The index of a task within a Slurm job step.
const TASK_RANK_VARIABLE: &str = "SLURM_PROCID";
/// The thread limit that OpenMP and the common BLAS libraries of outside programs read.
const PROGRAM_THREADS_VARIABLE: &str = "OMP_NUM_THREADS";

const EPOCH_NOTE_PREFIX: &str = "epoch ";

/// A task's artifact, or the step that failed and its message.
pub type TaskOutcome = Result<Digest, String>;

/// What the executing process needs.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct TaskRequest {
    pub task: Task,
    /// Such as `pairs (WINDOW=2)`.
    pub description: String,
    /// Keeps the result from `gc` until the run is recorded.
    pub temporary_name: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum ThreadPolicy {
    /// The value of `THREADS`.
    Fixed(usize),
    /// The stage uses the cores that its process is given.
    Unrestricted,
    /// The cores are divided among the unfinished jobs of the same stage, at most `job_limit` of them.
    Shared { core_count: usize, job_limit: usize, peer_indices: Vec<usize> },
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Job {
    pub request: TaskRequest,
    /// Shell text that precedes the tool.
    pub runner: String,
    pub tool_path: PathBuf,
    /// The flags that select the stores.
    pub store_arguments: Vec<String>,
    pub thread_policy: ThreadPolicy,
}

/// The files of the jobs, on the machine where make runs.
pub struct JobDirectory(pub PathBuf);

fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(serde_json::from_slice(&bytes)?)
}

fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    fs::write(path, serde_json::to_vec(value)?).with_context(|| format!("cannot write {}", path.display()))
}

impl JobDirectory {
    fn get_job_path(&self, index: usize) -> PathBuf {
        self.0.join(format!("job-{index}.json"))
    }

    fn get_outcome_path(&self, index: usize) -> PathBuf {
        self.0.join(format!("outcome-{index}.json"))
    }

    pub fn write_job(&self, index: usize, job: &Job) -> Result<()> {
        write_json(&self.get_job_path(index), job)
    }

    pub fn read_outcome(&self, index: usize) -> Result<TaskOutcome> {
        read_json(&self.get_outcome_path(index))
    }
}

/// Forwards a task's events to `progress` with its description, and with parameter names rewritten as variables.
/// A trainer's per-epoch notes and the cache hits of implicit stages are dropped, so a step prints one line.
pub fn create_task_progress(progress: &Progress, task: &Task, description: &str) -> Progress {
    let (progress, task, description) = (progress.clone(), task.clone(), description.to_owned());
    Progress::new(move |event| match event {
        Event::Cached { stage, output } if stage == task.stage_name => {
            progress.send_event(Event::Cached { stage, output: &format!("{output} for {description}") });
        }
        Event::Cached { .. } => {}
        Event::Computed { stage, output, time } => {
            progress.send_event(Event::Computed {
                stage,
                output: &format!("{output} for {description}"),
                time,
            });
        }
        Event::Note(text) if text.starts_with(EPOCH_NOTE_PREFIX) => {}
        Event::Note(text) => progress.send_note(&task.respell_message(text)),
        other_event => progress.send_event(other_event),
    })
}

/// Runs a task whose dependencies are resolved.
pub fn execute_task(registry: &Registry, store: &Store, task: &Task) -> Result<Digest> {
    let invocation = task.create_invocation().context("the task has an unresolved input")?;
    Ok(registry.run_stage(store, task.find_stage(registry)?, &invocation)?)
}

/// Executes the JSON text of a [`TaskRequest`], and returns that of its [`TaskOutcome`]. `srun` starts one
/// process per task of an allocation; all but the first return `None` at once.
pub fn execute_request(registry: &Registry, store: &Store, request_json: &str) -> Result<Option<String>> {
    if env::var(TASK_RANK_VARIABLE).is_ok_and(|rank| rank != "0") {
        return Ok(None);
    }
    let TaskRequest { task, description, temporary_name } = serde_json::from_str(request_json)?;
    let store = store.with_progress(create_task_progress(store.progress(), &task, &description));
    let result = execute_task(registry, &store, &task)
        .and_then(|digest| store.save_name(&temporary_name, digest).map(|()| digest));
    let outcome: TaskOutcome = result.map_err(|error| task.respell_message(&format!("{error:#}")));
    Ok(Some(serde_json::to_string(&outcome)?))
}

fn spawn_request(job: &Job, directory: &JobDirectory) -> Result<TaskOutcome> {
    let mut command = Command::new("sh");
    command
        .arg("-c")
        .arg(format!("{} \"$@\"", job.runner))
        .arg("sh")
        .arg(&job.tool_path)
        .args(&job.store_arguments);
    let mut reservation = None;
    match &job.thread_policy {
        ThreadPolicy::Fixed(thread_count) => _ = command.arg(format!("--threads={thread_count}")),
        ThreadPolicy::Unrestricted => {}
        ThreadPolicy::Shared { core_count, job_limit, peer_indices } => {
            let compute_thread_count = || {
                let unfinished_peers =
                    peer_indices.iter().filter(|index| !directory.get_outcome_path(**index).exists());
                core_count / unfinished_peers.count().clamp(1, *job_limit)
            };
            let thread_count = reservation
                .insert(CoreReservation::acquire_cores(&directory.0, *core_count, compute_thread_count)?)
                .thread_count();
            command.arg(format!("--threads={thread_count}"));
            if env::var_os(PROGRAM_THREADS_VARIABLE).is_none() {
                command.env(PROGRAM_THREADS_VARIABLE, thread_count.to_string());
            }
        }
    }
    command.args(["make", "execute", &job.request.task.stage_name, &serde_json::to_string(&job.request)?]);
    let output = command
        .env_remove(TASK_RANK_VARIABLE)
        .stdin(Stdio::inherit())
        .stderr(Stdio::inherit())
        .output()
        .context("cannot run sh")?;
    // A runner may repeat the line, prefix it, or print lines of its own.
    let printed_text = String::from_utf8_lossy(&output.stdout);
    let outcome = printed_text.lines().find_map(|line| serde_json::from_str(&line[line.find('{')?..]).ok());
    Ok(outcome.unwrap_or_else(|| Err(format!("the process ended without a result ({})", output.status))))
}

/// Runs the job `index` and writes its outcome, also if it fails, so that make continues with the other
/// cells. Returns the error message if this job is the one that failed.
pub fn run_job(directory: &JobDirectory, index: usize) -> Result<Option<String>> {
    let mut job: Job = read_json(&directory.get_job_path(index))?;
    let mut outputs = BTreeMap::new();
    for dependency_index in job.request.task.dependencies() {
        match directory.read_outcome(dependency_index)? {
            Ok(digest) => _ = outputs.insert(dependency_index, digest),
            failure => return write_json(&directory.get_outcome_path(index), &failure).map(|()| None),
        }
    }
    job.request.task.substitute_outputs(|dependency_index| outputs.get(&dependency_index).copied());
    let outcome =
        spawn_request(&job, directory)?.map_err(|message| format!("{}: {message}", job.request.description));
    write_json(&directory.get_outcome_path(index), &outcome)?;
    Ok(outcome.err())
}
