#!/usr/bin/env bash
# What is left of the saturated barrel and of the NaN fit, at full capacities, and the CPU time that
# it takes with the kernels compiled. It fails past 599 cells, 29 pixels or two minutes.
# Settings: CORE, and SEEDS (default "1 2 3").
# shellcheck source=tests/bench/common.bash
source "$(dirname "$0")/common.bash"

# measure TARGET DEFECT SCENARIO MEMBER LIMIT SEED
measure() {
    local folder=$work/$3-$6 TIMEFORMAT='%0U %0S' user system before after
    quench gen "$3" -o "$folder" --count 4 --seed "$6" &>/dev/null
    quench export "$folder"/*.case -o "$folder/raw" &>/dev/null
    local command=(quench minimize "$1" --defects "$2" -o "$folder.case")
    # The smaller checks have kernels of their own.
    quench replay "$1" --check hang,barrier "$folder/raw" &>/dev/null
    quench replay "$1" "$folder/raw" &>/dev/null
    read -r user system < <({ time "${on_one_core[@]}" "${command[@]}" "$folder"/raw/*.raw \
        --json "$folder.json" &>/dev/null; } 2>&1)
    { read -r after && read -r before; } < <(grep "\"$4\":" "$folder.json" | tr -dc '0-9\n')
    row "$2" "$6" "$before" "$after" "$(grep '"runs":' "$folder.json" | tr -dc 0-9)" $((user + system))
    ((after < $5 && user + system < 120))
}

row defect seed before after candidates seconds
for seed in ${SEEDS:-1 2 3}; do
    measure hcal pf-fractions hcal-saturated hcal_cells 600 "$seed"
    measure pixel fit-nan degenerate-hits pixels 30 "$seed"
done
