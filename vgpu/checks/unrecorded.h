// Waits for an event that has not been recorded, which end at once. The first turn of a loop with
// two buffers counts on that, so the verdict waits: a note if the event is recorded later, or if
// there was no other work to wait for; a warning if nobody ever records it.
#pragma once

#include "vgpu/checks/deed.h"

// `index` is the event's device.
void unrecorded_wait(const void *event, int index, struct deed wait, bool others_are_busy);
void unrecorded_record(const void *event);

// It is too late for a record: of one event, or of those of a set of devices.
void unrecorded_close(const void *event);
void unrecorded_close_devices(uint32_t devices);

void unrecorded_forget_all(void);
