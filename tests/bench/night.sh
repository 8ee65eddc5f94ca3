#!/usr/bin/env bash
# One long campaign with no defect on: its memory, disk and corpus over time. The supervisor's load
# is its own share of a core since the row before; the helpers are its processes that replay. What
# it finds is a bug in the pipeline, and the campaign is then kept in build/.
# Settings: TIME (1h), JOBS (2), EVERY (120 seconds between rows), TARGET (pipeline), SEED (1),
# KEEP (1 keeps the campaign in any case).
# shellcheck source=tests/bench/common.bash
source "$(dirname "$0")/common.bash"

every=${EVERY:-120}
campaign=$(mktemp -d build/night-XXXX)
quench fuzz "${TARGET:-pipeline}" --engine both --jobs "${JOBS:-2}" --time "${TIME:-1h}" \
    --seed "${SEED:-1}" -o "$campaign" >"$work/report" 2>"$work/log" &
campaign_process=$!

# In KiB, of the processes that are named; one may have ended meanwhile.
resident() {
    local id
    for id; do
        cat "/proc/$id/status" 2>/dev/null || true
    done | awk '/^VmRSS:/ { sum += $2 } END { print sum + 0 }'
}

helpers() {
    local id
    for id in $(<"/proc/$campaign_process/task/$campaign_process/children"); do
        ! grep -qs replay "/proc/$id/comm" || echo "$id"
    done
}

ticks_before=0
sample() {
    local ticks fields ids
    ticks=$(awk '{ print $14 + $15 }' "/proc/$campaign_process/stat")
    read -ra fields < <(quench status "$campaign" --json - | jq -r '[
        (.seconds, .memory / 1048576, .disk / 1048576 | round),
        .corpus, .executions, .edges, .restarts, .buckets] | @tsv')
    mapfile -t ids < <(helpers)
    row "${fields[0]}" "$(resident "$campaign_process")" \
        "$(awk "BEGIN { printf \"%.1f\", ($ticks - $ticks_before) * 100 / $(getconf CLK_TCK) / $every }")" \
        "$(($(resident "${ids[@]}") / 1024))" "${fields[@]:1}"
    ticks_before=$ticks
}

row seconds supervisor supervisor helpers workers disk corpus executions edges restarts buckets
row "" KiB "load, %" MiB MiB MiB
for ((waited = 1; ; waited++)); do
    sleep 1
    [[ -e /proc/$campaign_process/exe ]] || break
    ((waited % every)) || [[ ! -f $campaign/campaign.json ]] || sample || true
done

status=0
wait "$campaign_process" || status=$?
campaign_process=
cat "$work/report"
grep -v '] executions' "$work/log" || true
jq -r '"pruned: \(.pruned) cases"' "$campaign/runs/1.json"
if ((status)) || [[ ${KEEP-} ]]; then
    echo "the campaign is kept in $campaign"
    exit "$status"
fi
rm -rf "$campaign"
