#!/bin/bash
# Variants compiled per second by fusetune and by Kernel Tuner. On a GPU, also each one's time to a good config.
set -euo pipefail

readonly python=.toolchain/peers/bin/python
export CUDA_HOME=$PWD/build/cuda

"$python" bench/side_by_side.py compile
if [[ $(build/fusetune devices --json) == *'"cuda:'* ]]; then
    "$python" bench/side_by_side.py tune
else
    echo "time to a config within 2% of the best: skipped, as it needs a GPU"
fi
