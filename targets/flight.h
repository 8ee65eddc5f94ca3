// One input on its way through the virtual GPU, and what is seen there. Under the quench command
// all of it goes through core/channel.h; alone, it goes to standard error.
#pragma once

#include "core/channel.h"
#include "core/control.h"
#include "core/venue.h"

// From best to worst.
enum outcome {
    OUTCOME_CLEAN,
    OUTCOME_WARNING,
    OUTCOME_KNOWN_ERROR, // the campaign has its signature already, or it follows from injected
                         // damage
    OUTCOME_ERROR,
    OUTCOME_REFUSED, // the virtual GPU cannot run this code, so nothing was checked
};

struct flight {
    const struct control *control; // the virtual GPU's, or else the watch's
    enum venue venue;
    struct channel *channel;     // NULL if the program runs alone
    struct channel_state *state; // alone, one that nobody else sees
    int output;                  // the channel's file for a process's last words
    enum outcome outcome;        // so far, in this process
    const char *path;            // of the input, for the findings that are printed; or NULL
};

extern struct flight flight;

// Says why the target cannot go on, and exits.
_Noreturn void flight_give_up(const struct error *error);

// Opens the channel and listens to the virtual GPU. Call it before the code under test can run.
void flight_connect(void);

// Compiles the kernels, and gives up if anything has gone wrong by now.
void flight_prepare(void);

// The environment of the present batch, for bytes that come from an engine.
struct environment flight_batch_environment(void);

// Between these two a death is the input's fault, and standard error is kept to explain it.
void flight_begin(const uint8_t *bytes, size_t size, const struct environment *environment);
void flight_end(void);

// Runs all queued work, and adds the launches since the last call to the state.
void flight_drain(void);

// Tells the engine, and the command if it asks, of a feature (core/features.h).
void flight_reach(uint32_t feature);

// Leaves this process's launches until now out of the count.
void flight_forget_launches(void);

// Reports a failure that the code under test names itself, unless it is the echo of a fault,
// injected or not.
void flight_report(const char *message);

// For a replay program under the command: returns, with the path of the file to run, once asked to.
const char *flight_wait_for_request(void);
