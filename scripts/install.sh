#!/bin/bash
# Puts fusetune under a prefix, or takes it away. Links are relative, so the whole prefix may be moved.
#
#     scripts/install.sh add PREFIX PROGRAM SHARED_FOLDER...
#     scripts/install.sh remove PREFIX
set -euo pipefail

readonly action=$1 prefix=$2
readonly home=$prefix/lib/fusetune docs=$prefix/share/doc/fusetune
readonly link=$prefix/bin/fusetune manual=$prefix/share/man/man1/fusetune.1
readonly completion=$prefix/share/bash-completion/completions/fusetune

remove() { rm -rf "$home" "$docs" "$link" "$manual" "$completion"; }

# A toolkit that set-up fetched is copied, since the checkout may go. The system's own is linked to.
add_toolkit() {
    local toolkit=${CUDA_LINK:-$(readlink build/cuda)}
    if [[ $toolkit == "$PWD"/* ]]; then cp -R "$toolkit" "$home/cuda"; else ln -s "$toolkit" "$home/cuda"; fi
}

add() {
    local program=$1
    shift
    umask 022
    remove
    install -D "$program" "$home/fusetune"
    install -D build/sim/libcuda.so.1 "$home/sim/libcuda.so.1"
    ln -s libcuda.so.1 "$home/sim/libcuda.so"
    install -D -m 644 build/fusetune.1 "$manual"
    install -D -m 644 scripts/completion.bash "$completion"
    mkdir -p "$home/share" "$docs" "$prefix/bin"
    cp -R "$@" "$home/share/"
    cp -R README.md CHANGELOG.md docs "$docs/"
    add_toolkit
    chmod -R u+w,go+rX "$home" "$docs"
    ln -s ../lib/fusetune/fusetune "$link"
}

case $action in
add) add "${@:3}" ;;
remove) remove ;;
*) exit 2 ;;
esac
