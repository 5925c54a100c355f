#!/bin/bash
# Times a store's winners beside PyTorch and other libraries, for ten minutes at most (docs/peers.md).
set -euo pipefail

readonly python=${PYTHON:-python3} most_seconds=600
root=$(realpath "$(dirname "$0")/..")

if ! "$python" -c 'import importlib.util as util, sys; sys.exit(not util.find_spec("torch"))' 2>/dev/null; then
    echo "skipped: $python has no PyTorch; name one that has in PYTHON"
    exit 0
fi
PYTHONPATH=$root/bench:$root/build/liger${PYTHONPATH:+:$PYTHONPATH} \
    exec timeout --foreground "$most_seconds" "$python" -m peers "$@"
