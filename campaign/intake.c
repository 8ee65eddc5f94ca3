#include "campaign/intake.h"

#include "campaign/display.h"
#include "core/memory.h"
#include "core/text.h"
#include "triage/host_crash.h"
#include "triage/runner.h"

#include <stdlib.h>

// A process that said nothing may have been killed from outside, so the input gets a second try.
static bool try_again(struct account *account, const struct input *input, struct error *error)
{
    struct runner runner;
    struct verdict verdict = {0};
    bool done = runner_open(&runner, account->ledger->settings->target, error) &&
                runner_run(&runner, input, &verdict, error);
    for (size_t i = 0; done && i < verdict.finding_count; i++)
        done = account_add_finding(account, &verdict.findings[i], input, error);
    if (done && !verdict_error(&verdict))
        display_line("quench: %s: a process was killed; its input does no harm when replayed",
                     path_name(account->folder));
    verdict_free(&verdict);
    runner_close(&runner);
    return done;
}

// The report is taken like any other, or it would end every later run too.
static bool keep_refusal(struct worker *worker, const struct input *input, struct error *error)
{
    worker->refused = ledger_note_refusal(worker->account.ledger, error);
    char *path =
        text_format("%s/refused.%s", worker->account.folder, input->is_case ? "case" : "input");
    bool done = input_write(path, input, error);
    free(path);
    return done;
}

static bool take_report(void *context, const struct report *report, struct error *error)
{
    struct worker *worker = context;
    struct finding finding;
    bool explained;
    if (!report_to_finding(report, &finding, &explained, error))
        return keep_refusal(worker, &report->input, error);
    worker->crashed |= finding.severity == SEVERITY_ERROR;
    bool done = explained ? account_add_finding(&worker->account, &finding, &report->input, error)
                          : try_again(&worker->account, &report->input, error);
    finding_free(&finding);
    return done;
}

static bool empty_tally(struct worker *worker, const struct finding *finding, struct error *error)
{
    const struct account *account = &worker->account;
    struct channel_state *state = worker->channel.state;
    struct tally *tally = state ? tally_find(state->tallies, finding) : NULL;
    uint64_t untold = tally ? atomic_exchange(&tally->untold, 0) : 0;
    return !untold || store_add_counts(account->folder, finding, untold, 0, account->engine,
                                       ledger_seconds(account->ledger), error);
}

bool intake_empty_tallies(struct worker *worker, struct error *error)
{
    const struct ledger *ledger = worker->account.ledger;
    bool done = true;
    for (size_t i = 0; done && i < ledger->suspect_count; i++)
        done = empty_tally(worker, &ledger->suspects[i].finding, error);
    // Only the engine for framework jobs counts errors so.
    for (size_t i = 0; done && i < json_array_size(ledger->signatures); i++) {
        char *signature = (char *)json_string_value(json_array_get(ledger->signatures, i));
        done = empty_tally(worker, &(struct finding){.signature = signature}, error);
    }
    return done;
}

static void ask_for_candidates(struct worker *worker)
{
    const struct ledger *ledger = worker->account.ledger;
    for (size_t i = 0; i < ledger->suspect_count; i++) {
        const struct suspect *suspect = &ledger->suspects[i];
        struct tally *tally = tally_find(worker->channel.state->tallies, &suspect->finding);
        if (tally)
            tally->wanted = suspect->is_open && !suspect->candidate;
    }
}

bool intake_tell_signatures(struct worker *worker, struct error *error)
{
    const json_t *signatures = worker->account.ledger->signatures;
    bool done = true;
    while (done && worker->signatures_told < json_array_size(signatures))
        done = channel_add_known(
            &worker->channel,
            json_string_value(json_array_get(signatures, worker->signatures_told++)), error);
    return done;
}

bool intake_receive(struct worker *worker, struct error *error)
{
    bool done = channel_receive(&worker->channel, take_report, worker, error) &&
                intake_tell_signatures(worker, error);
    ask_for_candidates(worker);
    return done;
}

// Otherwise it died with its engine, through no fault of its own.
static bool input_has_failed(const struct channel *channel)
{
    if (channel->state->started == 0)
        return false;
    if (channel->state->overrun)
        return true;
    char *output = channel_read_output(channel);
    struct finding finding;
    bool crashed = host_crash_read(output, OVERRUN_NONE, &finding) && finding.stack;
    finding_free(&finding);
    free(output);
    return crashed;
}

bool intake_receive_last(struct worker *worker, const char *folder, struct error *error)
{
    struct channel left;
    bool done = !channel_open(&left, folder, &(struct error){0}) || !input_has_failed(&left) ||
                channel_send_death(&left, error);
    channel_close(&left);
    return done &&
           channel_receive(&(struct channel){.folder = (char *)folder}, take_report, worker, error);
}
