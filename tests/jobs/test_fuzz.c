#include "core/file.h"
#include "core/memory.h"
#include "tests/jobs/rig.h"

#include <string.h>

#define STAND_IN(...) "--frd", "--", (BUILD_FOLDER "/bin/stand-in-job"), __VA_ARGS__, "@@"

static struct fuzz_case read_case(const char *path)
{
    struct fuzz_case read;
    struct error error;
    assert_done(case_read(path, &read, &error), &error);
    return read;
}

static void a_shallow_defect_costs_a_threaded_job_few_starts(void **state)
{
    (void)state;
    count_starts();
    const json_t *document =
        printed_json(QUENCH("fuzz", "-o", scratch_path("shallow"), "--corpus", cases_of("one", "."),
                            "--runs", "3000", "--json", "-", JOB("threaded,shallow")),
                     1);
    const json_t *bucket =
        signed_item(document, "buckets", "assert:digest:order!='%'||size/8%20!=0");
    assert_string_equal(json_get_text(bucket, "engine"), "frd");
    assert_in_range(count_starts(), 2, json_get_count(bucket, "count"));
    assert_status(QUENCH("replay", json_get_text(bucket, "reproducer"), JOB("threaded,shallow")),
                  1);
    assert_contains(assert_status(QUENCH("status", scratch_path("shallow")), 0).output,
                    "engine frd");
    assert_contains(assert_status(QUENCH("fuzz", "-o", scratch_path("shallow"), "--progress",
                                         "none", "--runs", "1", JOB("threaded,shallow")),
                                  2)
                        .errors,
                    "progress line");
}

static void a_reproducer_keeps_the_predecessor_that_it_needs(void **state)
{
    (void)state;
    const char *const habits[] = {"plain", "quiet"};
    for (size_t i = 0; i < COUNT_OF(habits); i++) {
        const json_t *document = printed_json(QUENCH("fuzz", "-o", scratch_path(habits[i]),
                                                     "--corpus", cases_of("pair", "pq"), "--runs",
                                                     "200", "--json", "-", JOB(habits[i])),
                                              1);
        const char *path =
            json_get_text(signed_item(document, "buckets", Q_SIGNATURE), "reproducer");
        struct fuzz_case reproducer = read_case(path);
        assert_in_range(reproducer.event_count, 2, 16);
        case_free(&reproducer);
        assert_status(QUENCH("replay", path, JOB(habits[i])), 1);
    }
}

static void a_campaign_on_a_job_that_checks_nothing_fails(void **state)
{
    (void)state;
    const char *const habits[] = {"stillborn", "deaf", "idle"};
    for (size_t i = 0; i < COUNT_OF(habits); i++)
        assert_contains(assert_status(QUENCH("fuzz", "-o", scratch_path(habits[i]), "--corpus",
                                             cases_of("one", "."), "--runs", "20", JOB(habits[i])),
                                      3)
                            .errors,
                        "nothing was checked");
}

static void assert_minimised(const char *orders, const char *habits, size_t events,
                             size_t candidates_a_start)
{
    const char *large = scratch_path("large.case"), *small = scratch_path("small.case");
    struct fuzz_case made = case_of(orders, 12);
    struct error error;
    assert_done(case_write(large, &made, &error), &error);
    case_free(&made);
    count_starts();
    const json_t *document =
        printed_json(QUENCH("minimize", large, "-o", small, "--json", "-", JOB(habits)), 0);
    assert_true(json_is_true(json_object_get(document, "complete")));
    assert_true(count_starts() * candidates_a_start <= json_get_count(document, "runs"));
    made = read_case(small);
    assert_int_equal(made.event_count, events);
    assert_int_equal(made.events[events - 1].fed_count, 1);
    case_free(&made);
}

static void minimize_tries_many_candidates_in_each_start(void **state)
{
    (void)state;
    assert_minimised("..p.#.q.", "threaded", 2, 10);
    assert_minimised(".x.", "quiet,threaded", 1, 0);
}

static void seed_keeps_the_events_that_crash_or_cover_more(void **state)
{
    (void)state;
    const char *file = frd_of("stream.raw", ".....#....x..#..");
    const char *const habits[] = {"threaded", "quiet,threaded"};
    for (size_t i = 0; i < COUNT_OF(habits); i++) {
        const char *folder = scratch_path(i ? "bisected" : "credited");
        struct path_list files = {0};
        struct error error;
        uint32_t numbers = 0;
        assert_status(QUENCH("seed", file, "-o", folder, JOB(habits[i])), 0);
        assert_done(file_list(folder, &files, &error), &error);
        for (size_t next = 0; next < files.count; next++) {
            struct fuzz_case kept = read_case(files.paths[next]);
            numbers |= 1U << kept.events->number;
            case_free(&kept);
        }
        path_list_free(&files);
        assert_int_equal(numbers, 1U << 1 | 1U << 6 | 1U << 11);
    }
}

// As docs/frameworks.md has it.
static void the_stand_in_job_goes_from_a_file_to_a_reproducer(void **state)
{
    (void)state;
    const char *cases = scratch_path("laser"), *small = scratch_path("fractions.case");
    const char *file = scratch_path("raw/run000001_ls0001_index000000.raw");
    assert_status(QUENCH("gen", "hcal-saturated", "--count", "1", "-o", cases), 0);
    assert_status(QUENCH("export", scratch_path("laser/hcal-saturated-0.9-seed1-0001.case"), "-o",
                         scratch_path("raw")),
                  0);
    assert_status(QUENCH("replay", file, STAND_IN("--detectors", "hcal", "--streams", "2")), 0);
    const json_t *document = printed_json(
        QUENCH("minimize", file, "-o", small, "--time", "2s", "--json", "-",
               STAND_IN("--detectors", "hcal", "--defects", "pf-fractions", "--streams", "1")),
        0);
    assert_string_equal(json_get_text(json_object_get(document, "finding"), "kernel"),
                        "hcal_reserve_fractions");
    assert_contains(json_get_text(document, "replay"), " --frd ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_shallow_defect_costs_a_threaded_job_few_starts),
        cmocka_unit_test(a_reproducer_keeps_the_predecessor_that_it_needs),
        cmocka_unit_test(a_campaign_on_a_job_that_checks_nothing_fails),
        cmocka_unit_test(minimize_tries_many_candidates_in_each_start),
        cmocka_unit_test(seed_keeps_the_events_that_crash_or_cover_more),
        cmocka_unit_test(the_stand_in_job_goes_from_a_file_to_a_reproducer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
