#!/usr/bin/env bash
# The virtual GPU against the same kernels as serial code, on one core: milliseconds of CPU, and
# ratios. "fuzzed" is with ASan and libFuzzer's instrumentation. Settings: CORE, WORK.
# shellcheck source=tests/bench/common.bash
source "$(dirname "$0")/common.bash"

cmake --build build --target workloads >&2

# measure PROGRAM CHECKS: sets $microseconds. All must come to the sum that the first did.
measure() {
    local line own_sum
    line=$(QUENCH_CHECKS=$2 "${on_one_core[@]}" "build/tests/bin/workload_$1" "$name" "$count")
    read -r microseconds own_sum <<<"$line"
    if [[ ${sum:=$own_sum} != "$own_sum" ]]; then
        echo "$name: $1 with the checks $2 gives other results" >&2
        exit 1
    fi
}

quotient() {
    awk -v a="$1" -v b="$2" 'BEGIN { printf "%.*f", (a / b < 10 ? 2 : 0), a / b }'
}

row work serial 'no checks' ratio 'fuzzed' coverage ratio 'every check' ratio
for entry in ${WORK:-quiet:10 collisions:10 heavy-ion:1 hcal-saturated:1 divergent:65536 \
    barrier-heavy:65536 memory-bound:4194304}; do
    name=${entry%:*} count=${entry#*:} sum=
    measure serial none; serial=$microseconds
    measure device none; bare=$microseconds
    measure serial_fuzzed none; fuzzed=$microseconds
    measure device_fuzzed bounds; covered=$microseconds
    measure device all; checked=$microseconds
    row "$name" "$(quotient "$serial" 1000)" \
        "$(quotient "$bare" 1000)" "$(quotient "$bare" "$serial")" \
        "$(quotient "$fuzzed" 1000)" "$(quotient "$covered" 1000)" "$(quotient "$covered" "$fuzzed")" \
        "$(quotient "$checked" 1000)" "$(quotient "$checked" "$serial")"
done
