#include "triage/replay.h"

#include "core/memory.h"
#include "core/text.h"
#include "triage/inputs.h"
#include "triage/runner.h"

struct session {
    struct replay *replay;
    struct runner runner;
};

static void add_finding(struct replay *replay, struct finding *finding, const char *path)
{
    finding->input = text_copy(path);
    json_array_append_new(replay->findings, finding_to_json(finding));
    replay->status = EXIT_FINDINGS;
    if (!replay->text)
        return;
    struct buffer text = {0};
    finding_describe(finding, &text);
    text_print(replay->text, "%s    signature %s\n\n", buffer_text(&text), finding->signature);
    fflush(replay->text);
    buffer_free(&text);
}

// An error ends a case, so the events after it run again as a case of their own.
static bool replay_case(void *context, const char *path, struct fuzz_case *input,
                        struct error *error)
{
    struct session *session = context;
    struct replay *replay = session->replay;
    struct fuzz_case rest = *input;
    struct buffer bytes = {0};
    bool done = true;
    while (done && rest.event_count) {
        struct verdict verdict;
        case_encode(&rest, &bytes);
        done =
            runner_run(&session->runner, &bytes, &verdict, error) || fail_within(error, "%s", path);
        for (size_t i = 0; i < verdict.finding_count; i++)
            add_finding(replay, &verdict.findings[i], path);
        replay->events += verdict.events;
        replay->launches += verdict.launches;
        size_t count = MIN(verdict.events, rest.event_count);
        rest.events += count;
        rest.event_count -= count;
        verdict_free(&verdict);
    }
    buffer_free(&bytes);
    return done;
}

bool replay_run(struct replay *replay, const struct target *target, const char *const *paths,
                size_t path_count, struct error *error)
{
    replay->findings = json_array();
    replay->unreadable = json_array();
    struct session session = {.replay = replay};
    struct input_walk walk = {
        .visit = replay_case, .context = &session, .unreadable = replay->unreadable};
    bool done = runner_open(&session.runner, target, error);
    for (size_t i = 0; done && i < path_count; i++)
        done = inputs_walk(&walk, paths[i], error);
    runner_close(&session.runner);
    replay->status = MAX(replay->status, walk.status);
    return done && (replay->events || replay->status ||
                    fail(error, "%s: there is no event to replay", paths[0]));
}
