#!/usr/bin/env bash
# The median time that a campaign on one core takes to find each defect, with that one on. The whole
# pipeline starts from collisions alone, and dma from generated plans. A trial ends at its first
# error or warning, and a miss counts as the limit.
# Settings: DEFECTS (names; all), SEEDS (an odd count; 1 2 3 4 5), LIMIT (20 seconds), ENGINE
# (libfuzzer), SIDES (as below; all), CORE. Each trial is told on standard error.
# shellcheck source=tests/bench/common.bash
source "$(dirname "$0")/common.bash"

cmake --build build --target serial_baseline >&2
read -ra seeds <<<"${SEEDS:-1 2 3 4 5}"
read -ra sides <<<"${SIDES:-quench no-headroom no-environment libfuzzer-bytes afl-bytes serial}"
limit=${LIMIT:-20}

# Serial code has no streams, no threads, no launches and no CUDA calls that could fail.
serial_is_blind_to=" unrecorded-event dma-order vertex-barrier zero-blocks allocator-error-path
    hang-after-error "

# The whole pipeline, unless the defect is not in it.
target_of() {
    jq --raw-output --exit-status --arg name "$1" '.defects[] | select(.name == $name) | .targets
        | if index("pipeline") then "pipeline" else first end' "$work/defects.json"
}

# start_campaign SIDE DEFECT SEED
start_campaign() {
    local target engine=${ENGINE:-libfuzzer} without='' options=()
    target=$(target_of "$2")
    options+=(--corpus "$work/$target-$3")
    case $1 in
    quench) ;;
    no-*) without=${1#no-} ;;
    *-bytes) without=mutator engine=${1%-bytes} ;;
    serial) target=build/tests/bin/serial_baseline.so options+=(--check none --timeout 3s) ;;
    *) echo "there is no side $1" >&2 && exit 2 ;;
    esac
    # The workers of the last trial may still be writing.
    rm -rf "$work"/campaign-* 2>/dev/null || true
    campaign=$work/campaign-$1-$2-$3
    QUENCH_WITHOUT=$without "${on_one_core[@]}" quench fuzz "$target" --defects "$2" --seed "$3" \
        --engine "$engine" "${options[@]}" -o "$campaign" &>"$work/log" &
    campaign_process=$!
}

# The time and the signature of the earliest bucket that is no note, if there is one.
first_find() {
    local files=("$campaign"/workers/*/buckets/*/bucket.json)
    [[ ! -f ${files[0]} ]] || jq --slurp --raw-output 'map(select(.finding.severity != "note"))
        | min_by(.found_after) // empty | "\(.found_after) \(.finding.signature)"' "${files[@]}"
}

# trial SIDE DEFECT SEED PATIENCE: sets $tenths, of a second by the campaign's clock, which starts
# with the engines. It is at most PATIENCE.
trial() {
    local found='' began='' now seconds signature
    : >"$work/log"
    start_campaign "$@"
    while sleep 0.2 && found=$(first_find) && [[ -z $found ]]; do
        kill -0 "$campaign_process" || { tail -n 5 "$work/log" >&2 && exit 1; }
        now=$((${EPOCHREALTIME/[.,]/} / 100000))
        [[ -n $began ]] || ! grep -q '^quench: fuzzing' "$work/log" || began=$now
        ((now - ${began:-$now} <= $4)) || break
    done
    kill -KILL "$campaign_process"
    { wait "$campaign_process" || true; } 2>/dev/null
    campaign_process=
    read -r seconds signature <<<"${found:-$limit nothing yet}"
    tenths=$(awk -v seconds="$seconds" 'BEGIN { printf "%.0f", seconds * 10 }')
    ((tenths <= $4)) || tenths=$4
    echo "$2, $1, seed $3: $((tenths / 10)).$((tenths % 10)) s, ${signature:0:100}" >&2
}

# median SIDE DEFECT: adds a cell. A trial that outlasts more than half of all cannot move the median,
# so it is ended there; and once more than half have missed, the rest cannot either.
median() {
    local seed times=() misses=0 middle=$((${#seeds[@]} / 2)) bound=$((limit * 10))
    for seed in "${seeds[@]}"; do
        trial "$1" "$2" "$seed" "$bound"
        mapfile -t times < <(printf '%s\n' "${times[@]}" "$tenths" | sort -n)
        bound=${times[middle]:-$bound}
        ((tenths < limit * 10)) || misses=$((misses + 1))
        ((misses <= middle && bound > 0)) || break
    done
    ((bound < limit * 10)) && cells+=("$((bound / 10)).$((bound % 10))") || cells+=(missed)
}

quench defects --json "$work/defects.json" >/dev/null
defects=${DEFECTS:-$(jq --raw-output '.defects[].name' "$work/defects.json")}
for defect in $defects; do
    target_of "$defect" >/dev/null || { echo "there is no defect $defect" >&2 && exit 2; }
done
for seed in "${seeds[@]}"; do
    make_seeds "$seed"
    mv "$work/seeds" "$work/pipeline-$seed"
    quench gen copy-plans --seed "$seed" -o "$work/dma-$seed" &>/dev/null
done

row defect "${sides[@]}"
for defect in $defects; do
    cells=()
    for side in "${sides[@]}"; do
        if [[ $side == serial && $serial_is_blind_to == *[[:space:]]"$defect"[[:space:]]* ]]; then
            cells+=(blind)
        else
            median "$side" "$defect"
        fi
    done
    row "$defect" "${cells[@]}"
done
