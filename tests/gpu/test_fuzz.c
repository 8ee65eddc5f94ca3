// Campaigns under --gpu, in a rehearsal. The watch refuses a process that was forked after its
// first call, as NVIDIA's runtime would.
#include "tests/gpu/rig.h"

#include <stdlib.h>
#include <string.h>

static const char *corpus(const char *name, const char *seed)
{
    text_file(kept_format("%s/seed", name), seed);
    return scratch_path(name);
}

static void assert_found_by(const json_t *document, const char *engine)
{
    const json_t *bucket = only_item(document, "buckets");
    assert_member(bucket, "signature", ASSERT_SIGNATURE);
    assert_member(bucket, "engine", engine);
    assert_member(bucket, "device", "rehearsal");
    assert_member(json_object_get(document, "status"), "device", "rehearsal");
    assert_true(
        json_is_null(json_object_get(json_object_get(document, "status"), "device_coverage")));
    assert_contains(json_get_text(bucket, "replay"), REHEARSAL " ");
    assert_true(
        json_is_null(json_object_get(json_object_get(bucket, "explanation"), "plain_schedule")));
}

static unsigned long edges_of(const char *name, const char *seed)
{
    const char *const *changes =
        LIST("QUENCH_VENUE=rehearsal", kept_format("QUENCH_TARGET=%s", AILING));
    const char *log = run_program(LIST(BUILD_FOLDER "/lib/quench/quench-libfuzzer", "-runs=0",
                                       corpus(name, seed)),
                                  changes)
                          .errors;
    assert_contains(log, "INITED cov: ");
    return strtoul(strstr(log, "INITED cov: ") + strlen("INITED cov: "), NULL, 10);
}

// The host takes one path for all of them, and 11 of the counts differ.
static void the_counts_of_a_stage_guide_the_engine(void **state)
{
    unsigned long one = edges_of("guiding", "000000000000");
    text_file("guiding/alike", "444444444444");
    assert_int_equal(edges_of("guiding", "000000000000"), one);
    text_file("guiding/nearer", "CMS trigger ");
    assert_int_equal(edges_of("guiding", "000000000000"), one + 11);
}

static void libfuzzer_starts_again_after_a_fault(void **state)
{
    const char *folder = scratch_path("libfuzzer"), *seeds = corpus("short", "0");
    const json_t *document =
        printed_json(REHEARSE("fuzz", AILING, "--gpu", "--engine", "libfuzzer", "-o", folder,
                              "--corpus", seeds, "--runs", "300", "--json", "-"),
                     1);
    assert_found_by(document, "libfuzzer");
    assert_true(json_get_count(json_object_get(document, "status"), "restarts"));
    assert_contains(assert_status(QUENCH("fuzz", AILING, "-o", folder), 2).errors,
                    "has the device rehearsal, not virtual");
}

static void afl_starts_cuda_after_its_fork(void **state)
{
    const char *seeds = corpus("short", "0");
    assert_found_by(
        printed_json(REHEARSE("fuzz", AILING, "--gpu", "--engine", "afl", "-o", scratch_path("afl"),
                              "--corpus", seeds, "--runs", "300", "--json", "-"),
                     1),
        "afl");
}

static void so_does_a_plain_program(void **state)
{
    const json_t *document =
        printed_json(REHEARSE("fuzz", "--gpu", "-o", scratch_path("plain"), "--corpus",
                              corpus("both", ".a strikes"), "--runs", "50", "--json", "-", "--",
                              AILING_PLAIN, "@@"),
                     1);
    assert_found_by(document, "replay");
    assert_true(json_get_count(json_object_get(document, "status"), "kernel_launches") >= 100);
}

static void submit_needs_no_gpu_of_its_own(void **state)
{
    const char *files =
        assert_status(QUENCH("submit", "slurm", AILING, "--gpu", "-o", scratch_path("batch"),
                             "--tasks", "2", "--time", "1m", "--dry-run"),
                      0)
            .output;
    assert_contains(files, " --gpu");
    assert_null(strstr(files, "--check"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_counts_of_a_stage_guide_the_engine),
        cmocka_unit_test(libfuzzer_starts_again_after_a_fault),
        cmocka_unit_test(afl_starts_cuda_after_its_fork),
        cmocka_unit_test(so_does_a_plain_program),
        cmocka_unit_test(submit_needs_no_gpu_of_its_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
