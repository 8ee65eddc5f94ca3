// What must stay true while an input shrinks: a finding with one signature, at one severity. A goal
// is an observation, of which only the finding and the proof count.
#pragma once

#include "triage/runner.h"

// For a promoted warning, the side of its proof that is not the plain one, whichever fails: a run
// there is compared with the other. For any other goal, `shown_in`.
struct environment goal_environment(const struct observation *goal, struct environment shown_in);

// A copy of the input in that environment. Free its bytes whatever the result.
bool goal_input(const struct observation *goal, const struct input *input, struct input *varied,
                struct error *error);

// Runs the input as a replay would, with the comparisons that the goal takes. If `aimed`, a
// warning's factor is varied even where a replay would see no call for it. Clear the experiment
// whatever the result.
bool goal_observe(const struct observation *goal, bool aimed, struct runner *runner,
                  const struct input *input, struct experiment *experiment, struct error *error);

// What stands for the goal among all that an experiment observed, or NULL.
const struct observation *goal_find(const struct observation *goal,
                                    const struct experiment *experiment);

// The same question in fewer runs. For a promoted warning, the failure of its proof must come again
// and on one side only. `own` may get the run in the input's environment; free it whatever the
// result.
bool goal_is_shown(const struct observation *goal, struct runner *runner, const struct input *input,
                   bool *shown, struct verdict *own, struct error *error);

// Those of `checks` that it takes to see the goal, and those that can end a run before it.
check_set goal_checks(const struct observation *goal, check_set checks);
