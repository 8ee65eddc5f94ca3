// The search and the cuts, with judges that look at the data and run nothing.
#include "core/json.h"
#include "core/memory.h"
#include "core/random.h"
#include "corpus/description.h"
#include "corpus/simulator/simulate.h"
#include "tests/support/testing.h"
#include "triage/inputs.h"
#include "triage/shrink.h"

#include <stdlib.h>
#include <string.h>

static struct cabling cabling;

struct judge {
    const char *needs[3]; // parts of the description
    bool sound;           // no candidate may have a damaged FED
    uint64_t patience;    // candidates before it stops; 0 for no limit
};

static char *described(const struct input *input)
{
    struct buffer text = {0};
    json_t *json = describe_input(input, &cabling);
    description_print(json, "", &text);
    json_decref(json);
    return buffer_take_text(&text);
}

static enum trial judge_by_description(void *context, const struct input *candidate,
                                       const char *parts)
{
    struct judge *judge = context;
    if (judge->patience && !--judge->patience)
        return TRIAL_STOP;
    char *text = described(candidate);
    bool kept = true;
    for (const char *const *need = judge->needs; *need; need++)
        kept &= strstr(text, *need) != NULL;
    if (judge->sound && (strstr(text, "HCAL FED") || strstr(text, "ECAL FED") ||
                         strstr(text, "pixel FED") || strstr(text, "ECAL tower")))
        fail_msg("cutting %s did damage: %s", parts, text);
    free(text);
    return kept ? TRIAL_KEPT : TRIAL_LOST;
}

static struct event *add_simulated(struct fuzz_case *input, const char *scenario)
{
    struct event *event = APPEND(input->events, input->event_count);
    simulate(scenario_find(scenario), NULL, 1, input->event_count, event, NULL);
    return event;
}

// Takes the case over, and gives the description and contents of what is left.
static json_t *shrunk(struct fuzz_case *whole, struct judge judge)
{
    struct input input = {.is_case = true};
    bool finishes = !judge.patience;
    case_encode(whole, &input.bytes);
    case_free(whole);
    assert_int_equal(
        shrink_input(&(struct shrink){&cabling, &judge, .judge = judge_by_description}, &input),
        finishes);
    json_t *json = describe_input(&input, &cabling);
    buffer_free(&input.bytes);
    return json;
}

static uint64_t count_of(const json_t *json, const char *key)
{
    return json_get_count(json_object_get(json, "contents"), key);
}

static void assert_phrases(const json_t *json, const char *expected)
{
    struct buffer text = {0};
    description_print(json, "", &text);
    assert_string_equal(buffer_text(&text), expected);
    buffer_free(&text);
}

static void each_detector_shrinks_to_one_channel_and_stays_sound(void **state)
{
    static const char *const rows[][2] = {
        {"pixel cluster", "pixels"}, {" cell", "hcal_cells"}, {" crystal", "ecal_crystals"}};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct fuzz_case input = {0};
        add_simulated(&input, "empty");
        add_simulated(&input, "collisions");
        json_t *json = shrunk(&input, (struct judge){{rows[i][0], "("}, .sound = true});
        assert_int_equal(count_of(json, "events"), 1);
        assert_int_equal(count_of(json, "feds"), 1);
        assert_int_equal(count_of(json, rows[i][1]), 1);
        json_decref(json);
    }
}

static struct fed *fullest_ecal_fed(struct event *event)
{
    struct fed *fullest = event_find_fed(event, ECAL_FED_OF(10));
    for (uint32_t dcc = 10; ecal_region_of(dcc) == ECAL_BARREL; dcc++)
        if (event_find_fed(event, ECAL_FED_OF(dcc))->block.size > fullest->block.size)
            fullest = event_find_fed(event, ECAL_FED_OF(dcc));
    return fullest;
}

static void only_the_damage_that_is_needed_stays(void **state)
{
    for (int needs_crc = 0; needs_crc < 2; needs_crc++) {
        struct fuzz_case input = {0};
        struct fed *fed = fullest_ecal_fed(add_simulated(&input, "collisions"));
        uint32_t first = ecal_first_tower_word(ECAL_DCC_OF(fed->id));
        ecal_set((uint64_t *)fed->block.bytes + first, ECAL_TOWER_LENGTH, 0);
        json_t *json =
            shrunk(&input, (struct judge){{"length 0\n", needs_crc ? "a wrong CRC" : NULL}});
        assert_int_equal(count_of(json, "bytes"), (first + 2) * FED_WORD);
        const json_t *phrases = json_object_get(json, "description");
        assert_string_equal(strchr(json_string_value(json_array_get(phrases, 0)), ':'),
                            needs_crc ? ": a wrong CRC; a tower block of length 0"
                                      : ": a tower block of length 0");
        json_decref(json);
    }
}

static void the_environment_keeps_what_is_needed(void **state)
{
    struct fuzz_case input = {.environment = {.schedule_seed = 9, .fusing = FUSING_NONE}};
    struct error error;
    add_simulated(&input, "quiet");
    assert_done(environment_inject(&input.environment,
                                   "fill=junk capacity=1/64 delay@1 fail:cudaMalloc@3", &error),
                &error);
    json_t *json = shrunk(&input, (struct judge){{"capacities", "cudaMalloc"}});
    assert_phrases(json,
                   "no FEDs at all\nunder 1/2 of the capacities, injected fail:cudaMalloc@3\n");
    json_decref(json);
}

static void a_stopped_search_leaves_its_best(void **state)
{
    struct fuzz_case input = {0};
    size_t feds = add_simulated(&input, "collisions")->fed_count;
    json_t *json = shrunk(&input, (struct judge){{"pixel cluster"}, .patience = 6});
    assert_in_range(count_of(json, "feds"), 2, feds - 1);
    assert_true(count_of(json, "pixels") > 0);
    json_decref(json);
}

static enum trial judge_bytes(void *context, const struct input *candidate, const char *parts)
{
    const struct buffer *bytes = &candidate->bytes;
    const uint8_t *mark = bytes->size ? memchr(bytes->bytes, 0xFF, bytes->size) : NULL;
    return mark && mark + 3 < bytes->bytes + bytes->size && mark[3] == '"' ? TRIAL_KEPT
                                                                           : TRIAL_LOST;
}

static void bytes_are_taken_away_and_then_cleared(void **state)
{
    struct input input = {.environment.fill = FILL_NAN};
    buffer_print(&input.bytes, "%500s\xFFxy\"%300s", "before", "after");
    assert_true(shrink_input(&(struct shrink){&cabling, .judge = judge_bytes}, &input));
    char *text = described(&input);
    assert_string_equal(text, "4 bytes: \"\\xff\\x00\\x00\\x22\"\n");
    free(text);
    buffer_free(&input.bytes);
}

static enum trial judge_by_lot(void *context, const struct input *candidate, const char *parts)
{
    struct error error;
    assert_done(input_environment(candidate, &(struct environment){0}, &error), &error);
    free(described(candidate));
    return strcmp(parts, "FEDs") != 0 && random_chance(context, 0.3) ? TRIAL_KEPT : TRIAL_LOST;
}

static void any_damage_can_be_cut_and_described(void **state)
{
    struct random random = {1};
    struct event source;
    simulate(scenario_find("quiet"), NULL, 1, 1, &source, NULL);
    for (int round = 0; round < 150; round++) {
        const struct fed *model = &source.feds[random_below(&random, source.fed_count)];
        struct event event = {0};
        struct buffer *block = &event_add_fed(&event, round % 10 ? model->id : 7000)->block;
        buffer_append(block, model->block.bytes, model->block.size);
        for (uint32_t flips = random_below(&random, 12); flips--;)
            block->bytes[random_below(&random, block->size)] = (uint8_t)random_next(&random);
        if (round % 3 == 0)
            buffer_resize(block, random_below(&random, block->size + 20));
        struct input input = {.is_case = true};
        case_encode(&(struct fuzz_case){&event, .event_count = 1}, &input.bytes);
        assert_true(
            shrink_input(&(struct shrink){&cabling, &random, .judge = judge_by_lot}, &input));
        buffer_free(&input.bytes);
        event_free(&event);
    }
    event_free(&source);
}

int main(void)
{
    cabling_open(&cabling, NULL, &(struct error){0});
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_detector_shrinks_to_one_channel_and_stays_sound),
        cmocka_unit_test(only_the_damage_that_is_needed_stays),
        cmocka_unit_test(the_environment_keeps_what_is_needed),
        cmocka_unit_test(a_stopped_search_leaves_its_best),
        cmocka_unit_test(bytes_are_taken_away_and_then_cleared),
        cmocka_unit_test(any_damage_can_be_cut_and_described),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
