// The calls of CUDA's runtime and driver, as the toolkit's headers document them, and which faults
// each can have.
#pragma once

#include "core/fault.h"

// Those that the runtime and the driver number alike.
enum {
    CODE_OUT_OF_MEMORY = 2,
    CODE_NOT_INITIALISED = 3,
    CODE_SHUTTING_DOWN = 4,
    CODE_ECC = 214,
    CODE_NOT_READY = 600,
    CODE_ILLEGAL_ADDRESS = 700,
    CODE_ASSERT = 710,
    CODE_NOT_SUPPORTED = 801,
    CODE_UNKNOWN = 999,
};

enum call_role {
    ROLE_REPORTS = 1 << 0,  // only tells of an error; a fault must give its very name
    ROLE_SURVIVES = 1 << 1, // does not involve a device's state, so has no sticky error
    ROLE_RELEASES = 1 << 2,
    ROLE_RESETS = 1 << 3,
    ROLE_WAITS = 1 << 4, // for its stream or event; with neither, for the device
    ROLE_ASKS = 1 << 5,  // whether they are done
    ROLE_COPIES = 1 << 6,
    ROLE_FILLS = 1 << 7,
    ROLE_LAUNCHES = 1 << 8, // a kernel
    ROLE_LAUNCHES_GRAPH = 1 << 9,
    ROLE_RECORDS = 1 << 10,
    ROLE_CALLS_BACK = 1 << 11,
    ROLE_TAKES_DEVICE_MEMORY = 1 << 12,
    ROLE_TAKES_PINNED_MEMORY = 1 << 13,
};

#define NO_WORD (-1)

struct call {
    const char *name;
    int stream_word, event_word; // where its arguments hold them, or NO_WORD
    const int *codes;            // the errors that it may give, and then 0
};

// Sorted by name.
extern const struct call calls[];
extern const size_t call_count;

// The call behind an exported symbol such as cuMemcpyHtoD_v2_ptds, or NULL.
const struct call *call_of_symbol(const char *symbol);

bool call_is_of_driver(const struct call *call);

// A set of enum call_role. It takes some microseconds.
unsigned call_roles(const struct call *call);

// Whether the call counts as an occurrence for the fault, if the kernel is the right one.
bool call_suits(const struct call *call, unsigned roles, const struct fault *fault);

// The error with which FAULT_FAIL ends a call that suits it.
int call_code_for(const struct call *call, const struct fault *fault, uint64_t lot);

// Fails, saying why, if no call suits the fault.
bool calls_check_fault(const struct fault *fault, struct error *error);
