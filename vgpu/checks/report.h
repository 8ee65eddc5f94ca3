// Where findings and refusals go: to a harness that listens, else to the journal, else to
// standard error.
#pragma once

#include "core/control.h"
#include "vgpu/device/program.h"

// NULL if no harness listens.
extern const struct control_listener *report_listener;
extern const struct control_follower *report_follower;

// In a rehearsal (core/venue.h) it gives only what a chip would: errors, and an assertion's line.
extern bool report_is_bare;

// The innermost place of the user's own, at the site or in a caller; and the site that has it.
uint32_t report_site(const struct thread *thread, uint32_t site);
const struct place *report_place(const struct thread *thread, uint32_t site);

// An object with `kernel`, `entry`, `file`, `line` and `statement`, as a finding has them.
json_t *report_place_to_json(const struct place *place, const char *entry);

// Where something happened. A place in the host has only a function, and perhaps a statement.
struct witness {
    const struct place *place;
    const char *entry; // the kernel that was launched, or NULL
    bool has_thread;
    uint32_t block[3], thread[3];
};

struct witness report_witness(const struct thread *thread, const struct place *place);

// A finding for `first`, and for `second` unless that is NULL. Its strings are lent.
struct finding report_draft(enum finding_kind kind, const struct witness *first,
                            const struct witness *second);

// Gives it a signature and tells of it. A warning or a note is told once in an input.
void report_deliver(struct finding finding);
void report_begin_input(void);

// Both of those, for a warning or a note. The run goes on.
void report_suspect(enum finding_kind kind, enum severity severity, const struct witness *first,
                    const struct witness *second, const char *format, ...) PRINTF_LIKE(5);

// Each of these fails the device and abandons the running grid.
_Noreturn void report_failure(struct finding finding);
_Noreturn void report_fault(const struct thread *thread, uint32_t site, enum finding_kind kind,
                            const char *format, ...) PRINTF_LIKE(4);

struct assertion {
    char text[4096], file[4096], function[16384];
    uint32_t line;
};

_Noreturn void report_assertion(const struct thread *thread, uint32_t site,
                                const struct assertion *assertion);

// An error of the host's in using a kernel or an API call. The device goes on working.
void report_host_fault(enum finding_kind kind, const char *culprit, const char *format, ...)
    PRINTF_LIKE(3);

// Around the compilation of a kernel, whose time must not count against the program.
void report_compiling(bool begins);

// Something that the virtual GPU cannot do. Each is told once.
void report_refusal(const char *what);

// The same for a limit that a running grid meets, which fails the device.
_Noreturn void report_limit(const char *what);

// Tells the journal of the launches since it last heard; with `final`, of the headroom too.
void report_launches(struct kernel *kernel, bool final);

// Tells a harness how far into a buffer the site got in this launch.
void report_reach(const struct kernel *kernel, uint32_t site, struct fullness fullness);
