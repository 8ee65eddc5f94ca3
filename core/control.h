// How a harness steers the virtual GPU from inside the process. The stand-in runtime exports one
// `struct control` under CONTROL_SYMBOL; look it up with dlsym, since NVIDIA's runtime has none.
#pragma once

#include "core/checks.h"
#include "core/environment.h"
#include "core/finding.h"
#include "core/gauge.h"

#define CONTROL_SYMBOL "quench_control_1"

// What the stand-in reads at load, for programs that have no harness. Each is a decimal number.
#define SCHEDULE_VARIABLE "QUENCH_SCHEDULE"
#define STEP_BUDGET_VARIABLE "QUENCH_STEP_BUDGET"
#define DEVICES_VARIABLE "QUENCH_DEVICES" // from 1, the default, to MAX_DEVICES

#define MAX_DEVICES 16

// And one of fill_names and of fusing_names.
#define FILL_VARIABLE "QUENCH_FILL"
#define FUSING_VARIABLE "QUENCH_FUSING"

// And an extended regular expression: only kernels whose name or declaration it matches are
// checked.
#define KERNELS_VARIABLE "QUENCH_KERNELS"

// And a list for checks_parse.
#define CHECKS_VARIABLE "QUENCH_CHECKS"

// Each is called with the finding or the text lent for the call, and makes no CUDA call.
struct control_listener {
    void (*found)(const struct finding *finding);
    void (*refused)(const char *what);

    // Before and after a kernel is compiled or loaded, on that thread. It may be NULL.
    void (*compiling)(bool begins);

    // For each write that went furthest into a buffer in a launch. It may be NULL.
    void (*measured)(const struct reading *reading);

    // For each feature (core/features.h) of a launch. It may be NULL.
    void (*reached)(uint32_t feature);

    // Marks are numbers like features, but coarser: an edge, taken once or more often in a launch;
    // and two steps of the host in a row, such as a copy and then a launch in another stream. It
    // may be NULL.
    void (*marked)(uint32_t mark);
};

// For a harness around a program that reads its events by itself. No two calls overlap.
struct control_follower {
    // Gives a tag for the work that the calling thread is queuing.
    uint32_t (*queued)(bool is_kernel);

    // Around each turn of such work. If the first is false, a kernel is left out. If the second is
    // true, the program never learns that the device has failed.
    bool (*begins)(uint32_t tag);
    bool (*ends)(void);

    // Around the listener's `found`. The second also follows its `refused`.
    void (*before_report)(void);
    void (*after_report)(void);
};

struct control {
    // Compiles and loads every registered kernel, so that no input pays for it. One that is refused
    // fails only when it is launched.
    bool (*prepare)(struct error *error);

    // From now on findings and refusals go to `listener` alone, not to the journal or a terminal.
    void (*listen)(const struct control_listener *listener);

    // Loop iterations that the threads of one block may take together before it counts as hung.
    // STEP_BUDGET_VARIABLE overrides it.
    void (*set_step_budget)(uint64_t steps);

    // Starts an input: drops queued work, clears a sticky error, and restarts addresses and seeds.
    // Live allocations, streams and events stay, so a target can free them after a fault.
    // Kernels that this environment needs in another translation are compiled before it returns.
    void (*begin_input)(const struct environment *environment);

    // Runs all queued work.
    void (*drain)(void);

    // Kernels launched by this process so far.
    uint64_t (*launch_count)(void);

    // In place of those of CHECKS_VARIABLE. Call it while no work is queued, or just before
    // begin_input. Kernels follow there, in prepare, or at their next launch.
    void (*set_checks)(check_set checks);

    // The allocations, streams and events that have not been given back, if CHECK_LEAK is on.
    uint64_t (*loan_count)(void);

    // In place of DEVICES_VARIABLE, and in its range. Call it before any device is used.
    void (*set_device_count)(unsigned count);

    // The follower is lent for good.
    void (*follow)(const struct control_follower *follower);

    // Takes this schedule and fusing, restarts the seeds, and tells each warning once more. Unlike
    // begin_input it may be called while work is queued, and by a follower.
    void (*begin_event)(const struct environment *environment);

    // Runs all queued work, and says whether a forked child could go on in this process's place:
    // it has no second thread but the virtual GPU's own, which start again.
    bool (*ready_for_fork)(void);
};
