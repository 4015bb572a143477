#!/bin/sh
# Runs a command with access to a one-node Slurm cluster: sh tests/slurm.sh make -j RUNNER=srun
#
# Needs root, and Debian's slurm-wlm, munge and iproute2. The cluster has its own network, with only
# loopback, and its own process tree, which ends with the command.
set -eu

if [ "$$" != 1 ]; then
	exec unshare --net --uts --pid --fork --kill-child --mount-proc sh "$0" "$@"
fi
hostname localhost
ip link set lo up
# The resolver gives no IPv4 address to a host that has none but 127.0.0.1.
ip address add 127.0.0.2/8 dev lo

# munge refuses a socket directory that other users cannot traverse.
cluster_directory=$(mktemp -d /tmp/slurm.XXXXXX)
trap 'rm -rf "$cluster_directory"' EXIT
chmod 755 "$cluster_directory"
export SLURM_CONF="$cluster_directory/slurm.conf"
cat > "$SLURM_CONF" <<CONF
ClusterName=analogon
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$cluster_directory/munge.socket
StateSaveLocation=$cluster_directory/state
SlurmdSpoolDir=$cluster_directory/spool
SlurmctldPidFile=$cluster_directory/slurmctld.pid
SlurmdPidFile=$cluster_directory/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,sched_min_interval=0
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=16
PartitionName=all Nodes=localhost Default=YES State=UP
CONF
echo CgroupPlugin=cgroup/v1 > "$cluster_directory/cgroup.conf"

mungekey --create --keyfile "$cluster_directory/munge.key"
munged --force --key-file "$cluster_directory/munge.key" --socket "$cluster_directory/munge.socket" --pid-file "$cluster_directory/munged.pid" \
	--log-file "$cluster_directory/munged.log" --seed-file "$cluster_directory/munged.seed"
slurmctld -D > "$cluster_directory/daemons.log" 2>&1 &
slurmd -D -N localhost >> "$cluster_directory/daemons.log" 2>&1 &
if ! timeout 60 sh -c 'until sinfo --noheader --format %T 2> /dev/null | grep -qx idle; do sleep 0.2; done'; then
	cat "$cluster_directory/daemons.log" >&2
	exit 1
fi
"$@"
