#!/usr/bin/env bash
# Usage: test-battery.sh DEVICE OP...
#
# Gives every variant of the ops the whole battery. Then shows that the tolerance does not pass right kernels by luck:
# the ops' default variants, and the kernels of tests/faults without their faults, pass on many seeds.
set -euo pipefail

device=$1
shift
seeds=${SEEDS:-20}

check() { build/fusetune check --device "$device" "$@" | { grep -v '^ok ' || true; }; }

check --all "$@"
for seed in $(seq "$seeds"); do
    echo "seed $seed"
    check --seed "$seed" --spread "${SPREAD:-1}" "$@"
    for threads in 32 64 256; do check --seed "$seed" --config THREADS=$threads,FAULT=0 tests/faults/norm.json; done
    check --seed "$seed" --config FAULT=0 tests/faults/softmax.json tests/faults/step.json
done
