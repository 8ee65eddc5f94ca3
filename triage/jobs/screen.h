// Which of many candidates may show a finding in a framework job, in few starts of it.
#pragma once

#include "triage/jobs/framework.h"
#include "triage/shrink.h"

// As `screen` in triage/shrink.h. The goal must be what the runner's framework has as `sought`.
bool job_screen(struct runner *runner, const struct finding *goal, struct screening *screening,
                struct error *error);
