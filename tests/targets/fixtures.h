// For tests that run targets. Whatever these return lasts until the test program ends.
#pragma once

#include "tests/support/documents.h"

#define FAULTY (BUILD_FOLDER "/tests/targets/faulty")
#define BUNDLED(name) (BUILD_FOLDER "/lib/quench/targets/" name)

// Targets of bytes, each also as a plain program.
#define MISHAPS (BUILD_FOLDER "/tests/targets/mishaps.so")
#define MISHAPS_PLAIN (BUILD_FOLDER "/tests/bin/mishaps_plain")
#define SUSPECTS (BUILD_FOLDER "/tests/targets/suspects.so")
#define SUSPECTS_PLAIN (BUILD_FOLDER "/tests/bin/suspects_plain")

#define DEVICE_ASSERT_SIGNATURE "assert:count_marks:fault!=DEVICE_ASSERT"
#define MISHAPS_OVERRUN "out-of-bounds:mark:marks[index]=1;"
#define SUSPECTS_RACE "race:hand_over:*total=box; | hand_over:box=7;"
#define SUSPECTS_ASSERTION "assert:verify:*value==expected"

// Writes a case for the faulty target in the scratch folder, and gives its path. It has an event
// for each letter. The target expects '.' and '#', which are filled with zeros and with ones; its
// fault strikes on 'x', which is too long, and on '-', which has no FED.
const char *faulty_case(const char *name, const char *events);

// A folder with one case that the faulty target expects.
const char *faulty_seeds(void);

// A campaign on it, with its document on standard output.
#define FUZZ_FAULTY(defect, campaign, ...) \
    QUENCH("fuzz", FAULTY, "--defects", defect, "-o", campaign, "--json", "-", __VA_ARGS__)
