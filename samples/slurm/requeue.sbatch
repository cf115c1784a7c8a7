#!/bin/sh
# A job that is requeued away from a node whose hardware failed. Any other failure ends it as usual.
# It needs no admin, and should resume from its own checkpoints.
#   sbatch requeue.sbatch python train.py
#SBATCH --requeue
#SBATCH --open-mode=append

most_requeues=3
requeues=${SLURM_RESTART_COUNT:-0}
report=why-$SLURM_JOB_ID-$requeues.json

cudawhy run --report "$report" -- srun --label --kill-on-bad-exit "$@" && exit
status=$?

# The node, if the hardware failed and the report names one of this job's nodes.
node=$(python3 -c '
import json, sys
report = json.load(open(sys.argv[1]))
if report["failure"] == "hardware":
    print((report["origin"] or {}).get("host") or "")
' "$report")
if [ -z "$node" ] || [ "$requeues" -ge "$most_requeues" ] ||
  ! scontrol show hostnames "$SLURM_JOB_NODELIST" | grep -qxF -e "$node"; then
  exit "$status"
fi

# In an array, one task has the number of the whole, so a task is named in full.
job=$SLURM_JOB_ID
[ -z "${SLURM_ARRAY_TASK_ID:-}" ] || job=${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID
excluded=$(squeue --noheader --jobs="$job" --format=%x)
echo "Requeueing without $node."
# Only a waiting job's exclusions can be changed, so the script outlasts the requeue's SIGTERM.
# Slurm waits two minutes before it starts the job again.
trap '' TERM
scontrol requeue "$job" &&
  scontrol update JobId="$job" ExcNodeList="${excluded:+$excluded,}$node"
exit "$status"
