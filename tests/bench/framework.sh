#!/usr/bin/env bash
# What a slow start costs a campaign on the stand-in job, on one core, with one thread and with a
# thread for its events. The start-up burns CPU. Then a campaign on the slow job runs until it has
# found and minimised two defects.
# Settings: START_UP (10 seconds), RATE_SECONDS (60, for each of four campaigns), STREAMS (0 1),
# LIMIT (330 seconds at most, for the last; 0 leaves it out), SEED (1), CORE.
# shellcheck source=tests/bench/common.bash
source "$(dirname "$0")/common.bash"

start_up=${START_UP:-10}
fuzz=("${on_one_core[@]}" quench fuzz --corpus "$work/seeds" --seed "${SEED:-1}"
    -o "$work/campaign" --json "$work/report.json" --frd)

# rate OPTION...: events a second. The engine's starts of the job are within that time.
rate() {
    rm -rf "$work/campaign"
    "${fuzz[@]}" --time "${RATE_SECONDS:-60}" -- stand-in-job "$@" @@ &>"$work/log" ||
        { tail -n 5 "$work/log" >&2 && exit 1; }
    jq '.status | .executions / .seconds * 10 | round / 10' "$work/report.json"
}

# The first minimised bucket of each defect's kernel.
minimised() {
    { quench triage "$work/campaign" --json - 2>/dev/null || true; } | jq --raw-output '
        {"pf-fractions": "hcal_reserve_fractions", "pixel-split-module": "find_clusters"} as $kernels
        | .buckets as $buckets | $kernels | to_entries[] | .key as $defect | .value as $kernel
        | first($buckets[] | select(.kernel == $kernel and .minimal.complete))
        | "\($defect): found after \(.found_after | round) s; minimised from " +
          "\(.minimal.original.bytes) to \(.minimal.contents.bytes) bytes: \(.minimal.description[0])"'
}

quench gen collisions -o "$work/seeds" --count 20 --seed "${SEED:-1}" &>/dev/null
quench replay --frd "$work/seeds" -- stand-in-job @@ >/dev/null

status=0
row "events a second" "no start-up" "$start_up s" ratio
for streams in ${STREAMS-0 1}; do
    quick=$(rate --streams "$streams")
    slow=$(rate --streams "$streams" --start-up "$start_up" --busy)
    ratio=$(jq --null-input "$slow / $quick * 100 | round / 100")
    row "--streams $streams" "$quick" "$slow" "$ratio"
    jq --null-input --exit-status "$ratio >= 0.5" >/dev/null || status=1
done

((${LIMIT:-330})) || exit "$status"
rm -rf "$work/campaign"
SECONDS=0
"${fuzz[@]}" --time "${LIMIT:-330}" -- stand-in-job --start-up "$start_up" --busy \
    --defects pf-fractions,pixel-split-module @@ &>"$work/log" &
campaign_process=$!
while sleep 5 && kill -0 "$campaign_process" 2>/dev/null; do
    (($(minimised | wc -l) < 2)) || { kill -TERM "$campaign_process" && break; }
done
wait "$campaign_process" || (($? == 1)) || tail -n 5 "$work/log" >&2
campaign_process=
echo "After $SECONDS s:"
minimised | tee "$work/minimised"
(($(wc -l <"$work/minimised") == 2)) || { cat "$work/log" >&2 && status=1; }
exit "$status"
