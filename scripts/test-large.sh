#!/usr/bin/env bash
# Usage: test-large.sh DEVICE OP...
#
# Runs ops past 2^31 and 2^32 elements in f16, after making sure that this catches a planted 32-bit offset.
set -euo pipefail

device=$1
shift

# The statuses past 2^31 and past 2^32 elements must match the pattern.
expect() {
    local config=$1 wanted=$2 statuses
    statuses=$({ build/fusetune check tests/faults/offsets.json --large --config "$config" --device "$device" || true; } |
        tee /dev/stderr | awk '/^[a-z]/ { printf "%s ", $1 }')
    [[ $statuses =~ ^$wanted\ $ ]] || { echo "$config gave '$statuses', not '$wanted'" >&2 && exit 1; }
}

expect OFFSET=0 'ok ok'
expect OFFSET=1 '(fault|wrong) (fault|wrong)'
expect OFFSET=2 'ok wrong'
build/fusetune check --large --dtype f16 --device "$device" "$@"
