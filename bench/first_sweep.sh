#!/bin/bash
# Times make sweep in a clean copy of the tree with an empty compile cache, then shows that a second sweep compiles
# nothing, and profiles the winner of layer_norm.
set -euo pipefail

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/tree"
git ls-files -z --cached --others --exclude-standard | tar --null --ignore-failed-read -T - -c | tar -x -C "$work/tree"
cd "$work/tree"
export FUSETUNE_CACHE=$work/cache
unset MAKEFLAGS MAKELEVEL CC

timed() {
    local TIMEFORMAT="$1: %1R s, using %1U s of user and %1S s of system CPU"
    shift
    time "$@" >"$work/log" 2>&1 || { tail "$work/log" && false; }
}

cache_entries() { find "$FUSETUNE_CACHE" -type f | wc -l; }

timed "make sweep from a clean checkout (target 180 s)" make sweep
entries=$(cache_entries)
timed "make sweep again" make sweep
timed "make sweep into a new store" make sweep RESULTS=other
echo "compiled by the first sweep: $entries; by the other two: $(($(cache_entries) - entries)) (target 0)"

rows=8192 columns=4096
call=(layer_norm --dtype bf16 --shape "R=$rows,N=$columns" --db results/fusetune.db)
build/fusetune sweep "${call[@]}" >"$work/log" 2>&1
build/fusetune profile "${call[@]}" --json 2>/dev/null | python3 -c "
import json, sys
counts = json.load(sys.stdin)
print(f'best layer_norm at bf16 [$rows,$columns]:',
      f'moves {counts[\"bytes_moved\"] / counts[\"bytes_min\"]:.3f} of the least bytes (target 1.05),',
      f'{counts[\"instructions\"] / ($rows * $columns):.1f} instructions per element (target 25),',
      f'spills {counts[\"spill_bytes\"]} bytes (target 0)')"
