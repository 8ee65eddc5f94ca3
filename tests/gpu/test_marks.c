// What triage says of each bucket on a GPU.
#include "tests/gpu/rig.h"

static const char *replays, *database;

static int find_on_virtual_gpu(void **state)
{
    replays = scratch_path("replays.json");
    database = scratch_path("triage.db");
    assert_status(QUENCH("replay", AILING, ailing_input('a'), ailing_input('o'), ailing_input('r'),
                         "--json", replays),
                  1);
    return 0;
}

static const json_t *gpu_of(const json_t *document, const char *kind)
{
    return json_object_get(find_item(document, "buckets", "kind", kind), "gpu");
}

static const json_t *recalled(void)
{
    return printed_json(QUENCH("triage", "--db", database, "--json", "-"), 1);
}

// This also leaves a database as the releases before the marks wrote it.
static void nothing_is_tried_unasked(void **state)
{
    assert_status(QUENCH("triage", replays, "--db", database), 1);
    assert_member(gpu_of(recalled(), "assert"), "mark", "not-tried");
}

static void a_rehearsal_confirms_nothing(void **state)
{
    const char *const *changes = LIST(REHEARSAL, mock_sanitizer("initcheck", ""));
    assert_contains(
        assert_status(QUENCH_WITH(changes, "triage", "--db", database, "--gpu"), 1).output,
        "On a GPU: 0 confirmed, 0 not reproduced, 3 not tried.");
    const json_t *document = recalled();
    for (const char *const *kind = LIST("assert", "out-of-bounds"); *kind; kind++) {
        assert_member(gpu_of(document, *kind), "mark", "not-tried");
        assert_member(json_object_get(gpu_of(document, *kind), "rehearsal"), "mark", "confirmed");
    }
    const char *found = scratch_path("rehearsed.json");
    assert_status(REHEARSE("replay", AILING, "--gpu", ailing_input('a'), "--json", found), 1);
    const char *page = assert_status(QUENCH("triage", found, "--markdown", "-"), 1).output;
    assert_contains(page, "Seen on: `the virtual GPU, in a rehearsal with no hardware`");
    assert_contains(page, "On a GPU: `not tried`");
}

// The race of the other tests is in global memory.
static void racecheck_is_asked_only_of_shared_memory(void **state)
{
    const char *const *changes = LIST(REHEARSAL, mock_sanitizer("initcheck", ""));
    const char *shared = scratch_path("shared.json");
    assert_status(QUENCH("replay", AILING, ailing_input('s'), "--json", shared), 1);
    assert_contains(QUENCH_WITH(changes, "triage", shared, "--gpu").output,
                    "not reproduced: not in 1 run, the last under racecheck");
    assert_contains(QUENCH_WITH(changes, "triage", replays, "--gpu").output,
                    "not tried: racecheck does not look at this kind of memory");
}

static void a_gpus_marks_are_kept_and_reported(void **state)
{
    const char *const *changes = LIST(MOCKED, MOCK_ASSERTS, "PATH=/nowhere", "CUDA_HOME=/nowhere");
    assert_contains(
        assert_status(QUENCH_WITH(changes, "triage", "--db", database, "--gpu"), 1).output,
        "On a GPU: 1 confirmed, 1 not reproduced, 1 not tried.");
    const json_t *document = recalled();
    assert_member(gpu_of(document, "assert"), "mark", "confirmed");
    assert_member(gpu_of(document, "assert"), "chip", "Mock GPU (sm_88)");
    assert_member(gpu_of(document, "out-of-bounds"), "mark", "not-reproduced");
    assert_contains(json_get_text(gpu_of(document, "out-of-bounds"), "detail"), ASSERT_SIGNATURE);
    assert_member(gpu_of(document, "race"), "mark", "not-tried");

    const char *html = scratch_path("report");
    for (const char *const *format = LIST("--markdown", "--junit"); *format; format++)
        assert_contains(
            QUENCH("triage", replays, "--db", database, *format, "-", "--html", html).output,
            "confirmed on Mock GPU");
    assert_contains(RUN("cat", kept_format("%s/index.html", html)).output,
                    "not reproduced on a GPU");
}

static void what_was_found_on_a_gpu_is_confirmed(void **state)
{
    const char *found = scratch_path("found.json");
    assert_status(QUENCH_WITH(LIST(MOCKED, MOCK_ASSERTS), "replay", AILING, "--gpu",
                              ailing_input('a'), "--json", found),
                  1);
    const json_t *document = printed_json(QUENCH("triage", replays, found, "--json", "-"), 1);
    assert_int_equal(item_count(document, "buckets"), 3);
    assert_member(gpu_of(document, "assert"), "mark", "confirmed");
    database = scratch_path("second.db");
    assert_status(QUENCH("triage", replays, found, "--db", database), 1);
    assert_member(gpu_of(recalled(), "assert"), "mark", "confirmed");
}

static void verify_asks_the_device_that_found_it(void **state)
{
    database = scratch_path("third.db");
    assert_status(QUENCH("triage", scratch_path("found.json"), "--db", database), 1);
    const char *const *unusable = LIST(MOCKED, "MOCK_STATUS=100");
    assert_contains(
        assert_status(QUENCH_WITH(unusable, "triage", "--db", database, "--verify"), 3).output,
        "unverified: --gpu: the driver finds no GPU");
    const json_t *document = printed_json(
        QUENCH_WITH(LIST(MOCKED), "triage", "--db", database, "--verify", "--json", "-"), 0);
    const json_t *verification = json_object_get(only_item(document, "buckets"), "verification");
    assert_member(verification, "detail", "1 reproducer passed");
    assert_true(json_get_count(verification, "runs") > 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_is_tried_unasked),
        cmocka_unit_test(a_rehearsal_confirms_nothing),
        cmocka_unit_test(racecheck_is_asked_only_of_shared_memory),
        cmocka_unit_test(a_gpus_marks_are_kept_and_reported),
        cmocka_unit_test(what_was_found_on_a_gpu_is_confirmed),
        cmocka_unit_test(verify_asks_the_device_that_found_it),
    };
    return cmocka_run_group_tests(tests, find_on_virtual_gpu, NULL);
}
