// One event record of an FRD file, in any version: a header, the payload, and maybe padding.
#pragma once

#include "corpus/event.h"
#include "corpus/window.h"

#define FRD_FIRST_VERSION 2
#define FRD_LAST_VERSION 6

struct frd_record {
    uint64_t offset;
    uint32_t version;
    struct event_id id;    // as the header has it
    uint64_t payload, end; // offsets
    uint32_t padding;      // bytes after the end
    uint32_t checksum;
};

// Of the header that opens with these 4 bytes; 0 if none does.
uint32_t frd_version(const uint8_t *bytes);

// On failure the record's version is 0.
bool frd_read_header(struct window *window, uint64_t offset, struct frd_record *record,
                     struct error *error);

// Whether the payload, whose size is within the limit, is all there, and its trailers divide it
// into FEDs. `effort` grows with the work done.
bool frd_check_payload(struct window *window, const struct frd_record *record, uint64_t *effort,
                       struct error *error);

// For a payload that is all there; and unless the version is 2, that passed the check.
void frd_take_feds(struct window *window, const struct frd_record *record, struct event *event);
uint32_t frd_compute_checksum(struct window *window, const struct frd_record *record);
