// The record of a guilty event, which is JSON from the replay to the database.
// docs/error-streams.md lists its members.
#pragma once

#include "core/buffer.h"

#include <jansson.h>

// "run:lumi:event", also of one of its predecessors.
struct event_name {
    char text[64];
};
struct event_name guilty_event_name(const json_t *guilty);

// What counts as one crash, to free(): the process that left its file, or else that file.
char *guilty_crash_name(const json_t *guilty);

// Appends "fails alone", "fails only after 1:2:3", or the like.
void guilty_describe_need(const json_t *guilty, struct buffer *text);

// Appends one line with its file, its numbers and that need.
void guilty_describe(const json_t *guilty, struct buffer *text);

// Whether it was joined to a log that tells of another fault.
bool guilty_is_disputed(const json_t *guilty);
