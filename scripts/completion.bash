# shellcheck shell=bash
# Completion for fusetune. Commands, options and ops are asked of the program, so there is no list here to keep up.

_fusetune_words() {
    local program=$1 word=$2 previous=$3
    if ((COMP_CWORD == 1)); then
        "$program" --help | awk '/^  [a-z]/ { print $1 }'
    elif [[ $previous == --dtype ]]; then
        echo f32 f16 bf16
    elif [[ $previous == --device ]]; then
        echo cuda sim
    elif [[ $word == -* ]]; then
        "$program" "${COMP_WORDS[1]}" --help | sed -nE 's/^ {2}(-., | {4})(--[a-z-]+).*/\2/p'
    elif [[ $previous != -* ]] && "$program" "${COMP_WORDS[1]}" --help | head -n 1 | grep -qw OP; then
        "$program" ops --json | sed -E 's/^\{"name": ?"([^"]*)".*/\1/'
    fi 2>/dev/null
}

_fusetune() { mapfile -t COMPREPLY < <(compgen -W "$(_fusetune_words "$@")" -- "$2"); }

complete -o default -F _fusetune fusetune
