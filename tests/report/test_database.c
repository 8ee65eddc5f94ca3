#include "core/memory.h"
#include "tests/report/nights.h"
#include "triage/database/records.h"

#include <string.h>

static void assert_record(const json_t *document, const char *state, uint64_t count, uint64_t added)
{
    const json_t *record = only_part(document, "record");
    assert_member(record, "state", state);
    assert_int_equal(json_get_count(record, "count"), count);
    assert_int_equal(json_get_count(record, "added"), added);
}

static const char *mark(const json_t *document, const char *state)
{
    return kept_format("--mark=%.6s=%s", json_string_value(only_part(document, "id")), state);
}

static uint64_t ask(const char *path, const char *sql)
{
    struct database database = {.path = path};
    assert_int_equal(sqlite3_open(path, &database.handle), SQLITE_OK);
    uint64_t number = database_number(&database, sql, "");
    assert_done(!database.failure.status, &database.failure);
    database_close(&database);
    return number;
}

static void a_log_counts_once_under_any_name(void **state)
{
    const char *db = scratch_path("logs.db");
    const char *early = assertion_log("early.log", "fit", "n < 4", "12-May-2024");
    const char *late = assertion_log("late.log", "fit", "n < 4", "02-Jun-2024");
    assert_record(TRIAGE(1, "--db", db, late), "new", 1, 1);
    assert_status(RUN("gzip", late), 0);
    assert_record(TRIAGE(1, "--db", db, kept_format("%s.gz", late)), "new", 1, 0);
    assert_record(TRIAGE(1, "--db", db, early), "new", 2, 1);
    const json_t *all = TRIAGE(1, "--db", db);
    assert_member(only_part(all, "record"), "first_seen", "2024-05-12T10:00:00Z");
    assert_member(only_part(all, "record"), "last_seen", "2024-06-02T10:00:00Z");
    assert_int_equal(json_array_size(only_part(all, "sightings")), 2);
}

static void a_campaign_adds_only_what_is_new(void **state)
{
    const char *db = scratch_path("nights.db"), *copy = scratch_path("copy");
    const char *night = campaign_with_assertion("night", "n < 4", 10);
    assert_record(TRIAGE(1, "--db", db, night), "new", 1, 1);
    assert_status(RUN("cp", "-r", night, copy), 0);
    campaign_with_assertion("night", "n < 4", 11);
    campaign_with_assertion("night", "n < 4", 12);
    assert_record(TRIAGE(1, "--db", db, night), "new", 3, 2);
    assert_record(TRIAGE(1, "--db", db, night, copy), "new", 3, 0);

    // The next night has the same folder, and is another campaign.
    assert_status(RUN("rm", "-r", night), 0);
    assert_record(TRIAGE(1, "--db", db, campaign_with_assertion("night", "n < 4", 10)), "new", 4,
                  1);
    assert_record(TRIAGE(1, "--db", db, assertion_log("farm.log", "cluster", "n < 4", NULL)), "new",
                  5, 1);
    assert_string_equal(json_string_value(only_part(TRIAGE(1, "--db", db), "engine")), "afl");
}

static void a_campaign_with_no_id_counts_once(void **state)
{
    const char *db = scratch_path("old.db");
    text_file("old/campaign.json", "{\"version\": 1, \"target\": \"/no/such/target.so\"}");
    text_file("old/workers/afl-0/buckets/1/bucket.json",
              "{\"finding\": {\"kind\": \"trap\", \"severity\": \"error\"}, \"count\": 7, "
              "\"engine\": \"afl\", \"found_at\": \"2024-01-02T03:04:05Z\", \"found_after\": 1.5}");
    assert_record(TRIAGE(1, "--db", db, scratch_path("old")), "new", 7, 7);
    assert_record(TRIAGE(1, "--db", db, scratch_path("old")), "new", 7, 0);
}

static void states_decide_the_status(void **state)
{
    const char *db = scratch_path("states.db"), *note = "it's \"; DROP TABLE buckets; --\033[2J";
    const char *log = assertion_log("1.log", "fit", "c != '\"'", NULL);
    const json_t *first = TRIAGE(1, "--db", db, log);
    assert_status(QUENCH("triage", "--db", db, mark(first, "known"), "--note", note, "--link",
                         "https://example.org/1"),
                  0);
    assert_record(TRIAGE(0, "--db", db, assertion_log("2.log", "fit", "c != '\"'", NULL)), "known",
                  2, 1);
    assert_contains(assert_status(QUENCH("triage", "--db", db), 0).output, "buckets; --\\x1b[2J");

    const json_t *fixed = TRIAGE(0, "--db", db, mark(first, "fixed"), "--note", "-");
    assert_true(json_is_null(json_object_get(only_part(fixed, "record"), "note")));
    assert_member(only_part(fixed, "record"), "link", "https://example.org/1");
    assert_record(TRIAGE(0, "--db", db, log), "fixed", 2, 0);
    assert_record(TRIAGE(0, "--db", db, assertion_log("3.log", "fit", "c != '\"'", "12-May-2024")),
                  "fixed", 3, 1);
    assert_record(TRIAGE(1, "--db", db, assertion_log("4.log", "fit", "c != '\"'", NULL)),
                  "regressed", 4, 1);
    assert_record(TRIAGE(0, "--db", db, mark(first, "ignored"), log), "ignored", 4, 0);
}

static void a_weak_signature_is_never_silenced(void **state)
{
    const char *db = scratch_path("weak.db");
    const char *night =
        campaign_with("weak", &(struct target){.name = "hcal", .checks = USUAL_CHECKS},
                      (struct finding){.kind = KIND_TRAP}, &(struct input){0});
    assert_record(TRIAGE(1, "--db", db, night, mark(TRIAGE(1, night), "known")), "known", 1, 1);
}

static void reproducers_outlive_their_campaign(void **state)
{
    const char *db = scratch_path("kept.db"), *out = scratch_path("out");
    for (size_t size = 1; size <= REPRODUCERS_KEPT + 3; size++) {
        assert_status(QUENCH("triage", "--db", db, campaign_with_assertion("gone", "n", size)), 1);
        assert_status(RUN("rm", "-r", scratch_path("gone")), 0);
    }
    assert_int_equal(ask(db, "SELECT count(*) FROM reproducers"), REPRODUCERS_KEPT + 1);
    const json_t *json = TRIAGE(1, "--db", db, "--reproducers", out);
    const char *path = json_string_value(only_part(json, "reproducer"));
    struct input input;
    struct error error;
    assert_done(input_read(path, &input, &error), &error);
    assert_int_equal(input.bytes.size, REPRODUCERS_KEPT + 3);
    assert_int_equal(input.environment.fill, FILL_JUNK);
    assert_contains(json_string_value(only_part(json, "replay")), path);
    buffer_free(&input.bytes);
}

static void a_failure_undoes_the_whole_command(void **state)
{
    const char *db = scratch_path("undone.db");
    const json_t *first = TRIAGE(1, "--db", db, assertion_log("a.log", "fit", "a", NULL));
    const char *log = assertion_log("b.log", "fit", "b", NULL);
    const char *const mistakes[][2] = {{"--mark=zz=known", "no bucket has an id"},
                                       {"--mark==known", "more than one"},
                                       {mark(first, "gone"), "is not one of"},
                                       {"--link=javascript:x", "not an http"}};
    for (size_t i = 0; i < COUNT_OF(mistakes); i++) {
        struct outcome outcome =
            QUENCH("triage", "--db", db, log, mark(first, "known"), mistakes[i][0]);
        assert_contains(assert_status(outcome, 2).errors, mistakes[i][1]);
    }
    assert_record(TRIAGE(1, "--db", db), "new", 1, 0);
}

static void imports_at_one_moment_all_count(void **state)
{
    for (int i = 0; i < 6; i++)
        assertion_log(kept_format("many/%d.log", i), "fit", "n", NULL);
    const char *db = scratch_path("many.db");
    assert_status(RUN("sh", "-c",
                      "for log in \"$2\"/*; do \"$0\" triage --db \"$1\" \"$log\" & done; wait",
                      (QUENCH_PROGRAM), db, scratch_path("many")),
                  0);
    assert_record(TRIAGE(1, "--db", db), "new", 6, 0);
}

static void other_files_are_refused_and_left_alone(void **state)
{
    const char *log = assertion_log("c.log", "fit", "c", NULL), *later = scratch_path("later.db");
    const char *foreign = scratch_path("foreign.db"), *text = text_file("notes", "no database");
    assert_status(QUENCH("triage", "--db", later, log), 1);
    ask(later, "PRAGMA user_version = 2");
    assert_contains(assert_status(QUENCH("triage", "--db", later, log), 3).errors,
                    "later.db: made by a later version of Quench: its schema is version 2");
    ask(foreign, "CREATE TABLE mine (x)");
    assert_contains(assert_status(QUENCH("triage", "--db", foreign, log), 2).errors,
                    "not a database");
    assert_int_equal(ask(foreign, "SELECT count(*) FROM sqlite_schema"), 1);
    assert_status(QUENCH("triage", "--db", text, log), 2);
    assert_string_equal(text_of(text), "no database");
    assert_status(QUENCH("triage", "--db", scratch_path("typo.db"), "--verify"), 2);
    assert_false(file_exists(scratch_path("typo.db")));
    assert_contains(assert_status(QUENCH("triage", "--verify", log), 2).errors, "needs --db");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_log_counts_once_under_any_name),
        cmocka_unit_test(a_campaign_adds_only_what_is_new),
        cmocka_unit_test(a_campaign_with_no_id_counts_once),
        cmocka_unit_test(states_decide_the_status),
        cmocka_unit_test(a_weak_signature_is_never_silenced),
        cmocka_unit_test(reproducers_outlive_their_campaign),
        cmocka_unit_test(a_failure_undoes_the_whole_command),
        cmocka_unit_test(imports_at_one_moment_all_count),
        cmocka_unit_test(other_files_are_refused_and_left_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
