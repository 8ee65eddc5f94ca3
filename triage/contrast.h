// Two runs of one input that differ in one factor, and which warning is to blame if they end
// differently. docs/warnings.md gives the rule in prose.
#pragma once

#include "triage/proof.h"
#include "triage/verdict.h"

// No warning bites by the last two, which are for triage/oracle.h.
enum factor {
    FACTOR_NONE,
    FACTOR_SCHEDULE,
    FACTOR_FILL,
    FACTOR_FUSING,
    FACTOR_BUILD,
    FACTOR_COUNT
};

// The factor that can make this warning bite; FACTOR_NONE for any other finding.
enum factor factor_of(const struct finding *finding);

// Whatever can be run again in another environment. Free the verdict whatever the result.
struct subject {
    bool (*run)(void *context, const struct environment *environment, struct verdict *verdict,
                struct error *error);
    void *context;
};

// The reference, to which other runs are compared: it has the plain schedule, or zeros for a fill.
struct contrast {
    struct subject subject;
    enum factor factor;
    struct environment plain;
    const struct verdict *reference;
};

// The same environment with another schedule.
struct environment contrast_schedule(struct environment environment, uint64_t seed);

// The same environment with the plain schedule, zeros for a fill, or no fusing.
struct environment contrast_plain(struct environment environment, enum factor factor);

// How the results or exit statuses of two runs differ. It has no signature if they do not.
struct finding contrast_mismatch(enum factor factor, const struct verdict *verdict,
                                 const struct verdict *reference);

// The statements of a race, before which a schedule can hold threads back: up to two.
size_t contrast_places(const struct finding *finding, uint32_t places[2]);

// None unless just one of the two runs has an error, or neither has and their exit statuses or
// results differ. None either if an injected fault has fired.
struct proof contrast_compare(const struct contrast *contrast,
                              const struct environment *environment, const struct verdict *verdict);

struct culprit {
    const struct finding *warning; // lent by one of the two verdicts
    struct proof proof;
};

struct blame {
    struct culprit *culprits;
    size_t culprit_count;
    size_t suspect_count; // of the warnings that came into question
    bool erratic;         // the difference did not repeat, so nothing is to blame
};

// For the `difference` that contrast_compare gave for `verdict`. It takes further runs. Free the
// blame whatever the result.
bool contrast_blame(const struct contrast *contrast, const struct verdict *verdict,
                    const struct proof *difference, struct blame *blame, struct error *error);
void blame_free(struct blame *blame);
