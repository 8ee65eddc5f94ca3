#!/bin/bash
# parse.sh BLOCK: passes over every command of the block but assignments. What it would give to
# quench or to ./dev must be something that they take.
# shellcheck disable=SC2154 # the test sets checkout and build
cd "$(dirname "$1")" && bash -n block.sh || exit
export HOME=$PWD

# A status other than 0 makes the shell skip the command.
examine() {
    local command=$1
    if [[ $command =~ ^(export\ )?[A-Za-z_]+=(\"[^\"]*\"|\'[^\']*\'|[^\ ]*)$ ]]; then
        return 0
    elif [[ $command =~ (^|[ /])quench\ (.*) ]]; then
        eval "\"$build/tests/bin/parse_only\" ${BASH_REMATCH[2]}" || echo "$command" >>refused
    elif [[ $command =~ ^\./dev\ ([^ ]+) ]]; then
        "$checkout/dev" --help | grep -q "^  ${BASH_REMATCH[1]} " || echo "$command" >>refused
    fi
    return 1
}

(
    shopt -s extdebug
    trap '[[ ${BASH_SOURCE[0]} != ./block.sh ]] || examine "$BASH_COMMAND"' DEBUG
    # shellcheck source=/dev/null
    source ./block.sh
)
[[ ! -e refused ]] || { cat refused >&2 && exit 2; }
