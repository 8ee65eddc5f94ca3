// What the status of a call says of a device, as findings. The runtime and the driver number these
// errors alike. `kernel` is the bare name of what was launched, or NULL.
#pragma once

#include "core/finding.h"

// Whether the device has failed for good.
bool symptom_is_sticky(int status);

// For any error of the wait for a launch, with what was `printed` to standard error meanwhile.
struct finding symptom_of_fault(int status, const char *kernel, const char *printed);

// Whether a launch that gave this status was wrong in itself.
bool symptom_is_rejection(int status);
struct finding symptom_of_rejection(int status, const char *kernel);

// Why a launch that gave any other status cannot be made on this machine.
const char *symptom_of_obstacle(int status);

struct finding symptom_of_hang(const char *kernel, double seconds);
