#!/usr/bin/env bash
# How long a campaign takes to find each defect that `quench defects` lists, with that one on. The
# whole pipeline starts from collisions alone, and dma from generated plans. A trial ends at its
# first find.
# Settings: DEFECTS (names; all), SEEDS (1 2 3), ENGINES (libfuzzer afl, each on one core; both
# takes two), SEVERITY (warning; error waits for that), LIMIT (600 seconds), CORE.
# shellcheck source=tests/bench/common.bash
source "$(dirname "$0")/common.bash"

# The earliest bucket of a report that counts as a find, if there is one.
first_find() {
    jq --arg least "${SEVERITY:-warning}" '
        [.buckets[] | select(.severity == "error" or .severity == $least)]
        | map(if $least == "error" then .found_after = (.promoted_after // .found_after) else . end)
        | min_by(.found_after) // empty'
}

has_found() {
    [[ -n $({ quench triage "$work/campaign" --json - 2>/dev/null || true; } | first_find) ]]
}

# The whole pipeline, unless the defect is not in it.
target_of() {
    jq --raw-output --exit-status --arg name "$1" '.defects[] | select(.name == $name) | .targets
        | if index("pipeline") then "pipeline" else first end' "$work/defects.json"
}

# trial DEFECT ENGINE SEED
trial() {
    local target command=(quench fuzz)
    target=$(target_of "$1")
    [[ $2 == both ]] || command=("${on_one_core[@]}" "${command[@]}")
    [[ $target != pipeline ]] || command+=(--corpus "$work/seeds")
    [[ $target != dma ]] || command+=(--corpus "$work/plans")
    rm -rf "$work/campaign" "$work/report.json"
    "${command[@]}" "$target" --defects "$1" --engine "$2" --seed "$3" --time "${LIMIT:-600}" \
        -o "$work/campaign" --json "$work/report.json" &>"$work/log" &
    campaign_process=$!
    while sleep 1 && kill -0 "$campaign_process" 2>/dev/null; do
        ! has_found || { kill -TERM "$campaign_process" && break; }
    done
    wait "$campaign_process" || (($? == 1)) || tail -n 5 "$work/log" >&2
    campaign_process=

    local found
    mapfile -t found < <(first_find <"$work/report.json" |
        jq --raw-output '(.found_after * 10 | round / 10), .engine, .signature[:60]')
    row "$1" "$2" "$3" "${found[0]-missed}" "$(jq .status.executions "$work/report.json")" \
        "${found[@]:1}"
    ((${#found[@]}))
}

quench defects --json "$work/defects.json" >/dev/null
defects=${DEFECTS:-$(jq --raw-output '.defects[].name' "$work/defects.json")}
for defect in $defects; do
    target_of "$defect" >/dev/null || { echo "there is no defect $defect" >&2 && exit 2; }
done

status=0
row defect engines seed seconds executions "found by" signature
for seed in ${SEEDS:-1 2 3}; do
    make_seeds "$seed"
    rm -rf "$work/plans"
    quench gen copy-plans --seed "$seed" -o "$work/plans" >/dev/null
    for defect in $defects; do
        for engine in ${ENGINES:-libfuzzer afl}; do
            trial "$defect" "$engine" "$seed" || status=1
        done
    done
done
exit "$status"
