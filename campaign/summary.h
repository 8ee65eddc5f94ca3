// The report that a campaign leaves in its own folder.
#pragma once

#include "triage/policy.h"

// The pages, and the document of `quench triage --json`, within that folder.
#define SUMMARY_FOLDER "report"
#define SUMMARY_PAGE SUMMARY_FOLDER "/index.html"
#define SUMMARY_JSON SUMMARY_FOLDER "/report.json"

// It reads all members, and leaves the policy with nothing counted.
bool summary_write(const char *folder, struct policy *policy, struct error *error);
