// A framework job with -dc plugins, under quench run.
#include "core/file.h"
#include "core/json.h"
#include "core/text.h"
#include "tests/support/program.h"
#include "tests/support/testing.h"

#include <stdlib.h>
#include <string.h>

#define PLUGIN(name) (BUILD_FOLDER "/lib/libjob_" name ".so")

static struct outcome run_job(const char *mode, const char *schedule)
{
    char *cache = text_format("QUENCH_CACHE=%s", scratch_path("cache"));
    struct outcome outcome =
        run_program((const char *[]){(QUENCH_PROGRAM), "run", "--timeout", "5m", "--schedule",
                                     schedule, "--json", scratch_path("report.json"), "--",
                                     (BUILD_FOLDER "/tests/bin/job"), mode, PLUGIN("first"),
                                     PLUGIN("second"), NULL},
                    (const char *[]){cache, NULL});
    free(cache);
    return outcome;
}

static void it_gets_its_results_from_just_the_kernels_that_it_uses(void **state)
{
    struct outcome outcome = assert_status(run_job("clean", "0"), 0);
    assert_string_equal(outcome.output, "calibrated 36 and 24\ncalibrated 60 and 24\n");
    assert_contains(outcome.errors, "quench: checked unpack (108 launches), add (216 launches)\n");

    struct path_list files = {0};
    struct error error;
    assert_done(file_list(scratch_path("cache"), &files, &error), &error);
    size_t libraries = 0;
    for (size_t i = 0; i < files.count; i++)
        libraries += text_ends_with(files.paths[i], ".so");
    assert_int_equal(libraries, 2);
    path_list_free(&files);
}

static void a_schedule_changes_no_result(void **state)
{
    assert_string_equal(assert_status(run_job("clean", "5"), 0).output,
                        "calibrated 36 and 24\ncalibrated 60 and 24\n");
}

static void a_fault_is_placed_in_the_object_where_it_stands(void **state)
{
    assert_contains(assert_status(run_job("overrun", "0"), 1).errors, "job: failed");
    struct error error;
    json_t *report = json_read(scratch_path("report.json"), &error);
    const json_t *finding = json_array_get(json_object_get(report, "findings"), 0);
    assert_string_equal(json_get_text(finding, "signature"),
                        "out-of-bounds:calibrate:int count=counts[channel];");
    assert_string_equal(json_get_text(finding, "entry"), "unpack");
    assert_string_equal(path_name(json_get_text(finding, "file")), "calibration.cu");
    json_decref(report);
}

static void its_own_handler_sees_its_crash(void **state)
{
    struct outcome outcome = assert_status(run_job("crash", "0"), 1);
    assert_contains(outcome.errors, "job: a fatal signal");
    assert_contains(outcome.errors, "segfault");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_gets_its_results_from_just_the_kernels_that_it_uses),
        cmocka_unit_test(a_schedule_changes_no_result),
        cmocka_unit_test(a_fault_is_placed_in_the_object_where_it_stands),
        cmocka_unit_test(its_own_handler_sees_its_crash),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
