// A target with one fault of each kind. It expects an event to be a single FED of FAULTY_SIZE
// bytes; on any other, the fault that its defect names strikes.
#pragma once

#include "kernels/detector/linkage.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define FAULTY_SIZE 64

BEGIN_C_DECLARATIONS

enum device_fault {
    DEVICE_SOUND,
    DEVICE_ASSERT,
    DEVICE_OVERRUN,
    DEVICE_BAD_CALL,
    DEVICE_REFUSED_CALL
};

// Runs a kernel on FAULTY_SIZE bytes. False if a CUDA call failed.
bool faulty_launch(const uint8_t *bytes, enum device_fault fault);

// Takes the device memory, which the first launch does otherwise.
bool faulty_allocate(void);

// Takes pinned memory, for which the virtual GPU starts a thread.
bool faulty_pin(void);

END_C_DECLARATIONS
