#include "triage/pulse.h"

#include "triage/document.h"

#include <limits.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define PULSE_VERSION 1
#define PULSE_FILE "pulse.json"

#define FADING_SECONDS 90

struct pulse pulse_read(const char *home)
{
    json_t *json;
    document_read(home, PULSE_FILE, &json, &(struct error){0});
    struct pulse pulse = {.submission = json_get_count(json, "submission"),
                          .at = json_get_count(json, "at"),
                          .starts = json_get_count(json, "starts"),
                          .earlier_seconds =
                              json_number_value(json_object_get(json, "earlier_seconds")),
                          .earlier_executions = json_get_count(json, "earlier_executions")};
    const char *name = json_get_text(json, "state");
    for (enum task_state state = 0; name && state < TASK_STATES; state++)
        if (strcmp(name, task_state_names[state]) == 0)
            pulse.state = state;
    json_decref(json);
    return pulse;
}

bool pulse_write(const char *home, struct pulse *pulse, struct error *error)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, HOST_NAME_MAX);
    pulse->at = (uint64_t)time(NULL);
    json_t *json = json_pack("{si sI ss sI so sI sf sI}", "version", PULSE_VERSION, "submission",
                             (json_int_t)pulse->submission, "state", task_state_names[pulse->state],
                             "at", (json_int_t)pulse->at, "host", json_text(host), "starts",
                             (json_int_t)pulse->starts, "earlier_seconds", pulse->earlier_seconds,
                             "earlier_executions", (json_int_t)pulse->earlier_executions);
    return document_write(home, PULSE_FILE, json, error);
}

bool pulse_has_faded(const struct pulse *pulse)
{
    return pulse->state == TASK_RUNNING && pulse->at + FADING_SECONDS < (uint64_t)time(NULL);
}
