// Which bits of device memory nothing has set yet. Memory is named by the host's pointer to its
// backing. What the host can write directly (pinned, managed, registered) always counts as set, and
// these calls pass it over; so they do while the check is off.
#pragma once

#include <stddef.h>

// The range is as good as fresh, whatever it holds. A large one takes no room until it is touched.
void unset_forget(const void *host, size_t size);

// The range has been written.
void unset_define(const void *host, size_t size);
