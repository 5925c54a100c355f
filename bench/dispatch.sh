#!/bin/bash
# What a header costs on the host: the time to choose and to launch, and to compile the whole catalogue's.
set -euo pipefail

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
readonly include=(-isystem build/cuda/include)

build/bench_dispatch shapes >"$work/shapes.h"
gcc -O2 "${include[@]}" -shared -fPIC bench/dispatch/driver.c -o "$work/driver.so"
# The simulator only supplies the entry points that are never called.
gcc -O2 "${include[@]}" -I"$work" bench/dispatch/program.c "$work/driver.so" -Lbuild/sim -lcuda -o "$work/program"
LD_LIBRARY_PATH=build/sim "$work/program"

build/bench_dispatch catalogue >"$work/catalogue.h"
echo "the catalogue's header: $(grep -c '^static const ft_launcher .*_launcher = ' "$work/catalogue.h") launchers," \
    "$(grep -c '^static const char .*_image' "$work/catalogue.h") binaries, $(du -m "$work/catalogue.h" | cut -f1) MiB"
for level in -O0 -O2; do
    TIMEFORMAT="gcc $level compiles it in %1R s, using %1U s of user and %1S s of system CPU (target 5 s)"
    time gcc "$level" "${include[@]}" -DFUSETUNE_IMPLEMENTATION -c -xc "$work/catalogue.h" -o "$work/catalogue.o"
done
