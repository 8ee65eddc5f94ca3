// Pools under quench run, with the manual's annotations and without any.
#include "core/file.h"
#include "core/json.h"
#include "tests/support/program.h"
#include "tests/support/testing.h"

#include <string.h>

#define REPORT scratch_path("report.json")
#define POOLED(word) QUENCH("run", "--json", REPORT, "--", (BUILD_FOLDER "/tests/bin/pooled"), word)

static void the_program_has_the_lines_of_the_manual(void **state)
{
    struct buffer page = {0}, source = {0};
    struct error error;
    assert_done(file_read(SOURCE_FOLDER "/docs/your-own-code.md", 1 << 20, &page, &error), &error);
    assert_done(file_read(SOURCE_FOLDER "/tests/vgpu/programs/pooled.cu", 1 << 20, &source, &error),
                &error);
    char *next = strstr(buffer_text(&page), "## Pools");
    for (int block = 0; block < 2; block++) {
        char *start = strstr(next, "```cpp\n") + strlen("```cpp\n");
        next = strstr(start, "```");
        *next++ = 0;
        assert_contains(buffer_text(&source), start);
    }
    buffer_free(&page);
    buffer_free(&source);
}

// `sign` is NULL for none.
static void assert_hint(struct outcome outcome, const char *sign)
{
    struct error error;
    json_t *report = json_read(REPORT, &error), *signs = json_object_get(report, "pooling");
    assert_true(json_is_array(signs));
    assert_int_equal(json_array_size(signs), sign != NULL);
    assert_int_equal(strstr(assert_status(outcome, 0).errors, "hides small overruns") != NULL,
                     sign != NULL);
    if (sign) {
        assert_contains(json_string_value(json_array_get(signs, 0)), sign);
        assert_contains(outcome.errors, sign);
    }
    json_decref(report);
}

static void named_pieces_are_checked(void **state)
{
    assert_hint(POOLED("named"), NULL);
    assert_contains(assert_status(POOLED("overrun"), 1).errors,
                    "0 bytes past the end of the piece \"hits.x\" of allocation 1 (400 bytes)");
    assert_contains(assert_status(POOLED("early"), 1).errors, "the released piece \"hits.x\"");
}

static void a_piece_has_headroom(void **state)
{
    struct error error;
    assert_status(POOLED("half"), 0);
    json_t *report = json_read(REPORT, &error);
    const json_t *fullest = json_array_get(json_object_get(report, "headroom"), 0);
    assert_int_equal(json_get_count(fullest, "size"), 400);
    assert_in_range(json_get_count(fullest, "reached"), 200 - 400 / 32, 200);
    json_decref(report);
}

static void pooling_without_names_is_pointed_out(void **state)
{
    assert_hint(POOLED("columns"), "place takes several pointers into allocation 1");
    assert_hint(POOLED("arena"), "copies of different lengths");
    assert_hint(POOLED("bins"), "larger than their copies");
    assert_hint(POOLED("events"), "each gets an event");
    assert_hint(POOLED("plain"), NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_program_has_the_lines_of_the_manual),
        cmocka_unit_test(named_pieces_are_checked),
        cmocka_unit_test(a_piece_has_headroom),
        cmocka_unit_test(pooling_without_names_is_pointed_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
