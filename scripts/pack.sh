#!/bin/bash
# Lays out the GPU run's folder like the repository, so that the tests find their files. make pack calls it.
#
#     scripts/pack.sh FOLDER PROGRAMS SUITE...
set -euo pipefail

readonly folder=$1 programs=$2 most_mib=40
shift 2

if [[ -e $folder && ! -f $folder/suites.txt ]]; then
    echo "'$folder' exists and is not an earlier pack, so it was left alone" >&2
    exit 1
fi
rm -rf "$folder/build"
mkdir -p "$folder/build/asan" "$folder/build/sim"
printf '%s\n' "$@" >"$folder/suites.txt"
for part in bench docs examples harness include kernels reference scripts tests tuner; do
    rm -rf "${folder:?}/$part"
    cp -r "$part" "$folder/"
done
cp scripts/gpu-run.sh "$folder/run.sh"
git describe --always --dirty >"$folder/commit.txt" 2>/dev/null || true

cp "$programs/fusetune" "$programs/bench_peers" "$folder/build/"
cp -rL build/liger "$folder/build/"
cp "$programs/suites" "$folder/build/asan/"
strip --strip-debug build/sim/libcuda.so.1 -o "$folder/build/sim/libcuda.so.1"

mib=$(du -sm "$folder" | cut -f1)
echo "packed $folder: $mib MiB (the limit is $most_mib). Copy it to the GPU's machine and run its run.sh."
((mib < most_mib))
