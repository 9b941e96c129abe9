#compdef walfault
# Completes walfault's commands and options, which it reads from --help.

local program=${~words[1]} line
local -a found

if (( ${words[(i)--]} < CURRENT )); then
    local end=${words[(i)--]}
    shift $end words
    (( CURRENT -= end ))
    _normal
elif (( CURRENT == 2 )); then
    for line in ${(f)"$($program --help)"}; do
        [[ $line =~ '^  ([a-z]+) +(.*)' ]] && found+=("$match[1]:$match[2]")
    done
    _describe command found
elif [[ $PREFIX == -* && $PREFIX != *=* ]]; then
    for line in ${(f)"$($program $words[2] --help 2>/dev/null)"}; do
        [[ $line =~ '^  (-., )?(--[a-z-]+)[^ ]* +(.*)' ]] && found+=("$match[2]:$match[3]")
    done
    _describe option found
elif [[ $words[2] == run && $words[CURRENT-1] == --filter ]]; then
    found=(${${(f)"$($program run --list 2>/dev/null)"}%%[\[ ]*})
    compadd -a found
else
    compset -P '--*='
    _files
fi
