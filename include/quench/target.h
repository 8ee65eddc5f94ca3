// What a fuzz target defines. A target is a shared library that has either quench_target_event or
// libFuzzer's LLVMFuzzerTestOneInput. The other functions are optional, for both kinds.
#ifndef QUENCH_TARGET_H
#define QUENCH_TARGET_H

#include <quench/event.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

enum quench_detector { QUENCH_PIXEL = 1, QUENCH_HCAL = 2, QUENCH_ECAL = 4 };

// Later versions add members at the end only.
struct quench_setup {
    const char *defects;    // the value of --defects, or NULL
    const char *conditions; // the folder of --conditions, or NULL

    // The detectors whose FEDs are mutated. It starts as all; set it to those that the code reads.
    unsigned detectors;
};

// How many devices the target is to see, from 1 to 16. It is asked before anything else runs.
unsigned quench_target_devices(void);

// Runs once, before any input. Returns NULL, or the reason why the target cannot start.
const char *quench_target_open(struct quench_setup *setup);

// Reconstructs one event, whose bytes last until its queued work has run. Returns NULL, or a
// message that becomes a finding. Faults on the device are found whatever it returns.
const char *quench_target_event(const struct quench_event *event);

// Runs after each input, also one that ended in a device fault, and forgets it. Without this
// function, each such fault costs a new process. Code that keeps nothing can leave it empty.
void quench_target_reset(void);

// Runs before each input. Divide each fixed capacity by 2 to the power of `shift`, so that small
// inputs reach the code that deals with overflow. The shift is part of the input, and mostly 0.
void quench_target_shrink(unsigned shift);

// A known fault that the target puts back when `quench_setup.defects` names it.
struct quench_defect {
    const char *name;
    const char *restores; // one line, or NULL
    const char *thread;   // the address of the incident's public record, or NULL
    int modelled;         // not 0 if the real cause or trigger is not known
};

// For `quench defects`, which does not open the target. Counts from 0; NULL after the last.
const struct quench_defect *quench_target_defect(size_t index);

// Two numbers of a column agree if they differ by at most `absolute`, plus `relative` times the
// larger magnitude. NaN agrees with NaN alone.
struct quench_column {
    const char *name;
    double absolute, relative;
};

// Later versions add members at the end only. Both functions copy what they are given.
struct quench_results {
    // Opens the table of a stage, with 1 to 32 columns. Up to `stray_share` of its rows may have no
    // match in another run, as when rounding carries an item across a cut. Between fusings and
    // between builds, that number of rows is rounded up.
    void (*stage)(const char *name, const struct quench_column *columns, size_t column_count,
                  double stray_share);

    // Adds a row to it, with a number for each column. Rows may come in any order: Quench sorts
    // them from the first column on, so start with those that identify a row exactly.
    void (*row)(const double *values);
};

// Lists the canonical result of the last event or input, stage by stage, earliest first. It must
// not depend on the schedule, or on what fresh memory holds. Quench asks for it when it compares
// two runs, and on a real GPU to guide the fuzzer, but never after a fault.
void quench_target_results(const struct quench_results *results);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
