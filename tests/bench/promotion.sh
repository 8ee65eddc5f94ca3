#!/usr/bin/env bash
# How long a campaign on one core takes to see vertex-barrier as a race, starting from collisions
# alone, and to promote it by a failed assertion; and in how many of 20 replays that fails again.
# Settings: SEEDS (1 2 3), ENGINES (libfuzzer afl), LIMIT (600 seconds), CORE.
# shellcheck source=tests/bench/common.bash
source "$(dirname "$0")/common.bash"

target=(pipeline --defects vertex-barrier)
replays=20

# The race that an assertion proves, if there is one.
proved() {
    { quench triage "$work/campaign" --json - 2>/dev/null || true; } |
        jq 'first(.buckets[] | select(.kind == "race" and .proof.failure.kind == "assert"))'
}

# count_failures CASE SIGNATURE
count_failures() {
    for _ in $(seq "$replays"); do
        quench replay "${target[@]}" "$1" --json - || true
    done | jq --slurp --arg failure "$2" 'map(select(any(.findings[]; .signature == $failure))) | length'
}

# trial ENGINE SEED
trial() {
    rm -rf "$work/campaign"
    "${on_one_core[@]}" quench fuzz "${target[@]}" --engine "$1" --seed "$2" --time "${LIMIT:-600}" \
        --corpus "$work/seeds" -o "$work/campaign" --json "$work/report.json" &>"$work/log" &
    campaign_process=$!
    while sleep 1 && kill -0 "$campaign_process" 2>/dev/null; do
        [[ -z $(proved) ]] || { kill -TERM "$campaign_process" && break; }
    done
    wait "$campaign_process" || true
    campaign_process=

    local race failures
    mapfile -t race < <(proved | jq --raw-output '.reproducer, .proof.failure.signature,
        (.found_after, .promoted_after | . * 10 | round / 10), .trials')
    ((${#race[@]})) || { row "$1" "$2" missed && return 1; }
    failures=$(count_failures "${race[0]}" "${race[1]}")
    row "$1" "$2" "${race[@]:2}" "$(jq .status.executions "$work/report.json")" \
        "$failures/$replays" "${race[1]}"
    ((failures == replays))
}

status=0
row engine seed "seen (s)" "promoted (s)" trials executions replays failure
for seed in ${SEEDS:-1 2 3}; do
    make_seeds "$seed"
    for engine in ${ENGINES:-libfuzzer afl}; do
        trial "$engine" "$seed" || status=1
    done
done
exit "$status"
