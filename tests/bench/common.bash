# shellcheck shell=bash disable=SC2034 # the benchmarks use the variables
# Sourced by each benchmark: a scratch folder, ordinary seeds, and one core to run on.
set -euo pipefail

work=$(mktemp -d)
campaign_process=
trap '[[ -z $campaign_process ]] || kill "$campaign_process"; wait; rm -rf "$work"' EXIT

# Benchmarks can run side by side if each is given a core of its own.
core=${CORE:-$(taskset --cpu-list --pid $$ | grep -oE '[0-9]+$')}
on_one_core=(taskset --cpu-list "$core")

# make_seeds SEED: 20 collisions events in $work/seeds. Replaying them fills the kernel cache.
make_seeds() {
    rm -rf "$work/seeds"
    quench gen collisions -o "$work/seeds" --count 20 --seed "$1" &>/dev/null
    quench replay pipeline "$work/seeds" >/dev/null
}

row() {
    printf '%-20s' "$1"
    printf ' %12s' "${@:2}"
    printf '\n'
}
