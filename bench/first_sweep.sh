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

cache_entries() { find "$work" -path "$FUSETUNE_CACHE/*/*" -type f | wc -l; }

# Takes a label, then make's arguments.
timed_sweep() {
    local label=$1 start=$SECONDS before
    shift
    before=$(cache_entries)
    make sweep "$@" >"$work/log" 2>&1 || { tail "$work/log" && false; }
    echo "$label: $((SECONDS - start)) s, $(($(cache_entries) - before)) compiles"
}

timed_sweep "make sweep from a clean checkout (target 180 s)"
timed_sweep "make sweep again (target 0 compiles)"
# The search follows results as they arrive, so this one may stray to a few other variants.
timed_sweep "make sweep into a new store" RESULTS=other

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
