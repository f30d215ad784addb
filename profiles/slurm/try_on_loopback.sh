#!/usr/bin/env bash
# Starts a one-node Slurm on 127.0.0.1, runs the workflow through it, and compares the tables with a local run.
# Needs root, Debian's slurm-wlm and munge, and snakemake on the PATH. Arguments go to snakemake.
set -euo pipefail
project_root=$(cd "$(dirname "$0")/../.." && pwd)
temp_directory=$(mktemp -d)
chmod 755 "$temp_directory"
trap 'kill $(jobs -p) 2>/dev/null || true' EXIT
echo "Working in $temp_directory, which is kept if anything fails."

export SLURM_CONF=$temp_directory/slurm.conf
cat > "$SLURM_CONF" <<CONF
ClusterName=loopback
SlurmctldHost=$(hostname -s)(127.0.0.1)
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser=root
AuthInfo=socket=$temp_directory/munge.socket
StateSaveLocation=$temp_directory/state
SlurmdSpoolDir=$temp_directory/spool
SlurmctldPidFile=$temp_directory/slurmctld.pid
SlurmdPidFile=$temp_directory/slurmd.pid
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
MinJobAge=3600
MpiDefault=none
NodeName=$(hostname -s) NodeAddr=127.0.0.1 CPUs=$(nproc) RealMemory=8000
PartitionName=all Nodes=ALL Default=YES MaxTime=INFINITE State=UP
CONF
mkdir "$temp_directory/state" "$temp_directory/spool" "$temp_directory/bin"
# The plugin clears SLURM_* variables inside a job, and srun must still find this cluster and no other.
printf '#!/bin/sh\nSLURM_CONF=%s exec %s "$@"\n' "$SLURM_CONF" "$(command -v srun)" > "$temp_directory/bin/srun"
chmod +x "$temp_directory/bin/srun"
export PATH=$temp_directory/bin:$PATH
mungekey --create --keyfile "$temp_directory/munge.key"
munged --foreground --force --key-file "$temp_directory/munge.key" --socket "$temp_directory/munge.socket" \
  --pid-file "$temp_directory/munge.pid" --seed-file "$temp_directory/munge.seed" 2> "$temp_directory/munge.log" &
sleep 1
slurmctld -D 2> "$temp_directory/slurmctld.log" &
slurmd -D 2> "$temp_directory/slurmd.log" &
if ! timeout 30 bash -c 'until sinfo --noheader --states idle | grep -q idle; do sleep 1; done'; then
  tail "$temp_directory"/*.log
  exit 1
fi

# Runs snakemake with the remaining arguments in the subdirectory $1.
run_workflow() {
  local output_directory=$temp_directory/$1
  shift
  snakemake "$@" --snakefile "$project_root/Snakefile" --directory "$output_directory" \
    --config offline=true "data_dirs=[$project_root/resources, $project_root/../shared/data]"
}
# With no accounting database, jobs need no account and their state comes from squeue.
run_workflow cluster "$@" --profile "$project_root/profiles/slurm" --slurm-no-account --slurm-status-command squeue \
  --slurm-init-seconds-before-status-checks 5
run_workflow local "$@" --cores all
tables=$(cd "$temp_directory/local" && find results -type d -name tables)
diff -r "$temp_directory/cluster/$tables" "$temp_directory/local/$tables"
echo "The cluster's $(ls "$temp_directory/cluster/$tables" | wc -l) table files equal the local ones."
kill $(jobs -p) && wait
rm -rf "$temp_directory"
