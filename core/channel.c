#include "core/channel.h"

#include "core/file.h"
#include "core/json.h"
#include "core/memory.h"
#include "core/signature.h"
#include "core/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

// A crash's report stands at the end of the output, and is far shorter than this.
#define OUTPUT_LIMIT ((size_t)64 << 10)

static bool map_state(struct channel *channel, bool create, struct error *error)
{
    char *path = text_format("%s/state", channel->folder);
    channel->state = file_map(path, sizeof *channel->state, create, error);
    free(path);
    return channel->state;
}

bool channel_create(struct channel *channel, const char *folder, struct error *error)
{
    *channel = (struct channel){.folder = text_copy(folder)};
    char *known = text_format("%s/" CHANNEL_KNOWN, folder),
         *reports = text_format("%s/reports", folder);
    bool done = file_remove(folder, error) && file_make_folder(known, error) &&
                file_make_folder(reports, error) && map_state(channel, true, error);
    if (done) {
        channel->state->version = CHANNEL_VERSION;
        sem_init(&channel->state->ready, true, 0);
        sem_init(&channel->state->request, true, 0);
    }
    free(known);
    free(reports);
    return done;
}

bool channel_open(struct channel *channel, const char *folder, struct error *error)
{
    *channel = (struct channel){.folder = text_copy(folder)};
    return map_state(channel, false, error) &&
           (channel->state->version == CHANNEL_VERSION ||
            fail_unsupported(error, "the target and the command are of different versions"));
}

void channel_close(struct channel *channel)
{
    if (channel->state)
        munmap(channel->state, sizeof *channel->state);
    free(channel->folder);
    *channel = (struct channel){0};
}

static char *known_path(const struct channel *channel, const char *signature)
{
    return text_format("%s/" CHANNEL_KNOWN "/%s", channel->folder, signature_id(signature).text);
}

bool channel_knows(const struct channel *channel, const char *signature)
{
    char *path = known_path(channel, signature);
    bool known = file_exists(path);
    free(path);
    return known;
}

bool channel_add_known(struct channel *channel, const char *signature, struct error *error)
{
    char *path = known_path(channel, signature);
    bool done = file_append(path, "", 0, error);
    free(path);
    return done;
}

// The input goes first: a report exists once its JSON does. The names sort as the numbers do.
static bool send_report(struct channel *channel, json_t *json, struct error *error)
{
    struct channel_state *state = channel->state;
    uint64_t number = ++state->sent;
    char *input = text_format("%s/reports/%020" PRIu64 ".case", channel->folder, number);
    char *path = text_format("%s/reports/%020" PRIu64 ".json", channel->folder, number);
    // A target that has gone wrong may have written over the state too.
    state->event[sizeof state->event - 1] = 0;
    json_object_set_new(json, "event", json_text(*state->event ? state->event : NULL));
    json_object_set_new(json, "event_index", json_integer((json_int_t)state->event_index));
    char *faults = environment_words(&state->environment, state->fired);
    json_object_set_new(json, "faults", json_text(faults));
    free(faults);
    if (!state->detectors)
        json_object_set_new(json, "environment", environment_to_json(&state->environment));
    bool done = file_write(input, state->input, MIN(state->size, FUZZ_INPUT_LIMIT), error) &&
                json_write(json, path, error);
    json_decref(json);
    free(path);
    free(input);
    return done;
}

bool channel_send_finding(struct channel *channel, const struct finding *finding,
                          struct error *error)
{
    return send_report(channel, finding_to_json(finding), error);
}

bool channel_send_refusal(struct channel *channel, const char *what, struct error *error)
{
    return send_report(channel, json_pack("{so}", "refused", json_text(what)), error);
}

char *channel_read_output(const struct channel *channel)
{
    char *path = text_format("%s/output", channel->folder);
    char *output = file_read_tail(path, OUTPUT_LIMIT);
    free(path);
    return output;
}

bool channel_send_death(struct channel *channel, struct error *error)
{
    double started = atomic_exchange(&channel->state->started, 0);
    if (started == 0 || channel->state->faulted)
        return true;
    if (environment_is_damaged(&channel->state->environment, channel->state->fired)) {
        snprintf(channel->state->consequence, sizeof channel->state->consequence, "the process %s",
                 channel->state->overrun ? "ran past a limit" : "crashed");
        channel->state->faulted = true;
        return true;
    }
    char *output = channel_read_output(channel);
    int overrun = atomic_exchange(&channel->state->overrun, OVERRUN_NONE);
    json_t *json = json_pack("{sosi}", "output", json_text(output), "overrun", overrun);
    free(output);
    if (send_report(channel, json, error))
        return true;
    // It stays in flight, for when the disk has room again.
    channel->state->overrun = overrun;
    channel->state->started = started;
    return false;
}

static bool report_from_json(const json_t *json, struct report *report, struct error *error)
{
    const char *refused = json_get_text(json, "refused"), *output = json_get_text(json, "output");
    report->kind = refused ? REPORT_REFUSAL : output ? REPORT_DEATH : REPORT_FINDING;
    report->text = text_copy(refused ? refused : output);
    report->overrun = (enum overrun)json_get_count(json, "overrun");
    report->event_index = json_get_count(json, "event_index");
    const json_t *environment = json_object_get(json, "environment");
    report->input.is_case = !environment;
    if (environment && !environment_from_json(environment, &report->input.environment, error))
        return false;
    if (report->kind == REPORT_FINDING)
        return finding_from_json(json, &report->finding, error);
    report->finding.event = text_copy(json_get_text(json, "event"));
    report->finding.faults = text_copy(json_get_text(json, "faults"));
    return true;
}

static bool receive_report(const char *path, report_taker *take, void *context, struct error *error)
{
    char *input = text_format("%.*s.case", (int)(strlen(path) - strlen(".json")), path);
    struct report report = {0};
    json_t *json = json_read(path, error);
    bool done =
        json && (report_from_json(json, &report, error) || fail_within(error, "%s", path)) &&
        file_read(input, FUZZ_INPUT_LIMIT, &report.input.bytes, error) &&
        take(context, &report, error) && file_remove(path, error) && file_remove(input, error);
    finding_free(&report.finding);
    buffer_free(&report.input.bytes);
    free(report.text);
    json_decref(json);
    free(input);
    return done;
}

bool channel_receive(struct channel *channel, report_taker *take, void *context,
                     struct error *error)
{
    uint64_t sent = channel->state ? channel->state->sent : 0;
    struct path_list files = {0};
    bool done = file_list_within(channel->folder, "reports", &files, error);
    for (size_t i = 0; done && i < files.count; i++)
        if (text_ends_with(files.paths[i], ".json"))
            done = receive_report(files.paths[i], take, context, error);
    if (channel->state)
        channel->state->received = sent;
    path_list_free(&files);
    return done;
}
