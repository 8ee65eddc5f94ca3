#!/usr/bin/env bash
# From a generated error stream and its logs to faults and guilty events, which must be exactly
# those that the generator put there. Settings: FILES (900), EVENTS in each (5), JOBS (2).
# shellcheck source=tests/bench/common.bash
source "$(dirname "$0")/common.bash"

files=${FILES:-900}
"$(dirname "$(command -v quench)")/../tests/bin/make_error_stream" "$work" "$files" "${EVENTS:-5}" |
    sort >"$work/truth"

# measure COMMAND...: it must find something.
measure() {
    local TIMEFORMAT='%R %U %S' status=0
    { time quench "$@" >"$work/$1.out" 2>"$work/$1.errors" || status=$?; } 2>"$work/time"
    ((status == 1)) || { cat "$work/$1.errors" && exit 1; }
    # shellcheck disable=SC2046 # one column each
    row "$1" $(awk '{ print $1, $2 + $3 }' "$work/time")
}

row '' seconds 'of CPU'
measure replay hcal --defects hcal-soi-shift,hcal-null-id,pf-fractions "$work/stream" \
    --jobs "${JOBS:-2}" -o "$work/guilty"
measure triage "$work/logs" "$work/guilty" --json "$work/triage.json"
tail -n 1 "$work/replay.out"
sed '/^1\. /,$d' "$work/triage.out"

{
    jq -r '.silent[] | "\(.input) silent"' "$work/guilty/replay.json"
    jq -r '.buckets[] | .kernel as $kernel | .guilty[] | select(.alone and .log_signature == null)
        | "\(.input) \(.run):\(.lumi):\(.event) \($kernel) \(.log)"' "$work/triage.json"
} | sort | diff "$work/truth" -
jq -e --argjson files "$files" '[.buckets[].count] | length == 3 and add == $files' \
    "$work/triage.json" >/dev/null
echo "All $(wc -l <"$work/truth") files are as the generator made them."
