#include "triage/oracle.h"

#include "core/json.h"
#include "core/signature.h"
#include "core/text.h"

#include <inttypes.h>
#include <stdlib.h>

// Each factor's two sides: the run in question, and the reference.
static const char *const sides[FACTOR_COUNT][2] = {
    [FACTOR_FUSING] = {"with the fusing of ptxas", "with --fusing none"},
    [FACTOR_BUILD] = {"on the virtual GPU", "in the serial build"},
};

// It stands where the failure does, so that each such fault has a bucket of its own.
static struct finding find_lone_failure(enum factor factor, const struct finding *failure,
                                        bool of_reference)
{
    struct finding mismatch = finding_copy(failure);
    char *summary = finding_summary(failure);
    free(mismatch.message);
    mismatch.kind = KIND_MISMATCH;
    mismatch.message =
        text_format("it fails %s, and passes %s\n    %s", sides[factor][of_reference],
                    sides[factor][!of_reference], summary);
    signature_assign(&mismatch);
    free(summary);
    return mismatch;
}

static struct finding find_difference(enum factor factor, const struct verdict *verdict,
                                      const struct verdict *reference)
{
    const struct finding *ours = verdict_error(verdict), *theirs = verdict_error(reference);
    // Promotion reports a fault that another schedule or fill brings out.
    if (ours || theirs) {
        if (!sides[factor][0] || (ours && theirs && verdict->events == reference->events))
            return (struct finding){0};
        bool of_reference = !ours || (theirs && reference->events < verdict->events);
        return find_lone_failure(factor, of_reference ? theirs : ours, of_reference);
    }
    struct finding mismatch = contrast_mismatch(factor, verdict, reference);
    if (mismatch.signature && sides[factor][0]) {
        char *message = text_format("%s\n    that is the run %s, against the one %s",
                                    mismatch.message, sides[factor][0], sides[factor][1]);
        free(mismatch.message);
        mismatch.message = message;
    }
    return mismatch;
}

static void count(struct oracle *oracle, enum factor factor, const struct verdict *verdict,
                  const struct verdict *reference, bool differs)
{
    if (!differs && (verdict_error(verdict) || reference->disturbed)) {
        oracle->passed_over++;
        return;
    }
    oracle->comparisons++;
    oracle->with_serial += factor == FACTOR_BUILD;
    if (!oracle->stages)
        oracle->stages = json_object();
    if (!differs)
        result_tally(&verdict->result, &reference->result, oracle->stages);
}

bool oracle_compare(struct oracle *oracle, const struct builds *builds, enum factor factor,
                    const struct environment *environment, const struct verdict *verdict,
                    struct finding *mismatch, struct error *error)
{
    const struct subject *subject = factor == FACTOR_BUILD ? &builds->serial : &builds->device;
    const struct finding *failure = verdict_error(verdict);
    *mismatch = (struct finding){0};
    if (!subject->run)
        return true;
    // Serial code has no step budget, so a hang would take its whole limit.
    if (verdict->disturbed || (failure && failure->kind == KIND_HANG && factor == FACTOR_BUILD)) {
        if (oracle)
            oracle->passed_over++;
        return true;
    }
    struct environment plain = contrast_plain(*environment, factor);
    struct verdict reference;
    bool done = subject->run(subject->context, &plain, &reference, error);
    if (done && !reference.disturbed)
        *mismatch = find_difference(factor, verdict, &reference);
    if (done && oracle)
        count(oracle, factor, verdict, &reference, mismatch->signature);
    verdict_free(&reference);
    return done;
}

void oracle_print(const struct oracle *oracle, FILE *stream)
{
    fprintf(stream, "oracle: %" PRIu64 " comparison%s across fusings, ",
            COUNTED(oracle->comparisons - oracle->with_serial));
    if (oracle->with_serial)
        fprintf(stream, "%" PRIu64 " with the serial build\n", oracle->with_serial);
    else
        fprintf(stream, "none with a serial build\n");
    if (oracle->passed_over)
        fprintf(stream,
                "    %" PRIu64 " more had a failure on both sides, a hang or an injected fault\n",
                oracle->passed_over);
    if (!json_object_size(oracle->stages))
        fprintf(stream, "    no stage of a result was found to agree\n");
    const char *name;
    const json_t *stage;
    json_object_foreach (oracle->stages, name, stage)
        if (json_get_count(stage, "strays"))
            text_print(stream,
                       "    tolerated in \"%s\": %" PRIu64 " of %" PRIu64 " rows had no match\n",
                       name, json_get_count(stage, "strays"), json_get_count(stage, "rows"));
}

json_t *oracle_to_json(const struct oracle *oracle)
{
    return json_pack("{sI sI sI so}", "comparisons", (json_int_t)oracle->comparisons, "with_serial",
                     (json_int_t)oracle->with_serial, "passed_over",
                     (json_int_t)oracle->passed_over, "stages",
                     oracle->stages ? json_incref(oracle->stages) : json_object());
}

void oracle_free(struct oracle *oracle)
{
    json_decref(oracle->stages);
    *oracle = (struct oracle){0};
}
