// quench run, as a user runs it.
#include "core/file.h"
#include "core/json.h"
#include "core/text.h"
#include "tests/support/program.h"
#include "tests/support/testing.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define PLAIN (BUILD_FOLDER "/tests/bin/plain_Shared")
#define GREETING "hello|  -42|ff  |2.50|1099511627776|q|  ab|%\n"

static json_t *report_of(const char *mode, int status)
{
    const char *path = scratch_path("report.json");
    struct error error;
    assert_status(QUENCH("run", "--json", path, "--", PLAIN, mode), status);
    json_t *report = json_read(path, &error);
    assert_done(report, &error);
    return report;
}

static void the_number_of_devices_can_be_chosen(void **state)
{
    assert_status(QUENCH("run", "--", PLAIN, "devices"), 11);
    assert_status(QUENCH("run", "--devices", "3", "--", PLAIN, "devices"), 13);
    assert_contains(
        assert_status(QUENCH("run", "--devices", "17", "--", PLAIN, "devices"), 2).errors,
        "--devices");
}

static void a_clean_program_keeps_its_output_and_status(void **state)
{
    struct outcome outcome = assert_status(QUENCH("run", "--", PLAIN, "seven"), 7);
    assert_string_equal(outcome.output, GREETING "total 256\n");
    assert_contains(outcome.errors, "fill (2 launches)");

    json_t *report = report_of("clean", 0),
           *fullest = json_array_get(json_object_get(report, "headroom"), 0);
    assert_int_equal(json_array_size(json_object_get(report, "findings")), 0);
    assert_int_equal(json_get_count(json_object_get(report, "launches"), "greet"), 1);
    assert_string_equal(json_get_text(fullest, "kernel"), "fill");
    assert_int_equal(json_get_count(fullest, "size"), 4000);
    assert_in_range(json_get_count(fullest, "reached"), 2800 - 4000 / 32, 2800);
    json_decref(report);
}

static void work_that_nobody_waits_for_is_checked(void **state)
{
    json_t *report = report_of("overrun", 1),
           *finding = json_array_get(json_object_get(report, "findings"), 0);
    assert_string_equal(json_get_text(finding, "signature"), "out-of-bounds:fill:values[i]=i;");
    assert_string_equal(path_name(json_get_text(finding, "file")), "plain.cu");
    assert_int_equal(json_get_count(report, "program_status"), 0);
    json_decref(report);
}

static void an_assertion_is_printed_as_a_driver_prints_it(void **state)
{
    struct outcome outcome = assert_status(QUENCH("run", "--", PLAIN, "assert"), 1);
    assert_contains(
        outcome.errors,
        "void fill(int *, int): block: [0,0,0], thread: [0,0,0] Assertion `count > 0` failed.");
    assert_contains(outcome.errors, "quench: error: assert in fill");
}

static void the_host_cannot_read_device_memory(void **state)
{
    assert_contains(assert_status(QUENCH("run", "--", PLAIN, "dereference"), 1).errors, "segfault");
}

static void a_schedule_makes_a_race_bite_alike_each_time(void **state)
{
    const char *first =
        assert_status(QUENCH("run", "--schedule", "3", "--", PLAIN, "race"), 1).output;
    assert_null(strstr(first, "total 256"));
    assert_string_equal(QUENCH("run", "--schedule", "3", "--", PLAIN, "race").output, first);
}

static void the_budget_can_be_set_and_switched_off(void **state)
{
    assert_contains(
        assert_status(QUENCH("run", "--step-budget", "5", "--", PLAIN, "clean"), 1).errors,
        "hang in fill");
    assert_status(QUENCH("run", "--step-budget", "5", "--check", "none", "--", PLAIN, "clean"), 0);
}

static void what_was_not_checked_is_never_clean(void **state)
{
    assert_contains(assert_status(QUENCH("run", "--", PLAIN, "texture"), 3).errors,
                    "cudaDestroyTextureObject");
    assert_contains(
        assert_status(QUENCH("run", "--", (BUILD_FOLDER "/tests/bin/plain_Static"), "overrun"), 3)
            .errors,
        "-cudart shared");
    assert_status(QUENCH("run", "--", "true"), 3);
    assert_status(QUENCH("run", "--check", "spelling", "--", PLAIN, "clean"), 3);
    assert_status(QUENCH("run", "--json", "-", "--", PLAIN, "clean"), 2);
    assert_status(QUENCH("run"), 2);
}

static struct outcome run_with(const char *cache, const char *setting)
{
    char *folder = text_format("QUENCH_CACHE=%s", cache);
    struct outcome outcome =
        run_program((const char *[]){(QUENCH_PROGRAM), "run", "--", (PLAIN), "clean", NULL},
                    (const char *[]){folder, setting, NULL});
    free(folder);
    return outcome;
}

static void the_cache_is_private_and_spares_the_compiler(void **state)
{
    const char *cache = scratch_path("cache");
    assert_contains(assert_status(run_with(cache, "PATH=/nowhere"), 3).errors, "clang");
    assert_status(run_with(cache, NULL), 0);
    assert_status(run_with(cache, "PATH=/nowhere"), 0);
    assert_int_equal(chmod(cache, 0777), 0);
    assert_contains(assert_status(run_with(cache, NULL), 3).errors, "open to all");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_number_of_devices_can_be_chosen),
        cmocka_unit_test(a_clean_program_keeps_its_output_and_status),
        cmocka_unit_test(work_that_nobody_waits_for_is_checked),
        cmocka_unit_test(an_assertion_is_printed_as_a_driver_prints_it),
        cmocka_unit_test(the_host_cannot_read_device_memory),
        cmocka_unit_test(a_schedule_makes_a_race_bite_alike_each_time),
        cmocka_unit_test(the_budget_can_be_set_and_switched_off),
        cmocka_unit_test(what_was_not_checked_is_never_clean),
        cmocka_unit_test(the_cache_is_private_and_spares_the_compiler),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
