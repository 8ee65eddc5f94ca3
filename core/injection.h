// How a harness, the layer of faults (injectors/faults) and the virtual GPU work together. The
// layer sees each call of the program, so it alone counts and decides. What must happen inside a
// device, it hands to the virtual GPU. Each finds the other by dlsym.
#pragma once

#include "core/environment.h"

#define INJECTOR_LIBRARY "libquench-faults.so"
#define INJECTOR_SYMBOL "quench_injector_1"
#define STRIKES_SYMBOL "quench_strikes_1"

// If this is set, the layer writes a record of every call to the journal.
#define TRACE_VARIABLE "QUENCH_TRACE_CALLS"

// The layer exports one. Until `listen` is called it follows INJECT_VARIABLE and tells the journal.
struct injector {
    // `fired` gets the index of a fault each time that it takes effect, and makes no CUDA call.
    void (*listen)(void (*fired)(unsigned index));

    // Faults fire between these two. Counters, limits and sticky errors start afresh.
    void (*begin_input)(const struct environment *environment);
    void (*end_input)(void);
};

// A fault that is due at a call.
struct strike {
    const struct fault *fault; // good until the next input
    uint64_t lot;
    void (*landed)(const struct fault *fault); // for when it really takes effect
};

// The virtual GPU exports one. The strikes are lent, and are meant for what the calling thread asks
// for until it offers others, or none.
typedef void strikes_offer_function(const struct strike *strikes, size_t count);
