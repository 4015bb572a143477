//! Looking a plan's tasks up in the store, and running the misses through generated make rules.

use crate::{
    cores::parse_job_limit,
    job::{Job, JobDirectory, TaskOutcome, TaskRequest, ThreadPolicy, create_task_progress, execute_task},
    plan::{Plan, PlannedTask},
    run_name::quote_word,
    run_record::UNFINISHED_PREFIX,
    task::Task,
};
use analogon_pipeline::Registry;
use analogon_runtime::{Event, Progress};
use analogon_store::{Digest, Store};
use anyhow::{Context, Result, ensure};
use std::{
    collections::{BTreeMap, HashSet},
    env, fs,
    path::Path,
    process::Command,
    sync::Mutex,
};

const MAX_THREAD_COUNT: usize = 4096;
/// The generated rules read the jobs' directory from this variable, so that its path needs no quoting for make.
const JOB_DIRECTORY_VARIABLE: &str = "ANALOGON_JOBS";

/// The outcome of each task, by index.
pub type TaskOutcomes = BTreeMap<usize, TaskOutcome>;

pub struct Schedule<'a> {
    plan: &'a Plan,
    registry: &'a Registry,
    store: &'a Store,
    planned_tasks: BTreeMap<usize, PlannedTask<'a>>,
    cached_outputs: BTreeMap<usize, Digest>,
}

/// Forwards each distinct note once, since many cells read the same files.
fn deduplicate_notes(progress: &Progress) -> Progress {
    let progress = progress.clone();
    let sent_notes = Mutex::new(HashSet::new());
    Progress::new(move |event| match event {
        Event::Note(text) if !sent_notes.lock().expect("no holder panics").insert(text.to_owned()) => {}
        other_event => progress.send_event(other_event),
    })
}

impl<'a> Schedule<'a> {
    /// Finds the cached tasks of `plan`. It computes and prints nothing.
    pub fn look_up_tasks(plan: &'a Plan, registry: &'a Registry, store: &'a Store) -> Self {
        let mut schedule = Self {
            plan,
            registry,
            store,
            planned_tasks: plan.collect_tasks(),
            cached_outputs: BTreeMap::new(),
        };
        let lookup_store = store.with_progress(Progress::default()).lookup_only();
        for &index in schedule.planned_tasks.keys() {
            let task = schedule.substitute_cached_inputs(index);
            // A lookup would consume a pipe. Any other error is left for the job to report.
            if task.input_files().all(|path| path.is_file() || path.is_dir())
                && let Ok(digest) = execute_task(registry, &lookup_store, &task)
            {
                schedule.cached_outputs.insert(index, digest);
            }
        }
        schedule
    }

    fn substitute_cached_inputs(&self, index: usize) -> Task {
        let mut task = self.plan.graph.get_task(index).clone();
        task.substitute_outputs(|dependency_index| self.cached_outputs.get(&dependency_index).copied());
        task
    }

    fn list_missed_indices(&self) -> Vec<usize> {
        self.planned_tasks.keys().copied().filter(|index| !self.cached_outputs.contains_key(index)).collect()
    }

    /// One line per task, and the totals.
    pub fn format_dry_run(&self) -> String {
        let mut text = String::new();
        for (index, planned_task) in &self.planned_tasks {
            let status = match self.cached_outputs.get(index) {
                Some(digest) => format!("cached {}", digest.abbreviate()),
                None => "would run".to_owned(),
            };
            let stage_name = &self.plan.graph.get_task(*index).stage_name;
            text += &format!("{stage_name}: {status} for {}\n", planned_task.format_description());
        }
        text + &format!(
            "{} cached, at most {} to run\n",
            self.cached_outputs.len(),
            self.list_missed_indices().len()
        )
    }

    /// Reports the cache hits, and runs the other tasks in a second make.
    pub fn execute_tasks(&self, make_program: &Path) -> Result<TaskOutcomes> {
        let progress = deduplicate_notes(self.store.progress());
        let mut outcomes = TaskOutcomes::new();
        // Unlike the lookup, this repeats each hit's notes, and records it as the origin of its artifact.
        for &index in self.cached_outputs.keys() {
            let task = self.substitute_cached_inputs(index);
            let description = self.planned_tasks[&index].format_description();
            let task_store = self.store.with_progress(create_task_progress(&progress, &task, &description));
            let digest =
                execute_task(self.registry, &task_store, &task).with_context(|| description.clone())?;
            ensure!(
                digest == self.cached_outputs[&index],
                "{description}: an input file changed during the run; run make again"
            );
            outcomes.insert(index, Ok(digest));
        }
        let missed_indices = self.list_missed_indices();
        if !missed_indices.is_empty() {
            let directory = JobDirectory(self.store.create_temporary_path()?);
            self.run_rules(&missed_indices, &directory, make_program)?;
            for index in missed_indices {
                outcomes.insert(index, directory.read_outcome(index)?);
            }
        }
        Ok(outcomes)
    }

    fn run_rules(
        &self,
        missed_indices: &[usize],
        directory: &JobDirectory,
        make_program: &Path,
    ) -> Result<()> {
        fs::create_dir(&directory.0).with_context(|| format!("cannot create {}", directory.0.display()))?;
        let format_targets = |indices: &mut dyn Iterator<Item = usize>| {
            indices.map(|index| format!(" job-{index}")).collect::<String>()
        };
        let all_targets = format_targets(&mut missed_indices.iter().copied());
        let mut rules = format!(".PHONY: all{all_targets}\nall:{all_targets}\n");
        for &index in missed_indices {
            let job = self.create_job(index, missed_indices)?;
            let tool = quote_word(&job.tool_path.to_string_lossy()).replace('$', "$$");
            let prerequisites = format_targets(&mut job.request.task.dependencies());
            rules += &format!(
                "job-{index}:{prerequisites}\n\t@exec {tool} make job \"$${JOB_DIRECTORY_VARIABLE}\" {index}\n"
            );
            directory.write_job(index, &job)?;
        }
        let rules_path = directory.0.join("rules.mk");
        fs::write(&rules_path, rules).with_context(|| format!("cannot write {}", rules_path.display()))?;
        let mut command = Command::new(make_program);
        command.arg("--file").arg(rules_path).arg("all").env(JOB_DIRECTORY_VARIABLE, &directory.0);
        let status = command.status().with_context(|| format!("cannot run {}", make_program.display()))?;
        ensure!(status.success(), "the jobs did not finish ({status}); the completed steps are cached");
        Ok(())
    }

    fn create_job(&self, index: usize, missed_indices: &[usize]) -> Result<Job> {
        let planned_task @ PlannedTask { run, cell, step_name, .. } = &self.planned_tasks[&index];
        let task = self.substitute_cached_inputs(index);
        let runner = cell.definitions.get_text("RUNNER").to_owned();
        let job_limit = parse_job_limit(&env::var("MAKEFLAGS").unwrap_or_default());
        let thread_policy = match cell.definitions.parse_count("THREADS", MAX_THREAD_COUNT)? {
            Some(thread_count) => ThreadPolicy::Fixed(thread_count),
            None if job_limit == 1 || !runner.is_empty() => ThreadPolicy::Unrestricted,
            None => {
                let core_count = rayon::current_num_threads();
                let is_peer = |other_index: &usize| {
                    self.plan.graph.get_task(*other_index).stage_name == task.stage_name
                };
                // Jobs start in order, so the last peers show when fewer than `core_count` remain.
                let peer_indices =
                    missed_indices.iter().copied().rev().filter(is_peer).take(2 * core_count).collect();
                ThreadPolicy::Shared { core_count, job_limit, peer_indices }
            }
        };
        let mut store_arguments =
            vec![format!("--store={}", run.definitions.require_path("STORE")?.display())];
        store_arguments.extend(
            run.definitions
                .find_path("SHARED_STORE")
                .map(|path| format!("--shared-store={}", path.display())),
        );
        let request = TaskRequest {
            task,
            description: planned_task.format_description(),
            temporary_name: format!(
                "{UNFINISHED_PREFIX}{}/{}",
                run.record.name,
                cell.record.format_step_label(step_name)
            ),
        };
        Ok(Job {
            request,
            runner,
            tool_path: cell.definitions.require_path("ANALOGON")?,
            store_arguments,
            thread_policy,
        })
    }
}
