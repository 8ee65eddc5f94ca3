// The calls of a clean run, grouped by where they were made. A site is a call together with the
// whole chain of the user's functions above it, so each use of a wrapper is a site of its own.
#pragma once

#include <jansson.h>

struct site {
    const char *call, *kernel; // lent by the trace; the second may be NULL
    json_t *frames;            // as symbols_describe gives them, innermost first
    size_t telling_frames;     // as many as set it apart from the other sites
    size_t *calls;             // its places in the trace
    size_t call_count;
};

struct sites {
    struct site *items; // in the order of their first calls
    size_t count;
};

// `trace` holds the journal's records of calls. Those that cannot fail are left out.
struct sites sites_find(const json_t *trace);
void sites_free(struct sites *sites);

// "cudaMalloc in grab (job.cu:10), for main (job.cu:31)", to free().
char *site_text(const struct site *site);
