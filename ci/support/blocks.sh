# shellcheck shell=bash
# Usage: shell_block PAGE N   Prints the Nth block of shell commands, and fails if there is none.
shell_block() {
    awk -v wanted="$2" '/^```/ { inside = $0 == "```sh" && ++count == wanted; next }
                        inside { print; found = 1 } END { exit !found }' "$1"
}
