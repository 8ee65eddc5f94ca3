#!/usr/bin/env bash
# The virtual GPU against the same kernels as serial code, on one core: milliseconds of CPU, and
# ratios. "fuzzed" is with ASan and libFuzzer's instrumentation. Settings: CORE, WORK.
# shellcheck source=tests/bench/workloads.bash
source "$(dirname "$0")/workloads.bash"

# beside BASELINE: adds the last time, and its ratio, to the row.
beside() {
    cells+=("$(quotient "$microseconds" 1000)" "$(quotient "$microseconds" "$1")")
}

row work serial 'no checks' ratio 'every check' ratio fuzzed coverage ratio
for entry in ${WORK:-quiet:10 collisions:10 heavy-ion:1 hcal-saturated:1 divergent:65536 \
    barrier-heavy:65536 memory-bound:4194304}; do
    measure serial none "$entry"
    baseline=$microseconds cells=("$(quotient "$microseconds" 1000)")
    for checks in none all; do
        measure device "$checks" "$entry"
        beside "$baseline"
    done
    measure serial_fuzzed none "$entry"
    baseline=$microseconds cells+=("$(quotient "$microseconds" 1000)")
    measure device_fuzzed bounds "$entry"
    beside "$baseline"
    row "${entry%:*}" "${cells[@]}"
done
