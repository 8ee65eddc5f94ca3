// Findings as JSON, and the journal that carries them from a program to its command.
#include "core/file.h"
#include "core/journal.h"
#include "core/json.h"
#include "tests/support/testing.h"

#include <stdlib.h>
#include <string.h>

static struct error error;

static const struct finding full = {.kind = KIND_RACE,
                                    .severity = SEVERITY_WARNING,
                                    .kernel = "fit",
                                    .entry = "fit_all",
                                    .assertion = "n > 0",
                                    .statement = "x[i] = 0;",
                                    .message = "two \"writes\"",
                                    .file = "a.cu",
                                    .line = 7,
                                    .other_file = "b.cu",
                                    .other_line = 9,
                                    .device = "virtual",
                                    .has_thread = true,
                                    .block = {1, 2, 3},
                                    .thread = {4, 5, 6},
                                    .signature = "race:fit:",
                                    .weak = true,
                                    .input = "x.case",
                                    .event = "1:2:3"};

static void a_finding_survives_json_and_copying(void **state)
{
    json_t *json = finding_to_json(&full);
    assert_string_equal(json_get_text(json, "kind"), "race");
    assert_string_equal(json_get_text(json, "severity"), "warning");
    assert_int_equal(json_get_count(json_object_get(json, "other"), "line"), 9);

    struct finding read;
    assert_done(finding_from_json(json, &read, &error), &error);
    struct finding copy = finding_copy(&read);
    finding_free(&read);
    json_t *again = finding_to_json(&copy);
    assert_true(json_equal(json, again));

    struct buffer text = {0};
    finding_describe(&copy, &text);
    assert_contains(buffer_text(&text), "warning: race in fit (kernel fit_all)");
    assert_contains(buffer_text(&text), "block (1,2,3), thread (4,5,6)");
    buffer_free(&text);
    finding_free(&copy);
    json_decref(again);
    json_decref(json);
}

static void what_is_unknown_is_null_and_bad_bytes_are_escaped(void **state)
{
    json_t *json = finding_to_json(&(struct finding){.message = "\xff\x1b"});
    static const char *const keys[] = {"kernel", "entry", "assertion", "file",  "line",
                                       "other",  "input", "event",     "block", NULL};
    for (const char *const *key = keys; *key; key++)
        assert_true(json_is_null(json_object_get(json, *key)));
    assert_string_equal(json_get_text(json, "message"), "\\xff\\x1b");

    struct finding read;
    json_object_set_new(json, "kind", json_string("gremlin"));
    assert_false(finding_from_json(json, &read, &error));
    assert_contains(error.message, "unknown kind \"gremlin\"");
    json_decref(json);
}

static void records_are_gathered_and_a_cut_off_line_is_passed_over(void **state)
{
    const char *path = scratch_path("journal");
    unsetenv(JOURNAL_VARIABLE);
    assert_false(journal_append("loaded", json_object()));
    setenv(JOURNAL_VARIABLE, path, 1);
    assert_true(journal_append("loaded", json_pack("{si}", "version", JOURNAL_VERSION)));
    journal_append("finding", finding_to_json(&full));
    for (int i = 1; i <= 2; i++) {
        journal_append("launches", json_pack("{sssi}", "kernel", "fit", "count", i));
        journal_append("headroom", json_pack("{sisi}", "reached", i, "size", 4));
        journal_append("unsupported", json_pack("{ss}", "what", "tex"));
    }
    assert_done(file_append(path, "{\"record\":\"fin", 14, &error), &error);

    struct journal journal;
    assert_done(journal_read(path, &journal, &error), &error);
    assert_int_equal(journal.finding_count, 1);
    assert_string_equal(journal.findings[0].signature, full.signature);
    assert_int_equal(json_get_count(journal.launches, "fit"), 3);
    assert_int_equal(json_get_count(json_array_get(journal.headroom, 0), "reached"), 2);
    assert_int_equal(json_array_size(journal.unsupported), 1);
    journal_free(&journal);
}

static void a_journal_may_be_absent_but_not_damaged_or_newer(void **state)
{
    const char *path = scratch_path("other-journal");
    struct journal journal;
    assert_done(journal_read(path, &journal, &error), &error);
    assert_int_equal(journal.finding_count, 0);
    journal_free(&journal);

    static const char *const rows[][2] = {
        {"{\"record\":\"loaded\"}\nnoise\n", "other-journal:2: not a journal record"},
        {"{\"record\":\"loaded\",\"version\":99}\n", "later version"}};
    for (int i = 0; i < 2; i++) {
        assert_done(file_write(path, rows[i][0], strlen(rows[i][0]), &error), &error);
        assert_false(journal_read(path, &journal, &error));
        assert_contains(error.message, rows[i][1]);
        journal_free(&journal);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_finding_survives_json_and_copying),
        cmocka_unit_test(what_is_unknown_is_null_and_bad_bytes_are_escaped),
        cmocka_unit_test(records_are_gathered_and_a_cut_off_line_is_passed_over),
        cmocka_unit_test(a_journal_may_be_absent_but_not_damaged_or_newer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
