#!/bin/bash
# Starts a one-node Slurm, submits a sweep of the simulator to it with slurm-submit.sh, and compares the merged store with
# that of one plain sweep. Run it as root from the repository's root: make test-slurm.
#
# The daemons live in namespaces of their own, where loopback is the only network, and end with this script. The
# machine's own Slurm and munge, if it has them, are not touched.
set -euo pipefail

if [[ ${1:-} != inside ]]; then
    for program in munged slurmctld slurmd sbatch ip; do
        command -v "$program" >/dev/null && continue
        echo "$program is missing: apt-get install munge slurmctld slurmd slurm-client iproute2" >&2
        exit 3
    done
    exec unshare --net --uts --pid --mount-proc --fork --kill-child "$0" inside
fi

readonly shards=3 patience_seconds=90
readonly sweep=(examples/unit_rows/op.json --device sim --dtype f32 --shape 'rows=4,cols=7..70:+14')
work=$(mktemp -d)
trap 'status=$?; ((status == 0)) || tail -n 20 "$work"/*.log "$work"/*/*.log >&2; rm -rf "$work"' EXIT

fail() {
    echo "slurm-test: $*" >&2
    exit 1
}

wait_until() {
    local deadline=$((SECONDS + patience_seconds))
    until "$@" 2>/dev/null; do
        ((SECONDS < deadline)) || fail "gave up waiting for: $*"
        sleep 0.5
    done
}

node_is_idle() { [[ $(sinfo --noheader --format=%T) == idle ]]; }
queue_is_empty() { [[ -z $(squeue --noheader) ]]; }
job_state() { squeue --noheader --states=all --job="$1" --format=%T; }
winners() { build/fusetune show --db "$1"; }

start_cluster() {
    ip link set lo up
    # getaddrinfo gives Slurm no IPv4 address while 127.0.0.1 is the only one.
    ip address add 127.0.0.2/8 dev lo
    hostname localhost
    chmod 755 "$work"
    export SLURM_CONF=$work/slurm.conf
    cat >"$SLURM_CONF" <<EOF
ClusterName=fusetune
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$work/munge.socket
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
MailProg=/bin/true
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2
PartitionName=test Nodes=localhost Default=YES
EOF
    mkdir "$work/state" "$work/spool"
    mungekey --create --keyfile="$work/munge.key"
    munged --foreground --key-file="$work/munge.key" --socket="$work/munge.socket" --pid-file="$work/munge.pid" \
        --seed-file="$work/munge.seed" 2>"$work/munge.log" &
    wait_until test -S "$work/munge.socket"
    slurmctld -D 2>"$work/slurmctld.log" >&2 &
    slurmd -D 2>"$work/slurmd.log" >&2 &
    wait_until node_is_idle
}

# Prints how the merge job ended.
submit_and_wait() {
    local merge
    merge=$(scripts/slurm-submit.sh -n "$shards" -g 0 -c 1 -d "$work/cluster.db" -- "$@")
    wait_until queue_is_empty
    job_state "$merge"
}

start_cluster
sinfo --version
[[ $(submit_and_wait "${sweep[@]}") == COMPLETED ]] || fail "the merge job failed"
build/fusetune sweep "${sweep[@]}" --db "$work/plain.db" >/dev/null 2>"$work/plain.log"
diff <(winners "$work/plain.db") <(winners "$work/cluster.db") || fail "the shards' winners differ from one sweep's"
winners "$work/cluster.db"

[[ $(submit_and_wait "${sweep[@]}") == COMPLETED ]] || fail "the second merge job failed"
idle=$(cat "$work"/cluster.db.shards/*.log | grep -c 'tried 0 variants')
((idle == shards)) || fail "submitting again repeated work"

[[ $(submit_and_wait no_such_op --device sim) == FAILED ]] || fail "the merge job hid the failure of the shards"
echo "slurm-test: passed"
