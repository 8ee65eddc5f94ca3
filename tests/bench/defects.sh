#!/usr/bin/env bash
# How long each engine takes to find each defect in the whole pipeline, on one core, starting from
# collisions alone. A trial goes on to five crashes, which must share one bucket.
# Settings: SEEDS (1 2 3), ENGINES (libfuzzer afl), CORE.
# shellcheck source=tests/bench/common.bash
source "$(dirname "$0")/common.bash"

limit=300
defects=(pf-fractions fit-nan pixel-split-module ecal-zero-length)

crashes() {
    quench triage "$work/campaign" --json - 2>/dev/null | jq '[.buckets[].count] | add // 0' || true
}

# trial DEFECT ENGINE SEED
trial() {
    rm -rf "$work/campaign"
    "${on_one_core[@]}" quench fuzz pipeline --defects "$1" --engine "$2" --seed "$3" --jobs 1 \
        --time "$limit" --corpus "$work/seeds" -o "$work/campaign" --json "$work/report.json" &>"$work/log" &
    campaign_process=$!
    while sleep 2 && kill -0 "$campaign_process" 2>/dev/null; do
        [[ $(crashes) -lt 5 ]] || { kill -TERM "$campaign_process" && break; }
    done
    wait "$campaign_process" || true
    campaign_process=

    local found
    mapfile -t found < <(jq '.buckets | (map(.found_after) | min | if . then . * 10 | round / 10 else "missed" end),
        (map(.count) | add // 0), length' --raw-output "$work/report.json")
    row "$1" "$2" "$3" "${found[@]}"
    [[ ${found[2]} == 1 ]]
}

status=0
row defect engine seed seconds crashes buckets
for seed in ${SEEDS:-1 2 3}; do
    make_seeds "$seed"
    for defect in "${defects[@]}"; do
        for engine in ${ENGINES:-libfuzzer afl}; do
            trial "$defect" "$engine" "$seed" || status=1
        done
    done
done
exit "$status"
