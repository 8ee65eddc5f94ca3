#!/usr/bin/env bash
# With no defect on, every scenario replays clean and ten minutes of fuzzing find nothing. What
# they do find is a bug in the pipeline, and the campaign is then kept in build/.
# Settings: TIME (10m), SEED (1).
# shellcheck source=tests/bench/common.bash
source "$(dirname "$0")/common.bash"

for scenario in collisions quiet heavy-ion cosmics hcal-saturated degenerate-hits empty; do
    quench gen "$scenario" -o "$work/scenarios" --count 20 --seed "${SEED:-1}" &>/dev/null
done
quench replay pipeline "$work/scenarios"

make_seeds "${SEED:-1}"
campaign=$(mktemp -d build/clean-XXXX)
quench fuzz pipeline --engine both --jobs 2 --time "${TIME:-10m}" --seed "${SEED:-1}" \
    --corpus "$work/seeds" -o "$campaign"
rm -rf "$campaign"
