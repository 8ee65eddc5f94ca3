#include "triage/explanation.h"

#include "core/json.h"
#include "core/text.h"

#include <stdlib.h>
#include <string.h>

static const char *const showing_names[SHOWING_COUNT] = {NULL, "absent", "shown", "masked"};

// A bit for each choice that went this way.
static unsigned choices_with(const enum showing *showings, unsigned count, enum showing wanted)
{
    unsigned bits = 0;
    for (unsigned i = 0; i < count; i++)
        bits |= (unsigned)(showings[i] == wanted) << i;
    return bits;
}

static void word_schedules(const struct explanation *explanation, struct buffer *text)
{
    struct odds schedules = explanation->schedules, holds = explanation->holds;
    bool plain = explanation->plain_schedule == SHOWING_SHOWN;
    if (schedules.shown == schedules.runs && explanation->plain_schedule != SHOWING_ABSENT)
        return;
    if (!schedules.runs) {
        buffer_print(text, "not under the plain schedule");
        return;
    }
    buffer_print(text, "%u of %u schedule%s", schedules.shown, COUNTED(schedules.runs));
    if (holds.runs)
        buffer_print(text, ", %u of %u that hold threads back", holds.shown, holds.runs);
    buffer_print(text, ", %s the plain one", plain ? "and" : "not");
}

// "Only" takes a verdict on every choice.
static void word_fills(const struct explanation *explanation, struct buffer *text)
{
    static const char *const words[FILL_COUNT] = {"zeroed", "junk", "NaN-filled", "stale"};
    unsigned shown = choices_with(explanation->fills, FILL_COUNT, SHOWING_SHOWN);
    unsigned absent = choices_with(explanation->fills, FILL_COUNT, SHOWING_ABSENT);
    if (!absent)
        return;
    bool only = shown && (shown | absent) == (1U << FILL_COUNT) - 1;
    buffer_print(text, "%s with", only ? "only" : "not");
    for (unsigned fill = 0, named = 0; fill < FILL_COUNT; fill++)
        if ((only ? shown : absent) >> fill & 1)
            buffer_print(text, "%s %s", named++ ? " or" : "", words[fill]);
    buffer_print(text, " memory");
}

static void word_fusings(const struct explanation *explanation, struct buffer *text)
{
    enum { LEFT = 1 << FUSING_LEFT, RIGHT = 1 << FUSING_RIGHT, NONE = 1 << FUSING_NONE };
    static const char *const by_absence[1 << FUSING_COUNT] = {
        [NONE] = "only with fused multiply-add",
        [NONE | RIGHT] = "only with fused multiply-add, of the left product",
        [NONE | LEFT] = "only with fused multiply-add, of the right product",
        [LEFT | RIGHT] = "only with --fusing none",
        [LEFT] = "not when the left product is fused",
        [RIGHT] = "not when the right product is fused",
    };
    const char *words =
        by_absence[choices_with(explanation->fusings, FUSING_COUNT, SHOWING_ABSENT)];
    buffer_print(text, "%s", words ? words : "");
}

static void word_build(const struct explanation *explanation, struct buffer *text)
{
    if (explanation->serial == SHOWING_ABSENT)
        buffer_print(text, "not in the serial build");
}

static void word_needs(const struct explanation *explanation, struct buffer *text)
{
    if (explanation->needs && *explanation->needs)
        buffer_print(text, "only with the injected %s", explanation->needs);
}

// An array of phrases: "only with fused multiply-add", "3 of 20 schedules".
static json_t *explanation_depends_on(const struct explanation *explanation)
{
    static void (*const parts[])(const struct explanation *, struct buffer *) = {
        word_schedules, word_fills, word_fusings, word_needs, word_build, NULL};
    json_t *phrases = json_array();
    for (size_t i = 0; parts[i]; i++) {
        struct buffer text = {0};
        parts[i](explanation, &text);
        if (text.size)
            json_array_append_new(phrases, json_text(buffer_text(&text)));
        buffer_free(&text);
    }
    return phrases;
}

static bool all_show(const enum showing *showings, unsigned count)
{
    return choices_with(showings, count, SHOWING_SHOWN) == (1U << count) - 1;
}

// What makes no difference is worth as much to a reader as what does.
static void describe_indifference(const struct explanation *explanation, struct buffer *text)
{
    struct odds schedules = explanation->schedules;
    struct buffer list = {0};
    if (schedules.runs && schedules.shown == schedules.runs &&
        explanation->plain_schedule == SHOWING_SHOWN)
        buffer_print(&list, ", under %u of %u schedules", schedules.shown, schedules.runs);
    if (all_show(explanation->fills, FILL_COUNT))
        buffer_print(&list, ", with every fill");
    if (all_show(explanation->fusings, FUSING_COUNT))
        buffer_print(&list, ", with every fusing");
    if (explanation->serial == SHOWING_SHOWN)
        buffer_print(&list, ", in the serial build");
    if (list.size)
        buffer_print(text, "    it also shows%s\n", buffer_text(&list) + 1);
    if (explanation->serial == SHOWING_MASKED)
        buffer_print(text, "    the serial build fails in another way\n");
    buffer_free(&list);
}

void explanation_describe(const struct explanation *explanation, struct buffer *text)
{
    if (!explanation_exists(explanation))
        return;
    buffer_print(text, "    %s in %u of %u replay%s%s\n",
                 explanation->outdated ? "an earlier reproducer showed it" : "it reproduces",
                 explanation->repeats.shown, COUNTED(explanation->repeats.runs),
                 explanation->complete ? "" : "; the time ran out before all else was tried");
    json_t *phrases = explanation_depends_on(explanation);
    for (size_t i = 0; i < json_array_size(phrases); i++)
        buffer_print(text, "        %s\n", json_string_value(json_array_get(phrases, i)));
    json_decref(phrases);
    describe_indifference(explanation, text);
}

static json_t *odds_to_json(struct odds odds)
{
    return json_pack("{sI sI}", "shown", (json_int_t)odds.shown, "runs", (json_int_t)odds.runs);
}

static struct odds odds_from_json(const json_t *json, const char *key)
{
    const json_t *odds = json_object_get(json, key);
    return (struct odds){(uint32_t)json_get_count(odds, "shown"),
                         (uint32_t)json_get_count(odds, "runs")};
}

static json_t *showings_to_json(const enum showing *showings, const char *const *names,
                                unsigned count)
{
    json_t *json = json_object();
    for (unsigned i = 0; i < count; i++)
        json_object_set_new(json, names[i], json_text(showing_names[showings[i]]));
    return json;
}

static enum showing showing_from_json(const json_t *json, const char *key)
{
    const char *name = json_get_text(json, key);
    for (enum showing showing = SHOWING_ABSENT; name && showing < SHOWING_COUNT; showing++)
        if (strcmp(name, showing_names[showing]) == 0)
            return showing;
    return SHOWING_UNTRIED;
}

json_t *explanation_to_json(const struct explanation *explanation)
{
    if (!explanation_exists(explanation))
        return json_null();
    return json_pack(
        "{si so so ss? so so so so ss? so sb sb}", "version", EXPLANATION_VERSION, "depends_on",
        explanation_depends_on(explanation), "repeats", odds_to_json(explanation->repeats),
        "plain_schedule", showing_names[explanation->plain_schedule], "schedules",
        odds_to_json(explanation->schedules), "holds", odds_to_json(explanation->holds), "fills",
        showings_to_json(explanation->fills, fill_names, FILL_COUNT), "fusings",
        showings_to_json(explanation->fusings, fusing_names, FUSING_COUNT), "serial",
        showing_names[explanation->serial], "needs", json_text(explanation->needs), "complete",
        explanation->complete, "outdated", explanation->outdated);
}

struct explanation explanation_from_json(const json_t *json)
{
    if (json_get_count(json, "version") != EXPLANATION_VERSION)
        return (struct explanation){0};
    struct explanation explanation = {.repeats = odds_from_json(json, "repeats"),
                                      .plain_schedule = showing_from_json(json, "plain_schedule"),
                                      .schedules = odds_from_json(json, "schedules"),
                                      .holds = odds_from_json(json, "holds"),
                                      .serial = showing_from_json(json, "serial"),
                                      .needs = text_copy(json_get_text(json, "needs")),
                                      .complete = json_is_true(json_object_get(json, "complete")),
                                      .outdated = json_is_true(json_object_get(json, "outdated"))};
    for (unsigned i = 0; i < FILL_COUNT; i++)
        explanation.fills[i] = showing_from_json(json_object_get(json, "fills"), fill_names[i]);
    for (unsigned i = 0; i < FUSING_COUNT; i++)
        explanation.fusings[i] =
            showing_from_json(json_object_get(json, "fusings"), fusing_names[i]);
    return explanation;
}

void explanation_free(struct explanation *explanation)
{
    free(explanation->needs);
    *explanation = (struct explanation){0};
}
