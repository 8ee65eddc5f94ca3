#include "triage/runner.h"

#include "core/interrupt.h"
#include "core/memory.h"
#include "core/text.h"
#include "triage/host_crash.h"

#include <signal.h>
#include <stdlib.h>
#include <time.h>

#define POLL_NANOSECONDS 50000000

// A start that takes longer than this is compiling.
#define WARM_START_SECONDS 5

bool report_to_finding(const struct report *report, struct finding *finding, bool *explained,
                       struct error *error)
{
    *explained = true;
    if (report->kind == REPORT_REFUSAL)
        return fail_unsupported(error, "unsupported by the virtual GPU: %s", report->text);
    if (report->kind == REPORT_FINDING) {
        *finding = finding_copy(&report->finding);
        return true;
    }
    *explained = host_crash_read(report->text, report->overrun, finding);
    finding->event = text_copy(report->finding.event);
    return true;
}

static bool take_report(void *context, const struct report *report, struct error *error)
{
    struct verdict *verdict = context;
    struct finding finding;
    bool explained;
    if (!report_to_finding(report, &finding, &explained, error))
        return false;
    *APPEND(verdict->findings, verdict->finding_count) = finding;
    return true;
}

// True when the program is idle or has ended; false if it is still busy after a short wait.
static bool poll_program(struct runner *runner)
{
    struct timespec limit;
    clock_gettime(CLOCK_REALTIME, &limit);
    limit.tv_nsec += POLL_NANOSECONDS;
    limit.tv_sec += limit.tv_nsec / 1000000000;
    limit.tv_nsec %= 1000000000;
    if (sem_timedwait(&runner->channel.state->ready, &limit) == 0 ||
        process_wait(&runner->process, 0))
        return true;
    target_watch(runner->target, &runner->channel);
    return false;
}

static bool wait_for_program(struct runner *runner, const char *notice, struct error *error)
{
    double start = monotonic_seconds();
    while (!interrupt_pending() && !poll_program(runner)) {
        if (notice && monotonic_seconds() > start + WARM_START_SECONDS) {
            text_print(stderr, "quench: %s\n", notice);
            notice = NULL;
        }
    }
    return !interrupt_pending() || fail_unsupported(error, "interrupted");
}

static bool start_program(struct runner *runner, struct error *error)
{
    char *program = target_program(runner->target, "replay", error);
    char *folder = text_format("%s/channel", runner->folder);
    channel_close(&runner->channel);
    bool done = program && channel_create(&runner->channel, folder, error);
    struct path_list environment = {0};
    target_environment(runner->target, folder, &environment);
    free(folder);
    struct process_settings settings = {.arguments = (const char *[]){program, NULL},
                                        .environment = path_list_words(&environment),
                                        .input = "/dev/null",
                                        .own_group = true};
    struct verdict early = {0};
    done = done && process_start(&settings, &runner->process, error) &&
           wait_for_program(runner, "compiling the kernels, which are kept for next time", error) &&
           channel_receive(&runner->channel, take_report, &early, error) &&
           (target_check(&runner->channel, error) ||
            (early.finding_count && fail_within(error, "%s", early.findings[0].signature))) &&
           (runner->process.running || fail_unsupported(error, "%s ended at once, with status %d",
                                                        program, runner->process.status));
    verdict_free(&early);
    path_list_free(&environment);
    free(program);
    return done;
}

bool runner_open(struct runner *runner, const struct target *target, struct error *error)
{
    *runner = (struct runner){.target = target, .folder = file_make_temporary_folder(error)};
    return runner->folder && start_program(runner, error);
}

void runner_close(struct runner *runner)
{
    struct error error;
    process_stop(&runner->process, SIGKILL, 0);
    channel_close(&runner->channel);
    if (runner->folder && !file_remove(runner->folder, &error))
        error_report(&error);
    free(runner->folder);
    *runner = (struct runner){0};
}

bool runner_run(struct runner *runner, const struct buffer *encoded_case, struct verdict *verdict,
                struct error *error)
{
    *verdict = (struct verdict){0};
    if (!runner->process.running && !start_program(runner, error))
        return false;
    struct channel *channel = &runner->channel;
    uint64_t events = channel->state->events, launches = channel->state->launches;
    char *path = text_format("%s/input.case", channel->folder);
    bool done = file_write(path, encoded_case->bytes, encoded_case->size, error);
    free(path);
    if (!done)
        return false;
    sem_post(&channel->state->request);
    if (!wait_for_program(runner, NULL, error) || !target_check(channel, error) ||
        !channel_send_death(channel, error) ||
        !channel_receive(channel, take_report, verdict, error))
        return false;
    verdict->events = MAX(channel->state->events - events, 1);
    verdict->launches = channel->state->launches - launches;
    return runner->process.running || verdict->finding_count ||
           fail_unsupported(error, "the target ended between inputs, with status %d",
                            runner->process.status);
}

void verdict_free(struct verdict *verdict)
{
    for (size_t i = 0; i < verdict->finding_count; i++)
        finding_free(&verdict->findings[i]);
    free(verdict->findings);
    *verdict = (struct verdict){0};
}
