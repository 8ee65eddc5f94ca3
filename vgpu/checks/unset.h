// Which bits of device memory nothing has set yet. Loads, stores and copies carry them along; they
// are reported where they come to matter, as enum unset_use lists.
//
// Memory is named by the host's pointer to its backing. What the host can write directly (pinned,
// managed, registered) always counts as set, and these calls pass it over; so they do while the
// check is off.
#pragma once

#include "vgpu/codegen/prelude/abi.h"

#include <stddef.h>

// The range is as good as fresh, whatever it holds. A large one takes no room until it is touched.
void unset_forget(const void *host, size_t size);

// The range has been written.
void unset_define(const void *host, size_t size);

// For when the check is switched on: what was written without it is not known.
void unset_define_all(void);

// Goes with a memmove between any two places.
void unset_copy(const void *to, const void *from, size_t size);

// Whether not a bit of the range is set.
bool unset_is_whole(const void *host, size_t size);

// For a thread whose innermost frame is new.
void unset_open_frame(const struct thread *thread);

// Gives each lane of the group what a vote, a match or a reduction makes of their offers.
void unset_combine(struct thread *lanes, uint32_t group, enum meeting_kind kind);

// A function of the driver's takes these bytes, which lie at a generic address.
void unset_use_memory(struct thread *thread, uint32_t site, enum unset_use use, const void *host,
                      uint32_t size, uint64_t address);

// Services. The first is for a load that met unset bits, and the second for a store that has some.
uint64_t unset_find_origin(struct thread *thread, uint32_t site, const uint8_t *at,
                           uint64_t address);
void unset_store(struct thread *thread, uint32_t site, uint8_t *at, bool global,
                 struct unset_value value);

// The load by which an unset value came into the running kernel.
struct unset_load {
    const struct place *place;
    uint64_t address;
    bool is_of_copy; // a kernel had stored the value there
    uint64_t source; // stands for the statement that first loaded it, and the allocation it read
};

struct unset_load unset_load_of(const struct thread *thread, uint32_t site, uint64_t origin);

// unset_report.c. A copy is not reported in an input in which its source has been.
void unset_begin_input(void);
void unset_use(struct thread *thread, uint32_t site, enum unset_use use, uint64_t origin);
void unset_report_download(const char *call, uint64_t address, uint64_t size);
