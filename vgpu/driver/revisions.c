// This file takes addresses alone, and so does without cuda.h, which does not declare them all.
#include "vgpu/driver/revisions.h"

#include "core/memory.h"

#include <string.h>

#define X(name, version, per_thread, function) void function(void);
#include "driver_revisions.def"
#undef X

// The oldest first.
static const struct {
    const char *name;
    unsigned version;
    bool per_thread;
    void (*function)(void);
} revisions[] = {
#define X(name, version, per_thread, function) {#name, version, per_thread, function},
#include "driver_revisions.def"
#undef X
};

bool revision_exists(const char *name)
{
    return revision_find(name, ~0U, false);
}

void *revision_find(const char *name, unsigned version, bool per_thread)
{
    for (size_t i = COUNT_OF(revisions); i--;)
        if (revisions[i].version <= version && (per_thread || !revisions[i].per_thread) &&
            strcmp(revisions[i].name, name) == 0)
            return (void *)revisions[i].function;
    return NULL;
}
