// The smallest input that shows a finding. It shrinks under the checks that the finding needs, and
// confirms the result in a new process under all of the target's.
#pragma once

#include "corpus/occupancy.h"
#include "triage/runner.h"

// Another error that a candidate gave, with the last input that did.
struct encounter {
    struct finding finding;
    struct input input;
};

struct minimization {
    // Set these, and leave the rest zero.
    const struct target *target;
    const struct cabling *cabling;
    double seconds; // for shrinking; compiling and confirming come on top
    bool aimed;     // a warning's factor is varied even where a replay would see no call for it
    void *context;
    bool (*tend)(void *context, struct error *error); // as in triage/runner.h; or NULL
    void (*gained)(void *context, const struct input *best, const char *parts); // or NULL

    // What came of it.
    struct input best;
    struct observation seen; // the goal, as `best` shows it if that is confirmed
    json_t *companions;      // the signatures of all else that `best` shows, as keys
    struct encounter *encounters;
    size_t encounter_count;
    uint64_t runs;  // candidates tried
    bool complete;  // no single part can be taken from `best`
    bool confirmed; // false only if it was interrupted, or `tend` ended it
};

// The maps that the target is given. Those of a user's target may have a format of their own, and
// then the default stands in. Close the cabling.
struct cabling minimize_cabling(const struct target *target);

// The input has the environment that goal_environment gives. Even after a failure `best` has shown
// the goal. Free the minimization whatever the result.
bool minimize_run(struct minimization *minimization, const struct input *input,
                  const struct observation *goal, struct error *error);

// The members of describe_input for `best`, and `original` with the contents of that input; `runs`
// and `complete`.
json_t *minimization_to_json(const struct minimization *minimization, const struct input *original);

void minimization_free(struct minimization *minimization);
