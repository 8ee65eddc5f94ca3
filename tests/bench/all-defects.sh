#!/usr/bin/env bash
# One campaign on the whole pipeline with every defect on, from collisions alone. A defect counts as
# found when a bucket's own reproducer shows the bucket with that defect alone, and not with none.
# Its time is that of the bucket's first sighting, in which other defects may have had a part.
# Settings: TIME (30m), JOBS (2), SEED (1), LEAST (17; finding fewer gives the status 1), and
# CAMPAIGN: a folder to keep the campaign in. If it has one already, that is only judged.
# shellcheck source=tests/bench/common.bash
source "$(dirname "$0")/common.bash"

campaign=${CAMPAIGN:-$work/campaign}

# The status 1 only says that there are findings.
quietly() {
    "$@" &>"$work/log" || (($? == 1)) || { tail -n 5 "$work/log" >&2 && exit 2; }
}

fuzz() {
    make_seeds "${SEED:-1}"
    quench fuzz pipeline --defects all --corpus "$work/seeds" --seed "${SEED:-1}" \
        --time "${TIME:-30m}" --jobs "${JOBS:-2}" -o "$campaign" &>"$work/log" &
    campaign_process=$!
    wait "$campaign_process" || (($? == 1)) || tail -n 5 "$work/log" >&2
    campaign_process=
}

# witness NAME [OPTION...]: a line of JSON for each signature that each reproducer shows.
witness() {
    quietly quench replay pipeline "${@:2}" --json "$work/replay.json" "${reproducers[@]}"
    jq --arg defect "$1" '.findings[] | {$defect, signature, input}' "$work/replay.json"
}

[[ -f $campaign/campaign.json ]] || fuzz
quietly quench triage "$campaign" --json "$work/buckets.json"
quietly quench defects --json "$work/defects.json"
mapfile -t reproducers < <(jq --raw-output '[.buckets[].sources[]] | unique[]' "$work/buckets.json")
((${#reproducers[@]})) || { echo "$campaign has no bucket" >&2 && exit 1; }
mapfile -t defects < <(jq --raw-output '.defects[] | select(.targets | index("pipeline")).name' \
    "$work/defects.json")

{
    witness none
    for defect in "${defects[@]}"; do
        witness "$defect" --defects "$defect"
    done
} >"$work/witnesses.json"

jq --slurpfile witnesses "$work/witnesses.json" '
    [.buckets[] | . as $bucket
     | .defects = ([$witnesses[] | select(.signature == $bucket.signature)
                    | select(.input | IN($bucket.sources[])).defect] | unique)
     | if .defects | index("none") then .defects = [] | .why = "needs no defect"
       else .why = "no one defect" end]
    | sort_by(.found_after)' "$work/buckets.json" >"$work/judged.json"

found=0
row defect seconds buckets "found by" signature
for defect in "${defects[@]}"; do
    mapfile -t first < <(jq --raw-output --arg name "$defect" '
        map(select(.defects | index($name))) | select(length > 0)
        | (first.found_after | round), length, first.engine, first.signature[:60]' \
        "$work/judged.json")
    row "$defect" "${first[0]-missed}" "${first[@]:1}"
    found=$((found + (${#first[@]} > 0)))
done
jq --raw-output '.[] | select(.defects == []) | "unexplained (\(.why)): \(.signature)"' \
    "$work/judged.json"
echo "found $found of the ${#defects[@]} defects of the pipeline," \
    "in $(jq length "$work/judged.json") buckets"
quench status "$campaign" | grep executions
((found >= ${LEAST:-17}))
