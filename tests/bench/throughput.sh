#!/usr/bin/env bash
# Executions a second of a libFuzzer campaign from collisions, with no defect on, against the serial
# build with the same engine and mutator; and two workers against one, which takes two idle cores.
# Settings: TIME (60 seconds), SEEDS (1 2 3), SIDES (as below; all), CORE.
# shellcheck source=tests/bench/common.bash
source "$(dirname "$0")/common.bash"

cmake --build build --target serial_baseline >&2

# campaign SIDE SEED TIME: the status, as JSON.
campaign() {
    local command=("${on_one_core[@]}" quench fuzz) options=(pipeline)
    case $1 in
    serial) options=(build/tests/bin/serial_baseline.so --check none) ;;
    bounds) options+=(--check bounds) ;;
    usual) ;;
    thorough) options+=(--thorough) ;;
    two-workers) command=(quench fuzz --jobs 2) ;;
    *) echo "there is no side $1" >&2 && exit 2 ;;
    esac
    rm -rf "$work/campaign"
    if ! "${command[@]}" "${options[@]}" --engine libfuzzer --corpus "$work/seeds" --seed "$2" \
        --time "$3" -o "$work/campaign" --json - 2>"$work/log"; then
        tail -n 5 "$work/log" >&2
        exit 1
    fi
}

sides=${SIDES:-serial bounds usual thorough two-workers}
for seed in ${SEEDS:-1 2 3}; do
    make_seeds "$seed"
    for side in $sides; do
        # The first fills the cache, so that no kernel is compiled on the clock.
        [[ -f $work/$side.json ]] || campaign "$side" "$seed" 2 >/dev/null
        campaign "$side" "$seed" "${TIME:-60}" >>"$work/$side.json"
    done
done

# mean_rate SIDE: null if that side has not run.
mean_rate() {
    [[ -f $work/$1.json ]] || { echo null && return; }
    jq --slurp 'map(.status | .executions / .seconds) | add / length' "$work/$1.json"
}

row campaign "a second" least most "for races" ratio against
for side in $sides; do
    against=serial
    [[ $side != two-workers ]] || against=usual
    mapfile -t cells < <(jq --slurp --argjson mean "$(mean_rate "$side")" \
        --argjson baseline "$(mean_rate "$against")" '
        map(.status)
        | ($mean, (map(.executions / .seconds) | min, max) | round),
          (if any(.checks | index("race")) then
              100 - 100 * (map(.unchecked_for_races) | add) / (map(.executions) | add) | round
           else 0 end),
          (if $baseline then $mean / $baseline * 100 | round / 100 else null end)' "$work/$side.json")
    row "$side" "${cells[@]::3}" "${cells[3]}%" "${cells[4]}" "$against"
done
