#include "triage/contrast.h"

#include "core/memory.h"
#include "core/signature.h"
#include "core/text.h"

#include <stdlib.h>
#include <string.h>

// Both sides of a proof run this many times more. A host that fails by the toss of a coin passes
// that once in 64 times, and its first miss ends the experiment.
#define REPEATS 3

// Tries at each statement of a race that has rivals.
#define HOLDS 8

// What speaks for a warning as the cause. Each outweighs all before it.
enum evidence {
    HARMS_BY_ITSELF = 1, // an event that nobody recorded does so only through a conflict of streams
    IS_NOT_CLEARED = 2,  // unlike a race that was held to no effect at all
    IN_FAILING_KERNEL = 4,
    BITES_WHEN_HELD = 8,
};

struct suspect {
    const struct finding *warning;
    unsigned evidence;
    struct proof proof;
};

struct suspects {
    struct suspect *items;
    size_t count;
};

enum factor factor_of(const struct finding *finding)
{
    static const enum factor factors[KIND_COUNT] = {[KIND_RACE] = FACTOR_SCHEDULE,
                                                    [KIND_STREAM_RACE] = FACTOR_SCHEDULE,
                                                    [KIND_UNINITIALIZED] = FACTOR_FILL};
    return finding->severity == SEVERITY_WARNING ? factors[finding->kind] : FACTOR_NONE;
}

struct environment contrast_schedule(struct environment environment, uint64_t seed)
{
    environment.schedule_seed = seed;
    environment.scheduler_version = seed ? SCHEDULER_VERSION : 0;
    return environment;
}

struct environment contrast_plain(struct environment environment, enum factor factor)
{
    if (factor == FACTOR_FILL)
        environment.fill = FILL_ZERO;
    if (factor == FACTOR_FUSING)
        environment.fusing = FUSING_NONE;
    return factor == FACTOR_SCHEDULE ? contrast_schedule(environment, 0) : environment;
}

size_t contrast_places(const struct finding *finding, uint32_t places[2])
{
    if (finding->kind != KIND_RACE)
        return 0;
    places[0] = signature_place(finding->kernel, finding->statement, finding->line);
    places[1] =
        signature_place(finding->other_kernel, finding->other_statement, finding->other_line);
    return finding->other_kernel && places[1] != places[0] ? 2 : 1;
}

// Only the first line of the message enters the signature.
struct finding contrast_mismatch(enum factor factor, const struct verdict *verdict,
                                 const struct verdict *reference)
{
    static const char *const names[FACTOR_COUNT] = {NULL, "schedule", "fill", "fusing", "build"};
    struct finding finding = {.kind = KIND_MISMATCH};
    struct buffer how = {0};
    const struct result_stage *stage =
        (factor >= FACTOR_FUSING ? result_compare_loosely
                                 : result_compare)(&verdict->result, &reference->result, &how);
    if (stage) {
        finding.message = text_format("the result \"%s\" changes with the %s\n    %s", stage->name,
                                      names[factor], buffer_text(&how));
        finding.event = text_copy(*stage->event ? stage->event : NULL);
    } else if (verdict->status != reference->status) {
        finding.message = text_format("the exit status changes with the %s\n    it is %d, not %d",
                                      names[factor], verdict->status, reference->status);
    }
    buffer_free(&how);
    if (finding.message) {
        finding.device = text_copy("host");
        signature_assign(&finding);
    }
    return finding;
}

struct proof contrast_compare(const struct contrast *contrast,
                              const struct environment *environment, const struct verdict *verdict)
{
    const struct finding *varied = verdict_error(verdict);
    const struct finding *plain = verdict_error(contrast->reference);
    // A fault that fires at another moment explains any difference, and damage hides errors.
    if ((varied && plain) || verdict->disturbed || contrast->reference->disturbed)
        return (struct proof){0};
    if (plain)
        return (struct proof){.failure = finding_copy(plain),
                              .environment = contrast->plain,
                              .control = *environment};
    return (struct proof){
        .failure = varied ? finding_copy(varied)
                          : contrast_mismatch(contrast->factor, verdict, contrast->reference),
        .environment = *environment,
        .control = contrast->plain};
}

static bool same_text(const char *a, const char *b)
{
    return a && b && strcmp(a, b) == 0;
}

static bool same_failure(const struct proof *a, const struct proof *b)
{
    return same_text(a->failure.signature, b->failure.signature);
}

static bool is_plain(const struct contrast *contrast, const struct environment *environment)
{
    return environment->schedule_seed == contrast->plain.schedule_seed &&
           environment->fill == contrast->plain.fill;
}

static bool run_and_compare(const struct contrast *contrast, const struct environment *environment,
                            struct proof *proof, struct error *error)
{
    struct verdict verdict;
    bool done = contrast->subject.run(contrast->subject.context, environment, &verdict, error);
    *proof = done ? contrast_compare(contrast, environment, &verdict) : (struct proof){0};
    verdict_free(&verdict);
    return done;
}

static bool check_repeats(const struct contrast *contrast, const struct proof *proof,
                          struct blame *blame, struct error *error)
{
    bool plain_fails = is_plain(contrast, &proof->environment), done = true;
    for (int i = 0; done && !blame->erratic && i < REPEATS; i++) {
        struct verdict reference;
        struct contrast afresh = *contrast;
        struct proof again = {0};
        afresh.reference = &reference;
        done =
            contrast->subject.run(contrast->subject.context, &contrast->plain, &reference, error) &&
            run_and_compare(&afresh, plain_fails ? &proof->control : &proof->environment, &again,
                            error);
        blame->erratic = done && !(same_failure(&again, proof) &&
                                   is_plain(contrast, &again.environment) == plain_fails);
        proof_free(&again);
        verdict_free(&reference);
    }
    return done;
}

static bool in_same_kernel(const struct finding *warning, const struct finding *other)
{
    return same_text(warning->entry, other->entry) || same_text(warning->kernel, other->kernel) ||
           same_text(warning->other_kernel, other->kernel);
}

static void add_suspect(struct suspects *suspects, const struct finding *warning,
                        const struct proof *difference)
{
    struct suspect *suspect = APPEND(suspects->items, suspects->count);
    *suspect = (struct suspect){.warning = warning, .proof = *difference};
    suspect->proof.failure = finding_copy(&difference->failure);
    suspect->evidence = in_same_kernel(warning, &difference->failure) ? IN_FAILING_KERNEL : 0;
    if (warning->kind != KIND_STREAM_RACE || warning->other_kernel)
        suspect->evidence |= HARMS_BY_ITSELF;
}

// A fault can strike before the second access of its race is made, so the run that passes has a say
// too. But what it saw in other kernels, and the failing run did not, came after the fault.
static struct suspects gather_suspects(const struct contrast *contrast,
                                       const struct verdict *verdict,
                                       const struct proof *difference)
{
    bool plain_fails = is_plain(contrast, &difference->environment);
    const struct verdict *failing = plain_fails ? contrast->reference : verdict;
    const struct verdict *passing = plain_fails ? verdict : contrast->reference;
    struct suspects suspects = {0};
    for (size_t i = 0; i < passing->finding_count; i++) {
        const struct finding *warning = &passing->findings[i];
        if (factor_of(warning) == contrast->factor &&
            !verdict_warning(failing, warning->signature) &&
            (!verdict_error(failing) || in_same_kernel(warning, &difference->failure)))
            add_suspect(&suspects, warning, difference);
    }
    for (size_t i = 0; i < failing->finding_count; i++) {
        const struct finding *warning = &failing->findings[i];
        if (warning == verdict_error(failing))
            break;
        if (factor_of(warning) == contrast->factor &&
            warning == verdict_warning(failing, warning->signature))
            add_suspect(&suspects, warning, difference);
    }
    return suspects;
}

// These schedules leave all else in the plain order, so that no other race is given its chance.
static bool hold(const struct contrast *contrast, struct suspect *suspect, struct error *error)
{
    uint32_t places[2];
    size_t count = contrast_places(suspect->warning, places);
    suspect->evidence |= count ? 0 : IS_NOT_CLEARED;
    for (size_t i = 0; i < count * HOLDS && !(suspect->evidence & BITES_WHEN_HELD); i++) {
        uint64_t seed =
            schedule_holding(places[i % count], SCHEDULE_ONLY_HOLDS | (uint32_t)(i / count));
        struct environment held = contrast_schedule(contrast->plain, seed);
        struct proof proof;
        if (!run_and_compare(contrast, &held, &proof, error))
            return false;
        // What does some harm when it is held may do another in a shuffle.
        suspect->evidence |= proof_strength(&proof) ? IS_NOT_CLEARED : 0;
        if (same_failure(&proof, &suspect->proof)) {
            suspect->evidence |= BITES_WHEN_HELD;
            proof_free(&suspect->proof);
            suspect->proof = proof;
        } else {
            proof_free(&proof);
        }
    }
    return true;
}

// Of equals in one kernel, the last to be seen lies nearest to the failure.
static void choose_culprits(struct suspects *suspects, struct blame *blame)
{
    struct suspect *first = suspects->items, *end = first ? first + suspects->count : NULL;
    unsigned best = 0, equals = 0;
    for (const struct suspect *suspect = first; suspect != end; suspect++)
        best = MAX(best, suspect->evidence);
    for (const struct suspect *suspect = first; suspect != end; suspect++)
        equals += suspect->evidence == best;
    if (equals > 1 && best < IN_FAILING_KERNEL)
        return;
    for (struct suspect *suspect = first; suspect != end; suspect++) {
        bool chosen = suspect->evidence == best;
        for (const struct suspect *other = first; chosen && other != end; other++) {
            if (other == suspect || other->evidence != best ||
                !in_same_kernel(suspect->warning, other->warning))
                continue;
            chosen = other < suspect;
            suspect->proof.rivals++;
        }
        if (!chosen)
            continue;
        *APPEND(blame->culprits, blame->culprit_count) =
            (struct culprit){suspect->warning, suspect->proof};
        suspect->proof = (struct proof){0};
    }
}

bool contrast_blame(const struct contrast *contrast, const struct verdict *verdict,
                    const struct proof *difference, struct blame *blame, struct error *error)
{
    struct suspects suspects = gather_suspects(contrast, verdict, difference);
    *blame = (struct blame){.suspect_count = suspects.count};
    bool done = true;
    for (size_t i = 0; done && suspects.count > 1 && i < suspects.count; i++)
        done = hold(contrast, &suspects.items[i], error);
    if (done)
        choose_culprits(&suspects, blame);
    for (size_t i = 0; i < suspects.count; i++)
        proof_free(&suspects.items[i].proof);
    free(suspects.items);

    for (size_t i = 0; done && i < blame->culprit_count; i++)
        done = check_repeats(contrast, &blame->culprits[i].proof, blame, error);
    return done && (blame->culprit_count || check_repeats(contrast, difference, blame, error));
}

void blame_free(struct blame *blame)
{
    for (size_t i = 0; i < blame->culprit_count; i++)
        proof_free(&blame->culprits[i].proof);
    free(blame->culprits);
    *blame = (struct blame){0};
}
