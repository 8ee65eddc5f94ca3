#!/usr/bin/env bash
# What `quench triage` takes for a night's logs, beside `grep -c`, in CPU time. Each log has 1 MB:
# events and warnings, a crash at some depth, and the stacks of 32 threads. Then one line of 100 MB.
# Settings: CORE, LOGS (1000).
# shellcheck source=tests/bench/common.bash
source "$(dirname "$0")/common.bash"

mkdir "$work/logs"
awk -v logs="${LOGS:-1000}" -v folder="$work/logs" '
    function say(line) { print line >file; size += length(line) + 1 }
    function events(limit) {
        while (size < limit) {
            say("Begin processing the " ++event "th record. Run " run ", Event " event \
                ", LumiSection 7 on stream 3 at 03-Mar-2025 10:20:30.123 CET")
            if (event % 4) continue
            say("%MSG-w Seeding:  SeedMaker:hltSeeds 03-Mar-2025 10:20:30 CET Run: " run " Event: " event)
            say("The fit of " event % 97 " hits failed with an invalid error matrix; the seed is dropped")
            say("%MSG")
        }
    }
    /^@@ / { made++; next }
    made { text[made] = text[made] $0 "\n" }
    END {
        srand(1)
        for (job = 0; job < logs; job++) {
            file = folder "/" job ".log"; size = 0; run = 400000 + job % 5
            events(rand() * 800000)
            say(text[job % made + 1] "-----")
            events(800000)
            for (thread = 32; size < 1000000; thread--) {
                say("Thread " thread " (Thread 0x154751900640 (LWP 4701) \"cmsRun\"):")
                say("#0  0x000015474c15a111 in sig_pause_for_stacktrace () from /opt/lib/plugin.so")
                say("#1  <signal handler called>")
                for (frame = 2; frame < 32; frame++)
                    say("#" frame " 0x00007feb2421613c in edm::WorkerT<edm::global::EDProducerBase>::" \
                        "implDo(edm::EventTransitionInfo const&) () from /cvmfs/cms.cern.ch/" \
                        "el8_amd64_gcc12/cms/cmssw/CMSSW_15_0_4/lib/el8_amd64_gcc12/libFWCoreFramework.so")
            }
            close(file)
        }
    }' tests/triage/made.logs
{
    head -c 100000000 /dev/zero | tr '\0' x
    grep -m 1 'Assertion `' tests/triage/made.logs
} >"$work/line"

# measure NAME COMMAND...: the least of three runs, each within 200 MB of address space.
measure() {
    local TIMEFORMAT='%U %S'
    for _ in 1 2 3; do
        (
            [[ $2 == grep ]] || ulimit -v 200000
            time "${on_one_core[@]}" "${@:2}" >"$work/output" || (($? == 1))
        ) 2>>"$work/times"
    done
    row "$1" "$(awk '{ print $1 + $2 }' "$work/times" | sort -g | head -n 1)"
    rm "$work/times"
}

row "$(du -sm --apparent-size "$work/logs" | cut -f 1) MiB of logs" seconds
measure 'grep -c' grep -c Assertion "$work"/logs/*
measure triage quench triage "$work/logs"
head -n 1 "$work/output"
measure 'triage, one line' quench triage "$work/line"
head -n 1 "$work/output"
