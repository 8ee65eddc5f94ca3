// NVIDIA's runtime and driver on this machine, and how a target is made to run on them.
#pragma once

#include "core/file.h"
#include "core/venue.h"

#include <jansson.h>
#include <limits.h>

// The user's: the path of the runtime to take; and, if it is 1, that --gpu is to be a rehearsal.
#define RUNTIME_VARIABLE "QUENCH_CUDART"
#define REHEARSAL_VARIABLE "QUENCH_GPU_REHEARSAL"

// The driver maps its memory into the range that ASan would keep empty.
#define CHIP_ASAN_OPTIONS "protect_shadow_gap=0"

// Where a target or a program runs. {0} is the virtual GPU.
struct placement {
    enum venue venue;
    double watchdog;       // the seconds that a launch may take; 0 for the default
    const char *sanitizer; // lent: the tool of compute-sanitizer that wraps a target; or NULL
};

struct chip {
    char name[256];                           // of the first device
    int count, architecture;                  // 90 for sm_90
    int driver_version, runtime_version;      // 13000 for CUDA 13.0
    char runtime[PATH_MAX], driver[PATH_MAX]; // the libraries
};

// What --gpu stands for.
enum venue chip_venue_wanted(void);

// NULL, with EXIT_UNSUPPORTED and the reason, if no kernel can run there. The first call for a
// venue asks in a child, so that this process never starts CUDA; make it before there are threads.
const struct chip *chip_find(enum venue venue, struct error *error);

// Adds what the watch reads to changes of the environment, or for the virtual GPU removes it.
// `seconds` is the limit of a whole input or program, or 0.
bool chip_pass_settings(const struct placement *placement, double seconds,
                        struct path_list *changes, struct error *error);

// Sets `device`, and `chip`, which is null unless a real one was found. Gives the document back.
json_t *chip_report(enum venue venue, json_t *document);

// For a person, after "on", and to free(): the chip's name if a real one was found.
char *chip_words(enum venue venue);

// The line of a report that stands in place of the checks.
void chip_print_scope(const struct placement *placement, const char *prefix, FILE *stream);
