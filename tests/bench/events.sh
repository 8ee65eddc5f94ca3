#!/usr/bin/env bash
# What an event costs the whole pipeline on the virtual GPU, with every check and with the host
# under ASan and UBSan, less the time to start. Settings: CORE.
# shellcheck source=tests/bench/common.bash
source "$(dirname "$0")/common.bash"

microseconds() {
    local start=${EPOCHREALTIME/[.,]/}
    "${on_one_core[@]}" build/lib/quench/targets/pipeline-replay "$@" &>/dev/null
    echo $((${EPOCHREALTIME/[.,]/} - start))
}

make_seeds 1
quench gen empty -o "$work/nothing" --count 1 &>/dev/null
start_up=$(microseconds "$work"/nothing/*)

row scenario events kB ms
for entry in quiet:500 cosmics:500 collisions:500 heavy-ion:10 hcal-saturated:10; do
    scenario=${entry%:*} count=${entry#*:}
    quench gen "$scenario" -o "$work/$scenario" --count "$count" &>/dev/null
    tenths=$((($(microseconds "$work/$scenario"/*) - start_up) / count / 100))
    row "$scenario" "$count" $(($(cat "$work/$scenario"/* | wc -c) / count / 1000)) "$((tenths / 10)).$((tenths % 10))"
done
row start-up - - $((start_up / 1000))
