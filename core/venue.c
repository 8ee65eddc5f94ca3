#include "core/venue.h"

#include "core/control.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

const char *const venue_names[VENUE_COUNT] = {"virtual", "gpu", "rehearsal"};

enum venue venue_named(const char *name)
{
    for (enum venue venue = 0; name && venue < VENUE_COUNT; venue++)
        if (strcmp(name, venue_names[venue]) == 0)
            return venue;
    return VENUE_VIRTUAL;
}

enum venue venue_of_process(void)
{
    return venue_named(getenv(VENUE_VARIABLE));
}

const char *venue_words(enum venue venue)
{
    static const char *const words[VENUE_COUNT] = {
        "the virtual GPU", "a GPU", "the virtual GPU, in a rehearsal with no hardware"};
    return words[venue];
}

// The search takes in what it depends on, so this holds for the libraries that only forward.
bool venue_library_is_virtual(void *library)
{
    return dlsym(library, CONTROL_SYMBOL);
}
