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

row campaign "a second" least most "for races" "to serial"
serial=
for side in $sides; do
    mapfile -t cells < <(jq --slurp --argjson serial "${serial:-null}" '
        map(.status) | map(.executions / .seconds) as $rates | ($rates | add / length) as $mean
        | ($mean, ($rates | min, max) | . * 10 | round / 10),
          (if any(.checks | index("race")) then
              100 - 100 * (map(.unchecked_for_races) | add) / (map(.executions) | add) | round
           else 0 end),
          ($mean / ($serial // $mean) * 100 | round / 100)' "$work/$side.json")
    [[ $side != serial ]] || serial=${cells[0]}
    row "$side" "${cells[@]::3}" "${cells[3]}%" "${cells[4]}"
done
