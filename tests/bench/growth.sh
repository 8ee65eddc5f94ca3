#!/usr/bin/env bash
# By what factor time and memory grow with the work, in the serial build and on the virtual GPU with
# every check; and what the start of a program with cached kernels costs. Settings: CORE.
# shellcheck source=tests/bench/workloads.bash
source "$(dirname "$0")/workloads.bash"

# grow LABEL SMALL LARGE [SMALL_OCCUPANCY LARGE_OCCUPANCY]
grow() {
    local program time memory cells=()
    for program in serial device; do
        OCCUPANCY=${4-0} measure "$program" all "$2"
        time=$microseconds memory=$kilobytes
        OCCUPANCY=${5-0} measure "$program" all "$3"
        cells+=("$(quotient "$microseconds" "$time")" "$(quotient "$kilobytes" "$memory")")
    done
    row "$1" "${cells[@]}"
}

# The least milliseconds of the clock, in ten runs of one quiet event.
start_up() {
    local start took least=
    for _ in {1..10}; do
        start=${EPOCHREALTIME/[.,]/}
        ONCE=1 "${on_one_core[@]}" "build/tests/bin/workload_$1" quiet 1 >/dev/null
        took=$((${EPOCHREALTIME/[.,]/} - start))
        ((least && least <= took)) || least=$took
    done
    echo $((least / 1000))
}

row growth 'serial time' memory 'device time' memory
grow 'channels x10' hcal-saturated:1 hcal-saturated:1 0.09 0.9
grow 'to heavy-ion' collisions:1 heavy-ion:1
for shape in divergent barrier-heavy memory-bound; do
    grow "$shape x10" "$shape:32768" "$shape:327680"
done
row start-up 'serial ms' 'device ms'
row 'one quiet event' "$(start_up serial)" "$(start_up device)"
