// FRD, the .raw files of the CMS data acquisition: an optional file header, then event records.
// A record is a header and FED blocks end to end, whose lengths only their trailers tell.
#pragma once

#include "corpus/event.h"

// A file in the making. Its name stands for the run and lumisection of all its events.
struct frd_file {
    uint32_t run;
    uint32_t lumi;
    uint32_t event_count;
    struct buffer bytes; // a whole file after each frd_append
};

// Adds the event's FEDs as they are, less the empty ones, which stock readers take for absent.
// If a stock reader could not get them back, the error is EXIT_UNSUPPORTED and nothing is added.
bool frd_append(struct frd_file *file, const struct event *event, struct error *error);

// Writes it under its stock name, such as run000001_ls0001_index000000.raw, at the first index
// that is free or holds these very bytes. Gives the path, to free(), or NULL.
char *frd_save(const struct frd_file *file, const char *folder, struct error *error);

uint32_t frd_crc32c(const uint8_t *bytes, size_t size);
