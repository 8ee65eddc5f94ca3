#include "core/file.h"
#include "core/random.h"
#include "core/result.h"
#include "core/tally.h"
#include "tests/support/testing.h"

#include <stdlib.h>

struct row {
    double key, value;
};

#define ROWS(...) \
    (struct row[]){__VA_ARGS__}, sizeof((struct row[]){__VA_ARGS__}) / sizeof(struct row)

static void add_stage(struct result *result, const char *name, double stray_share,
                      const struct row *rows, size_t count)
{
    struct result_stage stage = {.stray_share = stray_share,
                                 .column_count = 2,
                                 .columns = {{"key", 0, 0}, {"value", 0.01, 0.001}}};
    snprintf(stage.name, sizeof stage.name, "%s", name);
    result_add_stage(result, &stage);
    for (size_t i = 0; i < count; i++)
        result_add_row(result, (double[]){rows[i].key, rows[i].value});
}

static bool pass_through_file(struct result *result)
{
    struct error error;
    const char *path = scratch_path("result");
    assert_done(file_write(path, result->bytes.bytes, result->bytes.size, &error), &error);
    result_free(result);
    return result_read(path, result, &error);
}

// "NAME: how it differs", or "".
static const char *difference(double stray_share, const struct row *rows, size_t count)
{
    static char line[300];
    struct result ours = {0}, theirs = {0};
    add_stage(&ours, "early", 0, ROWS({2, 2}, {1, 1}));
    add_stage(&ours, "late", stray_share, rows, count);
    add_stage(&theirs, "early", 0, ROWS({1, 1}, {2, 2}));
    add_stage(&theirs, "late", stray_share, ROWS({1, 0}, {2, 1000}, {3, NAN}, {4, INFINITY}));
    assert_true(pass_through_file(&ours) && pass_through_file(&theirs));
    struct buffer text = {0};
    const struct result_stage *stage = result_compare(&ours, &theirs, &text);
    snprintf(line, sizeof line, "%s%s%s", stage ? stage->name : "", stage ? ": " : "",
             buffer_text(&text));
    buffer_free(&text);
    result_free(&ours);
    result_free(&theirs);
    return line;
}

static void order_and_rounding_make_no_difference(void **state)
{
    assert_string_equal(difference(0, ROWS({4, INFINITY}, {3, NAN}, {2, 1001}, {1, -0.01})), "");
}

static void a_value_past_its_tolerance_is_named(void **state)
{
    assert_string_equal(
        difference(0, ROWS({1, 0.02}, {2, 1000}, {3, NAN}, {4, INFINITY})),
        "late: it loses 1 of 4 rows (key 1, value 0) and gains 1 of 4 rows (key 1, value 0.02)");
    assert_contains(difference(0, ROWS({1, 0}, {2, 1002}, {3, NAN}, {4, INFINITY})), "1002");
    assert_contains(difference(0, ROWS({1, 0}, {2, 1000}, {3, 0}, {4, INFINITY})), "key 3");
    assert_contains(difference(0, ROWS({1, 0}, {2, 1000}, {3, NAN}, {4, 1e308})), "key 4");
}

static void strays_are_allowed_up_to_their_share(void **state)
{
    assert_string_equal(difference(0.25, ROWS({2, 1000}, {3, NAN}, {4, INFINITY})), "");
    assert_contains(difference(0.25, ROWS({3, NAN}, {4, INFINITY})), "loses 2 of 4 rows");
    assert_contains(difference(0.25, NULL, 0), "loses 4 of 4 rows");
}

static void damage_is_refused_or_harmless(void **state)
{
    struct random random = {1};
    size_t refused = 0;
    for (int round = 0; round < 500; round++) {
        struct result result = {0}, empty = {0};
        struct buffer text = {0};
        add_stage(&result, "early", 0, ROWS({2, 2}, {1, 1}));
        add_stage(&result, "late", 0, ROWS({1, 1}));
        result.bytes.bytes[random_below(&random, offsetof(struct result_stage, columns))] ^= 0x41;
        result.bytes.size -= random_below(&random, 2) * random_below(&random, 100);
        if (pass_through_file(&result)) {
            assert_null(result_compare(&result, &result, &text));
            assert_non_null(result_compare(&result, &empty, &text));
        } else {
            refused++;
        }
        buffer_free(&text);
        result_free(&result);
    }
    assert_in_range(refused, 100, 400);
}

static void a_tally_tells_the_first_the_wanted_and_the_much_smaller(void **state)
{
    struct tally *table = calloc(TALLY_SLOTS, sizeof *table);
    struct finding race = {.severity = SEVERITY_WARNING, .signature = "race:f:x"};
    assert_true(tally_sighting(table, &race, 1000));
    assert_false(tally_sighting(table, &race, 1000) || tally_sighting(table, &race, 900));
    assert_true(tally_sighting(table, &race, 500));
    tally_find(table, &race)->wanted = true;
    assert_true(tally_sighting(table, &race, 2000));
    assert_false(tally_sighting(table, &race, 500));
    assert_int_equal(tally_find(table, &race)->untold, 3);
    race.severity = SEVERITY_NOTE;
    assert_true(tally_sighting(table, &race, 0));
    assert_false(tally_sighting(table, &race, 0));
    free(table);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(order_and_rounding_make_no_difference),
        cmocka_unit_test(a_value_past_its_tolerance_is_named),
        cmocka_unit_test(strays_are_allowed_up_to_their_share),
        cmocka_unit_test(damage_is_refused_or_harmless),
        cmocka_unit_test(a_tally_tells_the_first_the_wanted_and_the_much_smaller),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
