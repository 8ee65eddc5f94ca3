#include "triage/gpu/confirm.h"

#include "core/interrupt.h"
#include "core/json.h"
#include "core/memory.h"
#include "core/text.h"
#include "triage/gpu/sanitizer.h"
#include "triage/inputs.h"
#include "triage/runner.h"

#include <stdlib.h>
#include <string.h>

// A chip orders its threads anew in each run.
#define PLAIN_RUNS 5

const char *const mark_names[MARK_COUNT] = {"not-tried", "not-reproduced", "confirmed"};

struct search {
    const struct finding *sought[2]; // the second may be NULL
    unsigned runs;
    bool has_launched;   // a bundled target may rightly launch nothing
    char *shown, *other; // the signatures of the finding, and of any other error
};

// The kind that a chip gives where the virtual GPU gives this one.
static enum finding_kind kind_on_chip(enum finding_kind kind)
{
    return kind == KIND_OUT_OF_BOUNDS || kind == KIND_USE_AFTER_FREE ? KIND_ILLEGAL_ADDRESS : kind;
}

static bool same_name(const char *one, const char *other)
{
    return one && other && strcmp(one, other) == 0;
}

// A chip tells the statement only of an assertion. Of anything else it tells the launch, and the
// sanitizer may part kinds and statements in its own way.
static bool is_same_fault(const struct finding *seen, const struct finding *sought)
{
    if (strcmp(seen->signature, sought->signature) == 0)
        return true;
    bool is_deadlock = seen->kind == KIND_HANG && sought->kind == KIND_BARRIER;
    if (venue_named(seen->device) == VENUE_VIRTUAL || seen->assertion ||
        same_name(sought->device, "host") ||
        (kind_on_chip(seen->kind) != kind_on_chip(sought->kind) && !is_deadlock))
        return false;
    if (!seen->line || !sought->line)
        return same_name(seen->entry ?: seen->kernel, sought->entry ?: sought->kernel);
    return same_name(seen->kernel, sought->kernel) &&
           (seen->line == sought->line || seen->other_line == sought->line);
}

static void look_through(const struct verdict *verdict, struct search *search)
{
    search->has_launched |= verdict->launches || verdict->disturbed;
    for (size_t i = 0; i < verdict->finding_count && !search->shown; i++) {
        const struct finding *seen = &verdict->findings[i];
        if (is_same_fault(seen, search->sought[0]) ||
            (search->sought[1] && is_same_fault(seen, search->sought[1])))
            search->shown = text_copy(seen->signature);
        else if (seen->severity == SEVERITY_ERROR && !search->other)
            search->other = text_copy(seen->signature);
    }
}

// A hang would take its whole limit each time, so another error ends the search too.
static bool run(const struct target *target, const struct input *input, unsigned times,
                struct search *search, struct error *error)
{
    struct runner runner = {.target = target, .tend = runner_tend_nothing};
    bool done = true;
    for (unsigned i = 0; done && i < times && !search->shown && !(i && search->other); i++) {
        struct verdict verdict;
        done = runner_run(&runner, input, &verdict, error);
        search->runs += done;
        if (done)
            look_through(&verdict, search);
        verdict_free(&verdict);
    }
    runner_close(&runner);
    return done;
}

static bool needs_device_faults(const struct finding *finding)
{
    struct environment needs = {0};
    environment_inject(&needs, finding->needs ?: finding->faults ?: "", &(struct error){0});
    for (uint32_t i = 0; i < needs.fault_count; i++)
        if (fault_level(&needs.faults[i]) != LEVEL_CALL)
            return true;
    return false;
}

// Why a run in which nothing shows would say nothing, to free(); or NULL.
static char *find_obstacle(const struct target *target, const struct finding *finding,
                           bool can_fail, const char *tool)
{
    if (target_is_job(target))
        return text_copy("framework jobs do not run with --gpu");
    if (needs_device_faults(finding))
        return text_copy("it takes a fault that only the virtual GPU can inject");
    if (finding->kind == KIND_STREAM_RACE)
        return text_copy("--gpu waits for each launch, so streams do not race");
    if (can_fail || tool)
        return NULL;
    const char *kind = finding_kind_names[finding->kind];
    if (!sanitizer_can_see(finding))
        return text_format("%s does not look at this kind of memory",
                           sanitizer_tool_for(finding->kind));
    return sanitizer_tool_for(finding->kind)
               ? text_format("a chip does not report the kind %s without compute-sanitizer", kind)
               : text_format("a chip does not report the kind %s", kind);
}

static struct confirmation conclude(const struct search *search, const char *tool,
                                    const struct error *failure)
{
    struct buffer text = {0};
    enum mark mark = MARK_NOT_REPRODUCED;
    if (search->shown) {
        mark = MARK_CONFIRMED;
        buffer_print(&text, "%s%s it gives %s", tool ? "under " : "run as it is,", tool ?: "",
                     search->shown);
    } else if (failure && !search->runs) {
        mark = MARK_NOT_TRIED;
        buffer_print(&text, "%s", failure->message);
    } else if (!search->has_launched && !search->other) {
        mark = MARK_NOT_TRIED;
        buffer_print(&text, "no kernel was launched");
    } else {
        buffer_print(&text, "not in %u run%s", COUNTED(search->runs));
        if (tool && !failure)
            buffer_print(&text, ", the last under %s", tool);
        if (search->other)
            buffer_print(&text, "; there it gives %s", search->other);
        if (failure)
            buffer_print(&text, "; %s", failure->message);
    }
    return (struct confirmation){mark, buffer_take_text(&text)};
}

struct confirmation confirm_finding(const struct target *target, const struct input *input,
                                    const struct finding *finding, const struct finding *failure)
{
    struct error error;
    struct target wrapped = *target;
    const struct finding *symptom = failure ?: finding;
    bool can_fail = symptom->severity == SEVERITY_ERROR && symptom->kind != KIND_MISMATCH &&
                    symptom->kind != KIND_LEAK && symptom->kind != KIND_NAN;
    bool can_wrap = !same_name(finding->device, "host") && sanitizer_can_see(finding) &&
                    sanitizer_check(&error);
    const char *tool = can_wrap ? sanitizer_tool_for(finding->kind) : NULL;
    char *obstacle = find_obstacle(target, finding, can_fail, tool);
    if (obstacle)
        return (struct confirmation){MARK_NOT_TRIED, obstacle};

    struct search search = {.sought = {finding, failure},
                            .has_launched = target_is_bundled(target)};
    bool done = !can_fail || run(target, input, PLAIN_RUNS, &search, &error);
    wrapped.placement.sanitizer = done && !search.shown ? tool : NULL;
    if (wrapped.placement.sanitizer)
        done = run(&wrapped, input, 1, &search, &error);
    struct confirmation confirmation =
        conclude(&search, wrapped.placement.sanitizer, done ? NULL : &error);
    free(search.shown);
    free(search.other);
    return confirmation;
}

static struct confirmation confirm_entry(const struct entry *entry,
                                         const struct placement *placement, double seconds)
{
    struct proof proof;
    bool promoted =
        proof_from_json(json_object_get(entry->json, "proof"), &proof, &(struct error){0}) &&
        proof_strength(&proof);
    struct confirmation best = {MARK_NOT_TRIED, text_copy("it has no reproducer")};
    for (size_t i = 0; i < entry->reproducer_count && best.mark != MARK_CONFIRMED; i++) {
        struct target target = entry->reproducers[i].target;
        target.placement = *placement;
        target.input_seconds = seconds;
        struct confirmation one =
            confirm_finding(&target, &entry->reproducers[i].input, &entry->finding,
                            promoted ? &proof.failure : NULL);
        if (!i || one.mark > best.mark)
            SWAP(one, best);
        free(one.detail);
    }
    proof_free(&proof);
    return best;
}

static json_t *trial_to_json(enum mark mark, const char *detail, const char *chip, json_t *time)
{
    return json_pack("{ss so so so}", "mark", mark_names[mark], "detail", json_text(detail), "chip",
                     json_text(chip), "tried_at", time);
}

bool confirm_dossier(const struct dossier *dossier, const struct placement *placement,
                     double seconds, json_t *trials, struct error *error)
{
    char *chip = placement->venue == VENUE_GPU ? chip_words(VENUE_GPU) : NULL;
    for (size_t i = 0; i < dossier->count && !interrupt_pending(); i++) {
        struct confirmation outcome = confirm_entry(&dossier->entries[i], placement, seconds);
        json_object_set_new(trials, dossier->entries[i].id,
                            outcome.mark == MARK_NOT_TRIED
                                ? trial_to_json(outcome.mark, outcome.detail, NULL, json_null())
                                : trial_to_json(outcome.mark, outcome.detail, chip, json_now()));
        free(outcome.detail);
    }
    free(chip);
    return !interrupt_pending() || fail_unsupported(error, "interrupted");
}

void confirm_set_mark(struct entry *entry, enum venue venue, json_t *trial)
{
    json_t *gpu = json_object_get(entry->json, "gpu");
    json_t *place = venue == VENUE_GPU ? gpu : json_object_get(gpu, "rehearsal");
    // What was learnt once stands until there is an answer again.
    if (same_name(json_get_text(trial, "mark"), mark_names[MARK_NOT_TRIED]) &&
        !same_name(json_get_text(place, "mark") ?: "not-tried", mark_names[MARK_NOT_TRIED]))
        return;
    if (venue == VENUE_GPU)
        json_object_update(gpu, trial);
    else
        json_object_set(gpu, "rehearsal", trial);
}

void confirm_start_marks(struct dossier *dossier)
{
    for (struct entry *entry = dossier->entries; entry < dossier->entries + dossier->count;
         entry++) {
        bool was_found = entry->found_on_gpu;
        json_t *gpu = trial_to_json(was_found ? MARK_CONFIRMED : MARK_NOT_TRIED,
                                    was_found ? FOUND_ON_GPU : NULL, NULL, json_null());
        json_object_set_new(gpu, "rehearsal", json_null());
        json_object_set_new(entry->json, "gpu", gpu);
    }
}

static void word_trial(const json_t *trial, struct buffer *text)
{
    for (const char *letter = json_get_text(trial, "mark") ?: "not-tried"; *letter; letter++)
        buffer_append(text, *letter == '-' ? " " : letter, 1);
    if (json_get_text(trial, "chip"))
        buffer_print(text, " on %s", json_get_text(trial, "chip"));
    if (json_get_text(trial, "detail"))
        buffer_print(text, ": %s", json_get_text(trial, "detail"));
}

char *confirm_words(const struct entry *entry)
{
    const json_t *gpu = json_object_get(entry->json, "gpu");
    struct buffer text = {0};
    word_trial(gpu, &text);
    if (json_is_object(json_object_get(gpu, "rehearsal"))) {
        buffer_print(&text, "; in a rehearsal with no hardware, ");
        word_trial(json_object_get(gpu, "rehearsal"), &text);
    }
    return buffer_take_text(&text);
}
