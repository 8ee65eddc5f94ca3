// Where an event came from. Besides the file, that is what its stock name tells, in any letter
// case:
//
//     run388769_ls0254_index000051_fu-c2b05-16-01_pid4080142.raw
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

struct origin {
    const char *file; // lent
    uint64_t index;   // among the events that the file gave, from 0

    // 0 or "" where the name does not tell.
    uint32_t run;
    uint32_t lumi;
    char host[256];
    uint32_t process_id;
};

struct origin origin_of(const char *file, uint64_t index);

// Whether the name ends in this, such as ".raw", in any letter case and before any ending of a
// compression.
bool origin_has_ending(const char *file, const char *ending);

// `file`, `index`, `run`, `host` and `pid`, null where unknown.
json_t *origin_to_json(const struct origin *origin);
