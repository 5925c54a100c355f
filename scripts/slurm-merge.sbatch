#!/bin/bash
#SBATCH --job-name=fusetune-merge
#
# The job that follows the array of slurm-submit.sh: PROGRAM STORE SHARDS
#
# It merges whatever the shards have, and then fails if one of them did not succeed.
set -euo pipefail

program=$1 store=$2 shards=$3

status=0
for ((index = 0; index < shards; index++)); do
    shard=$store.shards/$index
    [[ ! -e $shard.db ]] || "$program" merge "$shard.db" --db "$store" || status=$?
    if [[ ! -e $shard.done ]]; then
        echo "shard $index did not succeed; see $shard.log, and submit the same command to go on" >&2
        status=1
    fi
done
exit "$status"
