// Runs cases through a target on the virtual GPU, for any engine. Under the quench command all
// that it sees goes through core/channel.h; alone, it goes to standard error.
#pragma once

#include "core/channel.h"

// From best to worst.
enum harness_outcome {
    OUTCOME_CLEAN,
    OUTCOME_WARNING,
    OUTCOME_KNOWN_ERROR, // the campaign has its signature already
    OUTCOME_ERROR,
    OUTCOME_REFUSED, // the virtual GPU cannot run this code, so nothing was checked
};

// Opens the target and compiles its kernels. On failure it says why and exits.
void harness_start(void);

// Runs the bytes of an engine, and aborts unless the engine may go on. False if the input must be
// kept out of the corpus.
bool harness_fuzz(const uint8_t *bytes, size_t size);

// Runs the case in a file. If that cannot be read, it says why and exits.
enum harness_outcome harness_replay(const char *path);

// NULL if the binary runs alone.
struct channel *harness_channel(void);
