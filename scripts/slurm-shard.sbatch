#!/bin/bash
#SBATCH --job-name=fusetune-sweep
#SBATCH --nodes=1
#SBATCH --requeue
#SBATCH --open-mode=append
#
# One task of the array that slurm-submit.sh submits: PROGRAM STORE SHARDS [SWEEP_ARGUMENT...]
#
# Each task writes a file of its own, as locks are not to be trusted on a network file system. One that is requeued or
# submitted again resumes from that file.
set -euo pipefail

program=$1 store=$2 shards=$3
shift 3
shard=$store.shards/$SLURM_ARRAY_TASK_ID

rm -f "$shard.done"
# Earlier results spare work, guide the search and give each case its last winner.
[[ ! -e $store ]] || "$program" merge "$store" --db "$shard.db"
"$program" sweep --shard "$SLURM_ARRAY_TASK_ID/$shards" --db "$shard.db" "$@"
touch "$shard.done"
