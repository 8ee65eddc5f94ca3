// Runs inputs through a target's library, for any engine.
#pragma once

#include "targets/flight.h"
#include "targets/library.h"

// Opens the target and compiles its kernels. On failure it says why and exits.
const struct library *harness_start(void);

// The same in two steps, of which only the second may start CUDA. It does nothing a second time.
void harness_load(void);
void harness_set_up(void);

// Runs the bytes of an engine, and aborts unless the engine may go on. False if the input must be
// kept out of the corpus.
bool harness_fuzz(const uint8_t *bytes, size_t size);

// Runs the last of those once more, if its first look (targets/looks.h) calls for that.
void harness_look_again(void);

// Runs the input in a file. If that cannot be read, it says why and exits.
enum outcome harness_replay(const char *path);

// Whether the last input has left this process unfit for another.
bool harness_is_spent(void);

// For a target's custom mutator. Each engine defines it.
size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t capacity);

// The two calls through which libFuzzer, and AFL++'s driver, come here.
int LLVMFuzzerInitialize(int *argument_count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);
