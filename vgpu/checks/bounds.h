// Every access that a kernel's inline check does not pass comes here: to be found good, which may
// widen the region that needs no asking, or to be reported.
#pragma once

#include "core/finding.h"
#include "vgpu/device/program.h"

// How far a buffer was used is known to one part in this many.
#define HEADROOM_STEPS 32

// Around each stretch in which a kernel runs. Closing tells how far into each buffer it got.
void bounds_open(struct kernel *kernel);
void bounds_close(struct kernel *kernel);

// The host's pointer for the access that the site makes. A fault does not return.
void *bounds_locate(struct thread *thread, uint32_t site, uint64_t address);

// The same for reads that a system call makes at generic addresses. A string is cut to fit.
const void *bounds_read(struct thread *thread, uint32_t site, uint64_t address, uint32_t size);
void bounds_read_string(struct thread *thread, uint32_t site, uint64_t address, char *text,
                        size_t capacity);

// Where `length` bytes at `offset` lie with respect to a buffer of `size` bytes.
void bounds_describe_place(uint64_t offset, uint64_t length, uint64_t size, const char *buffer,
                           char *text, size_t capacity);

// "4 bytes past the end of allocation 3 (400 bytes)", for an access that misses every live one.
enum finding_kind bounds_explain_global(uint64_t address, uint64_t size, char *text,
                                        size_t capacity);
