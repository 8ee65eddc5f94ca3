#include "triage/selection.h"

#include "core/json.h"
#include "core/memory.h"
#include "core/text.h"
#include "triage/jobs/framework.h"
#include "triage/minimize.h"
#include "triage/thinning.h"

#include <stdlib.h>

// For one start of a framework job.
#define BATCH_EVENTS 256
#define BATCH_BYTES ((size_t)64 << 20)

// Cutting down takes many runs, so it is for events of which at least this share is new.
#define NEWS_FOR_A_COPY 0.05

struct selector {
    struct selection *selection;
    struct seeding *seeding;
    struct runner runner;
    struct cabling cabling;
    struct feature_set *reached; // by cases that do not fail, since only those can be fuzzed
    json_t *signatures;          // that any case shows
    uint64_t offered, launches;  // apart from the cases of the folder

    // What waits to be run. An origin owns its file, which is NULL for a case of the folder.
    struct input *inputs;
    struct origin *origins;
    size_t count, size;
};

static bool keep(struct selector *selector, const struct input *input, const struct origin *origin,
                 struct error *error)
{
    struct fuzz_case decoded;
    bool done = case_decode(input->bytes.bytes, input->bytes.size, &decoded, error) &&
                seeding_keep(selector->seeding, &decoded, origin, error);
    case_free(&decoded);
    return done;
}

static bool keep_copy(struct selector *selector, const struct input *input,
                      const struct origin *origin, const struct verdict *verdict,
                      struct error *error)
{
    struct input copy;
    bool done = thin_input(&selector->runner, &selector->cabling, input, verdict, &copy, error) &&
                (!copy.bytes.size || keep(selector, &copy, origin, error));
    selector->selection->copies += done && copy.bytes.size;
    buffer_free(&copy.bytes);
    return done;
}

// In a framework job, the fault may have needed events of the inputs before this one.
static bool keep_predecessors(struct selector *selector, const struct input *input,
                              const struct origin *origin, const struct finding *fault,
                              struct error *error)
{
    const struct framework *job = selector->runner.framework;
    const struct job_reproducer *known = job ? framework_reproducer(job, fault) : NULL;
    return !known || known->input.bytes.size <= input->bytes.size ||
           keep(selector, &known->input, origin, error);
}

static bool learn_signature(struct selector *selector, const struct finding *finding)
{
    bool known = json_object_get(selector->signatures, finding->signature);
    json_object_set_new_nocheck(selector->signatures, finding->signature, json_true());
    return !known;
}

static bool judge(struct selector *selector, const struct input *input, const struct origin *origin,
                  const struct verdict *verdict, struct error *error)
{
    const struct finding *fault = verdict_error(verdict);
    bool new_fault = fault && learn_signature(selector, fault), new_warning = false;
    for (size_t i = 0; !fault && i < verdict->finding_count; i++)
        new_warning |= learn_signature(selector, &verdict->findings[i]);
    size_t news = fault ? 0 : feature_set_join(selector->reached, &verdict->features);
    if (!origin->file)
        return true;
    selector->offered++;
    selector->launches += verdict->launches;
    if (!(fault || news || new_warning))
        return true;

    if (fault)
        json_array_append_new(selector->selection->crashes,
                              json_pack("{so so so}", "file", json_text(origin->file), "event",
                                        json_text(fault->event), "signature",
                                        json_text(fault->signature)));
    selector->selection->covering += !fault;
    bool copied =
        new_fault || (news && (double)news >= NEWS_FOR_A_COPY * (double)verdict->features.count);
    return keep(selector, input, origin, error) &&
           (!new_fault || keep_predecessors(selector, input, origin, fault, error)) &&
           (!copied || keep_copy(selector, input, origin, verdict, error));
}

static void drop_batch(struct selector *selector)
{
    for (size_t i = 0; i < selector->count; i++) {
        buffer_free(&selector->inputs[i].bytes);
        free((char *)selector->origins[i].file);
    }
    selector->count = selector->size = 0;
}

static bool run_batch(struct selector *selector, struct error *error)
{
    size_t count = selector->count;
    struct verdict *verdicts = memory_allocate(count, sizeof *verdicts);
    bool done = !count ||
                runner_run_many(&selector->runner, selector->inputs, count, verdicts, error) ||
                fail_within(error, "%s", selector->origins->file ?: selector->seeding->folder);
    for (size_t i = 0; i < count; i++) {
        done = done &&
               judge(selector, &selector->inputs[i], &selector->origins[i], &verdicts[i], error);
        verdict_free(&verdicts[i]);
    }
    free(verdicts);
    drop_batch(selector);
    return done;
}

static bool offer(struct selector *selector, const struct fuzz_case *offered, struct origin origin,
                  struct error *error)
{
    size_t count = selector->count;
    struct error cause;
    if (target_is_job(selector->runner.target) && !job_can_carry_case(offered, &cause)) {
        fail_within(&cause, "%s", origin.file ?: selector->seeding->folder);
        notices_add(selector->seeding->notices, NOTICE_REFUSAL, &cause);
        selector->seeding->status = (enum exit_status)error_report(&cause);
        return true;
    }
    origin.file = text_copy(origin.file);
    *APPEND(selector->origins, count) = origin;
    struct input *input = APPEND(selector->inputs, selector->count);
    input->is_case = true;
    case_encode(offered, &input->bytes);
    selector->size += input->bytes.size;
    return (target_is_job(selector->runner.target) && selector->count < BATCH_EVENTS &&
            selector->size < BATCH_BYTES) ||
           run_batch(selector, error);
}

static bool choose(void *chooser, struct seeding *seeding, struct fuzz_case *input,
                   const struct origin *origin, struct error *error)
{
    (void)seeding;
    return offer(chooser, input, *origin, error);
}

static bool offer_old(void *context, const struct reader *reader, struct event *event,
                      struct error *error)
{
    return offer(context, &(struct fuzz_case){event, 1, reader->environment}, (struct origin){0},
                 error);
}

static bool check_takes_events(const struct runner *runner, struct error *error)
{
    return runner->detectors ||
           fail(error, "%s takes bytes, not events%s", runner->target->name,
                runner->target->program.count ? "; add --frd if it reads FRD files" : "");
}

bool selection_run(struct selection *selection, const struct target *target,
                   struct seeding *seeding, const char *const *paths, size_t path_count,
                   struct error *error)
{
    selection->crashes = json_array();
    struct selector selector = {.selection = selection,
                                .seeding = seeding,
                                .runner = {.target = target, .wants_features = true},
                                .cabling = minimize_cabling(target),
                                .reached = memory_allocate(1, sizeof *selector.reached),
                                .signatures = json_object()};
    struct walk old = {.visit = offer_old, .context = &selector, .shows_progress = true};
    seeding->choose = choose;
    seeding->chooser = &selector;
    bool done = runner_start(&selector.runner, error) &&
                check_takes_events(&selector.runner, error) &&
                walk_path(&old, seeding->folder, error) &&
                seeding_add(seeding, paths, path_count, error) && run_batch(&selector, error) &&
                (selector.launches || json_array_size(selection->crashes) || !selector.offered ||
                 target_fail_unchecked(target, error));
    seeding->chooser = NULL;
    drop_batch(&selector);
    free(selector.inputs);
    free(selector.origins);
    free(selector.reached);
    json_decref(selector.signatures);
    cabling_close(&selector.cabling);
    runner_close(&selector.runner);
    return done;
}
