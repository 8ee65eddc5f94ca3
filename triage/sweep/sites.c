#include "triage/sweep/sites.h"

#include "core/file.h"
#include "core/json.h"
#include "core/memory.h"
#include "core/text.h"
#include "triage/symbols.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static char *key_of(const json_t *json)
{
    return json_dumps(json, JSON_COMPACT | JSON_SORT_KEYS);
}

// An object from the key of each caller to its frames.
static json_t *describe_callers(const json_t *trace)
{
    json_t *known = json_object(), *addresses = json_array(), *record, *caller;
    size_t i, j;
    json_array_foreach (trace, i, record) {
        json_array_foreach (json_object_get(record, "callers"), j, caller) {
            char *key = key_of(caller);
            if (!json_object_get(known, key))
                json_array_append(addresses, caller);
            json_object_set_new(known, key, json_null());
            free(key);
        }
    }
    json_t *described = symbols_describe(addresses);
    json_array_foreach (addresses, i, caller) {
        char *key = key_of(caller);
        json_object_set(known, key, json_array_get(described, i));
        free(key);
    }
    json_decref(described);
    json_decref(addresses);
    return known;
}

// The host's side of a kernel bears its name, and is nvcc's work.
static json_t *frames_of(const json_t *record, const json_t *known)
{
    json_t *frames = json_array(), *caller, *frame;
    size_t i, j;
    json_array_foreach (json_object_get(record, "callers"), i, caller) {
        char *key = key_of(caller);
        json_array_foreach (json_object_get(known, key), j, frame)
            if (!json_get_text(record, "kernel") ||
                !json_equal(json_object_get(frame, "function"), json_object_get(record, "kernel")))
                json_array_append(frames, frame);
        free(key);
    }
    return frames;
}

static size_t count_telling_frames(const struct sites *sites, const struct site *site)
{
    size_t count = json_array_size(site->frames), shared = 0;
    for (const struct site *other = sites->items; other < sites->items + sites->count; other++) {
        if (other == site || strcmp(other->call, site->call) != 0 ||
            strcmp(other->kernel ?: "", site->kernel ?: "") != 0)
            continue;
        size_t depth = 0;
        while (depth < count && json_equal(json_array_get(site->frames, depth),
                                           json_array_get(other->frames, depth)))
            depth++;
        shared = MAX(shared, depth);
    }
    return MIN(shared + 1, count);
}

struct sites sites_find(const json_t *trace)
{
    struct sites sites = {0};
    json_t *known = describe_callers(trace), *numbers = json_object(), *record;
    size_t i;
    json_array_foreach (trace, i, record) {
        const char *call = json_get_text(record, "call"), *kernel = json_get_text(record, "kernel");
        if (!call || !json_is_true(json_object_get(record, "can_fail")))
            continue;
        json_t *frames = frames_of(record, known);
        json_t *identity = json_pack("[s s? o]", call, kernel, frames);
        char *key = key_of(identity);
        size_t number = json_object_get(numbers, key) ? json_get_count(numbers, key) : sites.count;
        if (number >= sites.count) {
            json_object_set_new(numbers, key, json_integer((json_int_t)number));
            *APPEND(sites.items, sites.count) =
                (struct site){.call = call, .kernel = kernel, .frames = json_incref(frames)};
        }
        struct site *site = &sites.items[number];
        *APPEND(site->calls, site->call_count) = i;
        free(key);
        json_decref(identity);
    }
    for (i = 0; i < sites.count; i++)
        sites.items[i].telling_frames = count_telling_frames(&sites, &sites.items[i]);
    json_decref(numbers);
    json_decref(known);
    return sites;
}

void sites_free(struct sites *sites)
{
    for (size_t i = 0; i < sites->count; i++) {
        json_decref(sites->items[i].frames);
        free(sites->items[i].calls);
    }
    free(sites->items);
    *sites = (struct sites){0};
}

static void print_frame(const char *before, const json_t *frame, struct buffer *text)
{
    const char *file = json_get_text(frame, "file");
    buffer_print(text, "%s %s (", before,
                 json_get_text(frame, "function") ?: "a function with no name");
    if (file)
        buffer_print(text, "%s:%" PRIu64 ")", path_name(file), json_get_count(frame, "line"));
    else
        buffer_print(text, "%s)", path_name(json_get_text(frame, "address")));
}

char *site_text(const struct site *site)
{
    struct buffer text = {0};
    buffer_print(&text, "%s%s%s", site->call, site->kernel ? " of " : "", site->kernel ?: "");
    if (site->telling_frames)
        print_frame(" in", json_array_get(site->frames, 0), &text);
    if (site->telling_frames > 1)
        print_frame(", for", json_array_get(site->frames, site->telling_frames - 1), &text);
    return buffer_take_text(&text);
}
