// The case: all that it takes to repeat a run. case.proto describes the stored form.
#pragma once

#include "core/environment.h"
#include "corpus/event.h"
#include "corpus/origin.h"

#define CASE_VERSION 1
#define CASE_MAX_SIZE ((size_t)256 << 20)
#define CASE_MAX_EVENTS 1024
#define CASE_MAX_FEDS 262144 // in all its events together

// {0} holds nothing and has the default environment. A valid case has at least one event.
struct fuzz_case {
    struct event *events; // grown with APPEND
    size_t event_count;
    struct environment environment;
};

// True if these bytes open as a case does, or are cut off within that opening.
bool case_recognise(const uint8_t *bytes, size_t size);

// Takes any bytes. An error names the offset; what a later version wrote is EXIT_UNSUPPORTED.
// On failure the case is {0}.
bool case_decode(const uint8_t *bytes, size_t size, struct fuzz_case *decoded, struct error *error);

// Replaces the content of `bytes`. Equal cases give equal bytes. Limits are not checked here.
void case_encode(const struct fuzz_case *input, struct buffer *bytes);

// The same with a note of where the case came from, which the two above drop. The file of a decoded
// origin is to free(), and NULL if the case has none.
bool case_decode_noted(const uint8_t *bytes, size_t size, struct fuzz_case *decoded,
                       struct origin *origin, struct error *error);
void case_encode_noted(const struct fuzz_case *input, const struct origin *origin,
                       struct buffer *bytes);

// The same on files, whose paths the errors name. A case past a limit is not written.
bool case_read(const char *path, struct fuzz_case *decoded, struct error *error);
bool case_write(const char *path, const struct fuzz_case *input, struct error *error);

// Whether case_decode would take this case, encoded in `size` bytes.
bool case_check_limits(const struct fuzz_case *input, size_t size, struct error *error);

// The others keep their order.
void case_remove_event(struct fuzz_case *input, size_t index);

void case_free(struct fuzz_case *input);
