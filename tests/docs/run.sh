#!/bin/bash
# run.sh BLOCK: runs the block among the files of prepare.sh. Every command must succeed. The
# functions below stand before the real programs, and only make a run short and give it a fault.
# shellcheck disable=SC2154,SC2317 # the test sets build and prepared, and the block calls them
set -euo pipefail
cd "$(dirname "$1")"
export HOME=$PWD PATH=$prepared/installed/bin:${CUDACXX%/*}:$PATH

# The bundled pipeline is correct, so the events of the error stream fail only with these.
DEFECTS=hcal-soi-shift,hcal-null-id,pf-fractions

# What stands for the word after this option, or for a word that is only a placeholder.
shortened() {
    local option=$1 word=$2
    case $option:$word in
    --start-up:*) echo 0 ;;
    --count:* | --jobs:* | --schedules:* | --tasks:*) echo 2 ;;
    --mark:*) echo "$(basename "$(compgen -G 'night/workers/*/buckets/*' | head -n 1)")=${word#*=}" ;;
    */NAME.case) compgen -G "${word%NAME.case}*.case" | head -n 1 ;;
    *) printf '%s\n' "$word" ;;
    esac
}

quench() {
    local words=() added=() word previous='' line=" $* " status=0
    for word in "${@:2}"; do
        words+=("$(shortened "$previous" "$word")")
        previous=$word
    done
    case $1$line in
    *" --help "*) ;;
    fuzz*) added=(--runs 10) ;;
    submit*) added=(--dry-run --runs 10) ;;
    minimize*) added=(--time 1s) ;;
    esac
    [[ $1 != @(fuzz|submit) || $line != *" "@(pipeline|hcal)" "* || $line == *" --corpus "* ]] ||
        added+=(--corpus cases)
    [[ $1 != @(replay|minimize) || $line != *" pipeline "* || $line == *" --defects "* ]] ||
        added+=(--defects "$DEFECTS")
    command quench "$1" "${added[@]}" "${words[@]}" || status=$?
    # No batch system is here to start a task.
    [[ $line != " submit slurm "* || $status != 0 ]] || SLURM_ARRAY_TASK_ID=0 night/batch/1/task.sh
    # Status 1 says that something was found.
    return $((status == 1 ? 0 : status))
}

afl-fuzz() {
    AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES=1 AFL_SKIP_CPUFREQ=1 AFL_NO_AFFINITY=1 AFL_FAST_CAL=1 \
        AFL_NO_UI=1 command afl-fuzz -E 10 "$@"
}

build/lib/quench/targets/hcal-libfuzzer() {
    "$build/lib/quench/targets/hcal-libfuzzer" -runs=10 "$@"
}

journalctl() {
    echo 'kernel: NVRM: Xid (PCI:0000:3b:00): 31, pid=4000, name=job, Ch 00000008, MMU Fault'
}

# Nothing may reach beyond this folder.
for program in apt apt-get curl rsync scp ssh sudo wget; do
    eval "$program() { echo 'list a block that uses $program in unrun.def' >&2 && return 2; }"
done

if [[ -d $prepared ]]; then
    cp -a "$prepared/files/." .
    # A block starts a campaign, or looks at one.
    grep -qE -e '-o night( |$)' block.sh || cp -a "$prepared/night" .
    ! grep -q -e --frd block.sh || ln -sf "$build/bin/stand-in-job" job
    grep -q -e --install block.sh || ln -s "$prepared/installed" .local
fi
set -x
# shellcheck source=/dev/null
source ./block.sh
