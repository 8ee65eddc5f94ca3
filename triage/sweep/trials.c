#include "triage/sweep/trials.h"

#include "core/calls.h"
#include "core/json.h"
#include "core/memory.h"
#include "core/signature.h"
#include "core/text.h"
#include "triage/host_crash.h"
#include "triage/sweep/sites.h"

#include <stdlib.h>
#include <string.h>

#define X(symbol, name) name,
const char *const sweep_outcome_names[SWEEP_OUTCOME_COUNT] = {SWEEP_OUTCOMES(X)};
#undef X

enum way { WAY_ONCE, WAY_FROM_THEN_ON, WAY_STICKY, WAY_COUNT };

struct survey {
    struct sweep *sweep;
    const struct sweep_subject *subject;
    size_t hangs[WAY_COUNT];

    // The site in hand.
    const struct site *site;
    json_t *trials;
    bool has_finding[SWEEP_OUTCOME_COUNT], has_hung[WAY_COUNT];
};

double sweep_time_limit(double clean_seconds)
{
    return 5 + 10 * clean_seconds;
}

void sweep_remark(struct sweep *sweep, json_t *text)
{
    bool known = false;
    for (size_t i = 0; i < json_array_size(sweep->remarks); i++)
        known |= json_equal(json_array_get(sweep->remarks, i), text);
    if (!known)
        json_array_append(sweep->remarks, text);
    json_decref(text);
}

static struct finding *add_finding(struct sweep *sweep, struct finding finding, const char *input)
{
    free(finding.input);
    finding.input = text_copy(input);
    struct finding *added = APPEND(sweep->findings, sweep->finding_count);
    *added = finding;
    return added;
}

bool sweep_is_pointless(struct sweep *sweep, const struct verdict *clean, const char *input)
{
    const struct finding *finding = verdict_error(clean);
    if (finding) {
        add_finding(sweep, finding_copy(finding), input);
        sweep_remark(sweep, json_string("a run fails with no fault, so its calls were not swept"));
    }
    return finding;
}

void trial_judge(struct trial *trial, enum sweep_outcome outcome, char *detail)
{
    trial->outcome = outcome;
    trial->detail = detail;
}

bool trial_ended_badly(struct trial *trial)
{
    const struct finding *finding = verdict_error(&trial->verdict);
    if (!trial->verdict.disturbed)
        trial_judge(trial, SWEEP_UNJUDGED, text_copy("this run did not come to the call"));
    else if (finding)
        trial_judge(trial, finding->kind == KIND_HANG ? SWEEP_HANG : SWEEP_CRASH,
                    finding_summary(finding));
    return finding || !trial->verdict.disturbed;
}

// A sticky error is put in at the call before, so that this call is the first to return it.
static bool make_fault(const json_t *trace, size_t place, enum way way, struct fault *fault)
{
    const struct call *call = call_of_symbol(json_get_text(json_array_get(trace, place), "call"));
    if (way == WAY_STICKY && (!place || !call || call_roles(call) & (ROLE_SURVIVES | ROLE_RESETS)))
        return false;
    const json_t *record = json_array_get(trace, place - (way == WAY_STICKY));
    *fault = (struct fault){.action = FAULT_FAIL,
                            .occurrence = json_get_count(record, "occurrence"),
                            .repeat = way == WAY_FROM_THEN_ON ? REPEAT_ALWAYS : REPEAT_NEVER};
    snprintf(fault->subject, sizeof fault->subject, "%s", json_get_text(record, "call") ?: "");
    if (way == WAY_STICKY) {
        fault->action = FAULT_STICKY;
        fault->value = STICKY_ILLEGAL_ADDRESS;
        fault->late = 1;
    }
    return true;
}

static void read_frame(const json_t *frame, char **function, char **file, uint32_t *line,
                       char **statement)
{
    *function = text_copy(json_get_text(frame, "function"));
    *file = text_copy(json_get_text(frame, "file"));
    *line = (uint32_t)json_get_count(frame, "line");
    *statement = host_crash_statement(*file, *line);
}

static struct finding finding_at(const struct site *site, const struct trial *trial)
{
    const struct finding *sequel = verdict_error(&trial->verdict);
    bool leaks = trial->outcome == SWEEP_LEAK;
    struct finding finding = {.kind = sequel  ? sequel->kind
                                      : leaks ? KIND_LEAK
                                              : KIND_MISMATCH,
                              .severity = leaks ? SEVERITY_WARNING : SEVERITY_ERROR,
                              .message =
                                  text_format("when %s fails: %s", site->call, trial->detail),
                              .event = sequel ? text_copy(sequel->event) : NULL,
                              .device = text_copy("host")};
    read_frame(json_array_get(site->frames, 0), &finding.kernel, &finding.file, &finding.line,
               &finding.statement);
    if (site->telling_frames > 1)
        read_frame(json_array_get(site->frames, site->telling_frames - 1), &finding.other_kernel,
                   &finding.other_file, &finding.other_line, &finding.other_statement);
    signature_assign(&finding);
    return finding;
}

// A kernel that is handed what a failed call never made is not to blame, so the finding stands at
// the call. Only a crash of the host that has a sure place of its own keeps that.
static void blame(struct survey *survey, const struct trial *trial, const char *fault)
{
    struct sweep *sweep = survey->sweep;
    const struct finding *own = verdict_error(&trial->verdict);
    bool has_place = own && !own->weak && own->device && strcmp(own->device, "host") == 0;
    for (size_t i = 0; has_place && i < sweep->finding_count; i++)
        if (strcmp(sweep->findings[i].signature, own->signature) == 0)
            return;
    if (!has_place && survey->has_finding[trial->outcome])
        return;
    survey->has_finding[trial->outcome] |= !has_place;
    struct finding *finding =
        add_finding(sweep, has_place ? finding_copy(own) : finding_at(survey->site, trial),
                    survey->subject->input);
    free(finding->faults);
    finding->faults = text_copy(fault);
}

static json_t *new_warnings(const struct verdict *verdict, const struct verdict *clean)
{
    json_t *signatures = json_array();
    for (size_t i = 0; i < verdict->finding_count; i++) {
        const struct finding *finding = &verdict->findings[i];
        if (finding->severity == SEVERITY_WARNING && !verdict_warning(clean, finding->signature))
            json_array_append_new(signatures, json_text(finding->signature));
    }
    return signatures;
}

static bool try_call(struct survey *survey, size_t place, enum way way, struct error *error)
{
    const struct sweep_subject *subject = survey->subject;
    struct sweep *sweep = survey->sweep;
    struct fault fault;
    if (!make_fault(subject->trace, place, way, &fault) ||
        (sweep->only && !fault_equals(sweep->only, &fault)))
        return true;
    if (survey->has_hung[way] || survey->hangs[way] >= MOST_HANGS) {
        sweep->runs_left_out++;
        return true;
    }
    struct trial trial = {0};
    char *text = fault_text(&fault);
    bool done = subject->try(subject->context, &fault, &trial, error) ||
                fail_within(error, "with --inject %s", text);
    if (done) {
        sweep->outcomes[trial.outcome]++;
        survey->has_hung[way] = trial.outcome == SWEEP_HANG;
        survey->hangs[way] += trial.outcome == SWEEP_HANG;
        json_array_append_new(survey->trials,
                              json_pack("{ss ss so so}", "inject", text, "outcome",
                                        sweep_outcome_names[trial.outcome], "detail",
                                        json_text(trial.detail), "warnings",
                                        new_warnings(&trial.verdict, subject->clean)));
        if (trial.outcome < SWEEP_HANDLED)
            blame(survey, &trial, text);
    }
    free(text);
    free(trial.detail);
    verdict_free(&trial.verdict);
    return done;
}

static void add_site(const struct survey *survey, size_t tried)
{
    const struct site *site = survey->site;
    char *text = site_text(site);
    json_t *json = json_pack("{so so so sO so sI sI sO}", "site", json_text(text), "call",
                             json_text(site->call), "entry", json_text(site->kernel), "callers",
                             site->frames, "input", json_text(survey->subject->input), "calls",
                             (json_int_t)site->call_count, "calls_left_out",
                             (json_int_t)(site->call_count - tried), "trials", survey->trials);
    json_array_append_new(survey->sweep->sites, json);
    survey->sweep->tell(json);
    free(text);
}

static bool try_site(struct survey *survey, const struct site *site, struct error *error)
{
    struct sweep *sweep = survey->sweep;
    size_t count = sweep->only ? site->call_count : MIN(site->call_count, sweep->calls_per_site);
    survey->site = site;
    survey->trials = json_array();
    memset(survey->has_finding, 0, sizeof survey->has_finding);
    memset(survey->has_hung, 0, sizeof survey->has_hung);
    bool done = true;
    for (size_t i = 0; i < count; i++)
        for (enum way way = 0; done && way < WAY_COUNT; way++)
            done = try_call(survey, site->calls[i && i + 1 == count ? site->call_count - 1 : i],
                            way, error);
    if (!sweep->only || json_array_size(survey->trials)) {
        sweep->calls += site->call_count;
        sweep->calls_left_out += site->call_count - count;
        add_site(survey, count);
    }
    json_decref(survey->trials);
    return done;
}

bool trials_run(struct sweep *sweep, const struct sweep_subject *subject, struct error *error)
{
    struct survey survey = {.sweep = sweep, .subject = subject};
    struct sites sites = sites_find(subject->trace);
    bool done = true;
    for (size_t i = 0; done && i < sites.count; i++)
        done = try_site(&survey, &sites.items[i], error);
    sites_free(&sites);
    return done;
}

void sweep_free(struct sweep *sweep)
{
    for (size_t i = 0; i < sweep->finding_count; i++)
        finding_free(&sweep->findings[i]);
    free(sweep->findings);
    json_decref(sweep->sites);
    json_decref(sweep->remarks);
    *sweep = (struct sweep){0};
}
