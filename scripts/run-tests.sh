#!/bin/bash
# Runs Check suites side by side, starting them in the order given, and prints each one's output in one piece.
#
#     scripts/run-tests.sh PROGRAM...
#
# TEST_JOBS says how many run at a time; by default one for each core.
set -uo pipefail

logs=$(mktemp -d)
trap 'rm -rf "$logs"' EXIT

run_suite() {
    local name=${1##*/} start=$SECONDS status=0
    local log=$logs/$name
    "$1" >"$log" 2>&1 </dev/null || status=$?
    local failures=0
    ((status == 0)) || failures='[1-9][0-9]*'
    if ! grep -Eq "^$name: [0-9]+ passed, $failures failed" "$log"; then
        printf '%s ended with exit code %d\n%s: 0 passed, 1 failed, 0 skipped\n' "$name" "$status" "$name" >>"$log"
    fi
    flock "$logs" sed -E -e '/^Running suite|^[0-9]+%: Checks/d' -e "\$s/\$/ ($((SECONDS - start)) s)/" "$log"
}
export -f run_suite
export logs

# shellcheck disable=SC2016 # the inner shell expands it
printf '%s\0' "$@" | xargs -0 -n 1 -P "${TEST_JOBS:-$(nproc)}" bash -c 'run_suite "$1"' run_suite

cat "$logs"/* | awk '
    /^test_[a-z0-9_]+: [0-9]+ passed, / { passed += $2; failed += $4; skipped += $6 }
    END {
        printf "%d passed, %d failed%s\n", passed, failed, skipped ? ", " skipped " skipped" : ""
        exit failed > 0 || passed == 0
    }'
