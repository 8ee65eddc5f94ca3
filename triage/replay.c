#include "triage/replay.h"

#include "core/memory.h"
#include "core/text.h"
#include "triage/inputs.h"
#include "triage/runner.h"

struct session {
    struct replay *replay;
    struct runner runner;
    bool saw_data;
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

static bool replay_input(void *context, const char *path, const struct input *input,
                         struct error *error)
{
    struct session *session = context;
    struct verdict verdict;
    bool done =
        runner_run(&session->runner, input, &verdict, error) || fail_within(error, "%s", path);
    for (size_t i = 0; i < verdict.finding_count; i++)
        add_finding(session->replay, &verdict.findings[i], path);
    firings_name_input(&session->replay->firings, path);
    session->replay->events += verdict.events;
    session->replay->launches += verdict.launches;
    verdict_free(&verdict);
    return done;
}

// An error ends a case, so the events after it run again as a case of their own.
static bool replay_case(void *context, const char *path, struct fuzz_case *whole,
                        struct error *error)
{
    struct session *session = context;
    const struct replay *replay = session->replay;
    for (size_t i = 0; i < whole->event_count; i++)
        session->saw_data |= event_size(&whole->events[i]) > 0;
    struct fuzz_case rest = *whole;
    struct input input = {.is_case = true};
    bool done = true;
    while (done && rest.event_count) {
        uint64_t before = replay->events;
        case_encode(&rest, &input.bytes);
        done = replay_input(context, path, &input, error);
        size_t count = MIN(replay->events - before, rest.event_count);
        rest.events += count;
        rest.event_count -= count;
    }
    buffer_free(&input.bytes);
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
    session.runner.firings = &replay->firings;
    replay->takes_bytes = !session.runner.detectors;
    walk.visit_bytes = replay->takes_bytes ? replay_input : NULL;
    for (size_t i = 0; done && i < path_count; i++)
        done = inputs_walk(&walk, paths[i], error);
    runner_close(&session.runner);
    replay->status = MAX(replay->status, walk.status);
    if (!done || replay->status)
        return done;
    if (!replay->events)
        return fail(error, "%s: there is no %s to replay", paths[0],
                    replay->takes_bytes ? "file" : "event");
    if (replay->launches || firings_any(&replay->firings))
        return true;
    if (!target_is_bundled(target))
        return target_fail_unchecked(target, error);
    // A bundled target rightly launches nothing for an event with no data.
    return !session.saw_data ||
           fail_unsupported(error, "no kernel was checked: these events hold no FED that %s reads",
                            target->name);
}
