# shellcheck shell=bash disable=SC2034 # the benchmarks use the variables
# Sourced by the benchmarks that run workload.c.
# shellcheck source=tests/bench/common.bash
source "$(dirname "$0")/common.bash"

cmake --build build --target workloads >&2

# measure PROGRAM CHECKS NAME:COUNT: sets $microseconds and $kilobytes. All programs must come to
# the same sum for the same work.
declare -A sums
measure() {
    local line sum
    line=$(QUENCH_CHECKS=$2 "${on_one_core[@]}" "build/tests/bin/workload_$1" "${3%:*}" "${3#*:}")
    read -r microseconds kilobytes sum <<<"$line"
    if [[ ${sums[$3 ${OCCUPANCY-}]:=$sum} != "$sum" ]]; then
        echo "$3: $1 with the checks $2 gives other results" >&2
        exit 1
    fi
}

quotient() {
    awk -v a="$1" -v b="$2" 'BEGIN { printf "%.*f", (a / b < 10 ? 2 : 0), a / b }'
}
