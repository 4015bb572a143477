use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

/// Used when the system does not report its memory.
const DEFAULT_MEMORY_BYTES: u64 = 8 << 30;

/// The bytes of memory that this process may use: the machine's, or its cgroup's limit if that is less.
pub fn query_available_memory() -> u64 {
    let Ok(mut system) = System::new() else { return DEFAULT_MEMORY_BYTES };
    system.refresh_memory();
    let limit = sysinfo::get_current_pid().ok().and_then(|pid| {
        system.refresh_processes_specifics(
            ProcessesToUpdate::Some(&[pid]),
            false,
            ProcessRefreshKind::nothing(),
        );
        system.process(pid)?.cgroup_limits()
    });
    limit.map_or(u64::MAX, |limit| limit.total_memory).min(system.total_memory())
}
