# shellcheck shell=bash
# Completes walfault's commands and options, which it reads from --help. Where nothing is offered,
# bash offers file names.
_walfault() {
    local program=${COMP_WORDS[0]} word=${COMP_WORDS[COMP_CWORD]} choices=
    local previous=${COMP_WORDS[COMP_CWORD - 1]}
    program=${program/#\~\//$HOME/}
    if [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " == *" -- "* ]]; then
        choices=
    elif ((COMP_CWORD == 1)); then
        choices="--help --version $("$program" --help | awk '/^  [a-z]/ { print $1 }')"
    elif [[ $word == -* ]]; then
        choices=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null |
            sed -nE 's/^  (-., )?(--[a-z-]+).*/\2/p')
    elif [[ $previous == --filter && ${COMP_WORDS[1]} == run ]]; then
        choices=$("$program" run --list 2>/dev/null | sed 's/[[ ].*//' | sort -u)
    elif [[ $previous == --* ]]; then
        choices=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null |
            awk -F '[= ]+' -v option="$previous" '$2 == option && $3 ~ /^[a-z-]+[|]/ { print $3 }')
    fi
    mapfile -t COMPREPLY < <(compgen -W "${choices//|/ }" -- "$word")
}

complete -o default -F _walfault walfault
