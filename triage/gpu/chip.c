#include "triage/gpu/chip.h"

#include "core/chart.h"
#include "core/control.h"
#include "core/json.h"
#include "core/memory.h"
#include "core/process.h"
#include "core/text.h"
#include "triage/gpu/probe.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

// A driver that has to wake many devices takes some seconds.
#define PROBE_SECONDS 120

#define DEFAULT_WATCHDOG_SECONDS 10
#define SANITIZER_SLOWDOWN 10

// The watchdog must come before the limit of the whole input, which cannot name a kernel.
#define WATCHDOG_SHARE 0.75

static struct answer {
    bool is_given, found;
    struct chip chip;
    struct error error;
} answers[VENUE_COUNT];

enum venue chip_venue_wanted(void)
{
    return strcmp(getenv(REHEARSAL_VARIABLE) ?: "", "1") == 0 ? VENUE_REHEARSAL : VENUE_GPU;
}

static void ask_child(enum venue venue, struct answer *answer)
{
    struct answer *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t child = shared == MAP_FAILED ? -1 : fork();
    if (child == 0) {
        signal(SIGALRM, SIG_DFL);
        alarm(PROBE_SECONDS);
        shared->found = probe_chip(venue, &shared->chip, &shared->error);
        shared->is_given = true;
        _Exit(EXIT_CLEAN);
    }
    if (child > 0) {
        TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
        *answer = *shared;
    }
    if (shared != MAP_FAILED)
        munmap(shared, sizeof *shared);
    if (!answer->is_given)
        fail_unsupported(&answer->error, "the driver gave no answer when asked for its devices");
    answer->is_given = true;
}

const struct chip *chip_find(enum venue venue, struct error *error)
{
    struct answer *answer = &answers[venue];
    if (!answer->is_given)
        ask_child(venue, answer);
    if (answer->found)
        return &answer->chip;
    *error = answer->error;
    fail_within(error, "--gpu");
    return NULL;
}

bool chip_pass_settings(const struct placement *placement, double seconds,
                        struct path_list *changes, struct error *error)
{
    if (placement->venue == VENUE_VIRTUAL) {
        path_list_add(changes, VENUE_VARIABLE);
        return true;
    }
    const struct chip *chip = chip_find(placement->venue, error);
    if (!chip)
        return false;
    double watchdog = placement->watchdog;
    if (watchdog == 0)
        watchdog = DEFAULT_WATCHDOG_SECONDS * (placement->sanitizer ? SANITIZER_SLOWDOWN : 1);
    if (seconds > 0)
        watchdog = MIN(watchdog, seconds * WATCHDOG_SHARE);
    path_list_add(changes, VENUE_VARIABLE "=%s", venue_names[placement->venue]);
    path_list_add(changes, WATCHDOG_VARIABLE "=%.0f", watchdog * 1000);
    path_list_add(changes, DEVICES_VARIABLE "=%d", MIN(chip->count, MAX_DEVICES));
    path_list_add(changes, COVERAGE_VARIABLE);
    // The watch waits by itself. A launch that hangs in the call would escape its watchdog.
    path_list_add(changes, "CUDA_LAUNCH_BLOCKING");
    return true;
}

static const struct chip *real_chip(enum venue venue)
{
    return venue == VENUE_GPU && answers[venue].found ? &answers[venue].chip : NULL;
}

json_t *chip_report(enum venue venue, json_t *document)
{
    const struct chip *chip = real_chip(venue);
    json_t *details = chip ? json_pack("{so si si si si}", "name", json_text(chip->name), "count",
                                       chip->count, "architecture", chip->architecture, "driver",
                                       chip->driver_version, "runtime", chip->runtime_version)
                           : json_null();
    json_object_update_new(document,
                           json_pack("{ss so}", "device", venue_names[venue], "chip", details));
    return document;
}

char *chip_words(enum venue venue)
{
    const struct chip *chip = real_chip(venue);
    return chip ? text_format("%s (sm_%d)", chip->name, chip->architecture)
                : text_copy(venue_words(venue));
}

void chip_print_scope(const struct placement *placement, const char *prefix, FILE *stream)
{
    char *words = chip_words(placement->venue);
    text_print(stream, "%son %s; checks: %s%s\n", prefix, words,
               placement->sanitizer ? "compute-sanitizer's " : "none but a chip's own",
               placement->sanitizer ?: "");
    free(words);
}
