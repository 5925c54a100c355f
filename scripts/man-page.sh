#!/bin/bash
# Prints the man page, made from the program's own help so that the two cannot differ.
#
#     scripts/man-page.sh PROGRAM
set -euo pipefail

readonly program=$1

verbatim() {
    echo .nf
    sed -e 's/\\/\\e/g' -e 's/-/\\-/g' -e "s/'/\\\\(aq/g" -e 's/^/\\\&/'
    echo .fi
}

cat <<ROFF
.TH FUSETUNE 1 "" "$("$program" --version)"
.SH NAME
fusetune \- compile, check, time and ship fused CUDA kernels
.SH DESCRIPTION
ROFF
"$program" --help | verbatim
echo .SH COMMANDS
for command in $("$program" --help | awk '/^  [a-z]/ { print $1 }'); do
    echo ".SS $command"
    ARGP_HELP_FMT=rmargin=72 "$program" "$command" --help | verbatim
done
cat <<'ROFF'
.SH ENVIRONMENT
.TP
.B FUSETUNE_CUDA
The CUDA 13 toolkit to use.
.TP
.B FUSETUNE_CACHE
The compile cache's folder, ~/.cache/fusetune by default.
.TP
.B FUSETUNE_CACHE_MIB
Its size limit, 2048 by default.
.SH SEE ALSO
The manual, in share/doc/fusetune under the same prefix.
ROFF
