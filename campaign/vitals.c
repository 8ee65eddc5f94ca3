#include "campaign/vitals.h"

#include "core/memory.h"
#include "core/text.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// After a longer gap between two looks, the whole job may have been suspended.
#define GAP_SECONDS 2

#define COMPILING_SECONDS 1800

// For target_watch to end an input that is past its limit.
#define ENDING_SECONDS 15

// In /proc/ID/stat, counted from the state, which follows the name.
#define RESIDENT_FIELD 21

// To learn what a process shares, the system walks all its pages.
#define WEIGHING_SECONDS 5
#define PRIVATE_MARK "Private_Dirty:"

struct condition {
    bool stopped;
    uint64_t resident;
};

static char *read_of_process(long id, const char *name)
{
    char *path = text_format("/proc/%ld/%s", id, name), *text = file_read_tail(path, 4096);
    free(path);
    return text;
}

static void add_process(struct condition *sum, int id)
{
    char *line = read_of_process(id, "stat");
    const char *field = strrchr(line, ')');
    if (field && field[1]) {
        sum->stopped |= field[2] == 'T' || field[2] == 't';
        for (int i = 0; field && i <= RESIDENT_FIELD; i++)
            field = strchr(field + 1, ' ');
        sum->resident += field ? strtoull(field, NULL, 10) * (uint64_t)sysconf(_SC_PAGESIZE) : 0;
    }
    free(line);
}

// A forked copy, like libFuzzer's sleeping one, holds only the pages that it no longer shares.
static uint64_t weigh_children(int parent)
{
    char *name = text_format("task/%d/children", parent), *ids = read_of_process(parent, name);
    uint64_t sum = 0;
    long id;
    for (char *next = ids; (id = strtol(next, &next, 10));) {
        char *sizes = read_of_process(id, "smaps_rollup");
        const char *mark = strstr(sizes, PRIVATE_MARK);
        sum += mark ? strtoull(mark + strlen(PRIVATE_MARK), NULL, 10) << 10 : 0;
        free(sizes);
    }
    free(ids);
    free(name);
    return sum;
}

// What one input takes is its own matter, and may be a finding. What outlasts it is the worker's.
static bool is_too_heavy(struct vitals *vitals, uint64_t limit)
{
    if (vitals->resident <= limit)
        vitals->heavy_since = 0;
    else if (!vitals->heavy_since)
        vitals->heavy_since = vitals->inputs + 1;
    return vitals->heavy_since && vitals->inputs > vitals->heavy_since;
}

static double patience(const struct campaign_settings *settings, const struct channel_state *state)
{
    // Its engine watches a framework job itself, and may start it many times to confirm a finding.
    if (target_is_job(settings->target))
        return INFINITY;
    if (state->compilations > 0)
        return settings->stall_seconds + COMPILING_SECONDS;
    if (state->started != 0)
        return settings->stall_seconds + MOST_STRETCH * settings->target->input_seconds +
               ENDING_SECONDS;
    if (!state->inputs)
        return settings->stall_seconds + settings->target->input_seconds + ENDING_SECONDS;
    return settings->stall_seconds;
}

enum ailment vitals_check(struct vitals *vitals, const struct campaign_settings *settings,
                          const struct process *engine, struct channel *channel)
{
    struct channel_state *state = channel->state;
    struct condition own = {0}, input = {0};
    add_process(&own, engine->id);
    if (state->process > 1 && state->process != engine->id)
        add_process(&input, state->process);
    // A fork server's child stops itself between inputs.
    bool stopped = own.stopped || (input.stopped && state->started != 0);

    double now = monotonic_seconds(), gap = vitals->looked > 0 ? now - vitals->looked : INFINITY;
    double allowed = stopped ? settings->stall_seconds : patience(settings, state);
    if (stopped || gap > GAP_SECONDS)
        target_hold_clock(state, gap);
    else
        target_watch(settings->target, channel);
    // A long input or compilation that has just ended leaves the engine its whole time.
    if (state->inputs != vitals->inputs || gap > GAP_SECONDS || allowed != vitals->allowed)
        vitals->moved = now;
    vitals->looked = now;
    vitals->allowed = allowed;
    vitals->inputs = state->inputs;
    // What a child of one input took must not count against the next.
    if (now >= vitals->weigh_at || (vitals->heavy_since && vitals->inputs > vitals->heavy_since)) {
        vitals->children = weigh_children(state->process);
        vitals->weigh_at = now + WEIGHING_SECONDS;
    }
    vitals->resident = own.resident + input.resident + vitals->children;
    return now - vitals->moved > allowed                  ? AILMENT_STALL
           : is_too_heavy(vitals, settings->memory_limit) ? AILMENT_MEMORY
                                                          : AILMENT_NONE;
}
