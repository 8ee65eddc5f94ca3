// Someone who has only an installation of Quench, in the scratch folder's `prefix`: no checkout, no
// build folder, and no privileges. They work in its `home`.
#pragma once

#include "tests/support/documents.h"

// A group's set-up: installs elsewhere and moves that to `prefix`.
int outsider_install(void **state);

// The test is skipped, and says so, if this system allows no private mounts.
struct outcome outsider_run(const char *const *command);
#define OUTSIDER(...) outsider_run(LIST(__VA_ARGS__))

// The command, which reports findings as JSON in the file `report.json` of its working folder, must
// give the same signatures with the build folder's quench, here, as with the outsider's. Gives the
// outsider's document.
const json_t *assert_same_findings(const char *const *words);
