// One pass of a framework job over one FRD file: in a new start, or in a fork of the last one.
#pragma once

#include "triage/jobs/file.h"
#include "triage/runner.h"

struct job_sighting {
    struct finding finding;
    uint32_t tag; // as in core/job_state.h
    bool is_death;
};

struct job_pass {
    struct job_sighting *sightings; // as they came
    size_t sighting_count;
    struct buffer credits; // records of struct job_credit
    uint32_t lines;        // progress lines
    uint32_t doubt;        // how many other events may be in flight beside one
    double seconds;        // from the first event on
    bool is_whole;         // the job went on to a good end, though errors may have been hidden
    bool is_cut_short;     // by an interrupt, or the runner's `tend`
};

// What a runner keeps from pass to pass.
struct job_session {
    struct progress_counter progress;
    int output;
    char *path;         // of the file
    uint32_t run, lumi; // in its name
    enum fill fill;     // of the start-up that waits to fork
    bool has_lines;     // the job has printed some
    bool has_worked;    // it has got as far as an event
    bool is_sound;      // its start-up and its end are known to do no harm
    double lead;        // seconds from the beginning of the last pass to its first event
    double shortest_lead, longest_lead;
    double start_up; // seconds that the last new start took
    uint64_t starts;
};

bool job_session_open(struct runner *runner, struct job_session *session, struct error *error);
void job_session_close(struct job_session *session);

// Whether a pass costs little more than its events.
bool job_is_quick(const struct runner *runner, const struct job_session *session);

// The events of one pass are of one run.
struct job_order {
    const struct job_event *events;
    size_t count;
    uint32_t run;
    struct environment environment;
    bool forgives; // the job is kept from learning of device errors that it has had before
};

// Fails if the job does so with no event to blame, or does not open the file. A pass that was cut
// short holds what was seen. Free the pass whatever the result.
bool job_pass_run(struct runner *runner, struct job_session *session, const struct job_order *order,
                  struct job_pass *pass, struct error *error);
void job_pass_free(struct job_pass *pass);
