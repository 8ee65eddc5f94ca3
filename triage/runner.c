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
    finding->faults = text_copy(report->finding.faults);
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

static bool wait_for_start(struct runner *runner, struct error *error)
{
    struct verdict early = {0};
    bool done =
        wait_for_program(runner, "compiling the kernels, which are kept for next time", error) &&
        channel_receive(&runner->channel, take_report, &early, error) &&
        (target_check(&runner->channel, error) ||
         (early.finding_count && fail_within(error, "%s", early.findings[0].signature))) &&
        (runner->process.running ||
         fail_unsupported(error, "%s ended before its first input, with status %d%s",
                          runner->target->name, runner->process.status,
                          runner->target->program.count ? "; is it linked dynamically?" : ""));
    verdict_free(&early);
    runner->detectors = runner->channel.state->detectors;
    return done;
}

static bool start_program(struct runner *runner, struct error *error)
{
    struct path_list words = {0}, environment = {0};
    char *folder = path_join(runner->folder, "channel");
    channel_close(&runner->channel);
    bool done = channel_create(&runner->channel, folder, error) &&
                target_command(runner->target, "replay", folder, &words, error) &&
                target_environment(runner->target, folder, &environment, error);
    struct process_settings settings = {.arguments = path_list_words(&words),
                                        .environment = path_list_words(&environment),
                                        .input = "/dev/null",
                                        .own_group = true};
    done =
        done && process_start(&settings, &runner->process, error) && wait_for_start(runner, error);
    path_list_free(&environment);
    path_list_free(&words);
    free(folder);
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

bool runner_run(struct runner *runner, const struct input *input, struct verdict *verdict,
                struct error *error)
{
    *verdict = (struct verdict){0};
    if (!runner->process.running && !start_program(runner, error))
        return false;
    struct channel *channel = &runner->channel;
    uint64_t events = channel->state->events, launches = channel->state->launches;
    char *path = path_join(channel->folder, CHANNEL_INPUT);
    bool done = input_write(path, input, error);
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
    if (runner->firings)
        firings_add_input(runner->firings, channel->state);
    return runner->process.running || verdict->finding_count || channel->state->faulted ||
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
