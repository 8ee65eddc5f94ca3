// The commands under --gpu, in a rehearsal.
#include "core/file.h"
#include "core/memory.h"
#include "tests/gpu/rig.h"

#include <string.h>

static const json_t *replayed(char ailment)
{
    return printed_json(REHEARSE("replay", AILING, "--gpu", "--watchdog",
                                 ailment == 'h' ? "0.2" : "60", ailing_input(ailment), "--json",
                                 "-"),
                        1);
}

static const json_t *on_virtual_gpu(char ailment)
{
    return only_item(
        printed_json(QUENCH("replay", AILING, ailing_input(ailment), "--json", "-"), 1),
        "findings");
}

static void assertions_and_bad_launches_keep_their_signatures(void **state)
{
    for (const char *ailment = "az"; *ailment; ailment++) {
        const json_t *virtual = on_virtual_gpu(*ailment), *document = replayed(*ailment);
        const json_t *finding = only_item(document, "findings");
        for (const char *const *key = LIST("signature", "kernel", "entry", "line"); *key; key++)
            assert_true(json_equal(json_object_get(finding, *key), json_object_get(virtual, *key)));
        assert_member(finding, "device", "rehearsal");
        assert_member(document, "device", "rehearsal");
        assert_true(json_is_null(json_object_get(document, "chip")));
        assert_int_equal(item_count(document, "checks"), 0);
    }
}

// A launch comes before the one that fails, and another after it.
static void other_faults_name_their_launch(void **state)
{
    assert_member(only_item(replayed('o'), "findings"), "signature", "illegal-address:judge:");
    assert_member(only_item(replayed('t'), "findings"), "signature", "trap:judge:");
    assert_member(only_item(replayed('h'), "findings"), "signature", "hang:judge:");
    assert_member(only_item(replayed('g'), "findings"), "signature", ASSERT_SIGNATURE);
}

static void captures_hide_no_launch(void **state)
{
    const json_t *document = replayed('c');
    assert_member(only_item(document, "findings"), "signature", ASSERT_SIGNATURE);
    assert_int_equal(json_get_count(document, "kernel_launches"), 3);
}

static void a_bare_device_has_no_checks(void **state)
{
    assert_member(on_virtual_gpu('r'), "kind", "race");
    const char *output =
        assert_status(REHEARSE("replay", AILING, "--gpu", ailing_input('r')), 0).output;
    assert_contains(output, "in a rehearsal with no hardware");
}

// The target has a reset, which is enough on the virtual GPU.
static void each_fault_gets_a_new_process(void **state)
{
    const json_t *document =
        printed_json(REHEARSE("replay", AILING, "--gpu", ailing_input('a'), ailing_input('-'),
                              ailing_input('o'), "--json", "-"),
                     1);
    assert_int_equal(item_count(document, "findings"), 2);
    assert_member(item_at(document, "findings", 1), "kind", "illegal-address");
    assert_int_equal(json_get_count(document, "kernel_launches"), 2 + 3 + 2);
}

static void run_passes_the_drivers_line_on(void **state)
{
    const char *path = scratch_path("run.json"), *input = ailing_input('a');
    const char *piped = kept_format("%s run --gpu --json %s -- %s %s 2>&1 | cat", QUENCH_PROGRAM,
                                    path, AILING_PLAIN, input);
    const char *texts[] = {REHEARSE("run", "--gpu", "--", AILING_PLAIN, input).errors,
                           run_program(LIST("sh", "-c", piped), LIST(REHEARSAL)).output};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        assert_contains(texts[i], "thread: [0,0,0] Assertion `matched < limit` failed.\n");
        assert_contains(texts[i], "signature " ASSERT_SIGNATURE);
    }
    assert_member(kept_json(path), "device", "rehearsal");

    assert_contains(
        assert_status(REHEARSE("run", "--gpu", "--", AILING_PLAIN, ailing_input('-')), 0).errors,
        "ran measure (2 launches), judge (1 launch)");
    assert_contains(
        assert_status(
            REHEARSE("run", "--gpu", "--watchdog", "0.2", "--", AILING_PLAIN, ailing_input('h')), 1)
            .errors,
        "signature hang:judge:");
    assert_contains(assert_status(REHEARSE("run", "--gpu", "--", "true"), 3).errors, "no launch");
}

static void minimize_keeps_the_finding(void **state)
{
    const char *output = scratch_path("small");
    const json_t *document = printed_json(REHEARSE("minimize", AILING, "--gpu",
                                                   text_file("long", "CMS trigger! And more."),
                                                   "-o", output, "--json", "-"),
                                          0);
    assert_int_equal(file_size(output), strlen("CMS trigger!"));
    assert_contains(json_get_text(document, "replay"), REHEARSAL " ");
    assert_contains(json_get_text(document, "replay"), " --gpu ");
}

static void sweep_sorts_as_on_the_virtual_gpu(void **state)
{
    const char *input = ailing_input('-'),
               *paths[] = {scratch_path("a.json"), scratch_path("b.json")};
    assert_status(QUENCH("sweep", "--json", paths[0], "--", AILING_PLAIN, input), 1);
    assert_status(REHEARSE("sweep", "--gpu", "--json", paths[1], "--", AILING_PLAIN, input), 1);
    const json_t *outcomes = json_object_get(kept_json(paths[1]), "outcomes");
    assert_true(json_equal(outcomes, json_object_get(kept_json(paths[0]), "outcomes")));
    assert_true(json_get_count(outcomes, "leak"));
    assert_member(kept_json(paths[1]), "device", "rehearsal");
}

static struct outcome sanitized(const char *tool, const char *log, char ailment)
{
    return QUENCH_WITH(LIST(REHEARSAL, mock_sanitizer(tool, log)), "replay", AILING, "--gpu",
                       "--sanitizer", tool, ailing_input(ailment), "--json", "-");
}

static void memcheck_gives_the_virtual_gpus_signature(void **state)
{
    const json_t *finding =
        only_item(printed_json(sanitized("memcheck", memcheck_log(), 'o'), 1), "findings");
    assert_member(finding, "signature", json_get_text(on_virtual_gpu('o'), "signature"));
    assert_member(finding, "entry", "judge");
    assert_member(finding, "device", "rehearsal");
}

static void a_race_is_a_warning(void **state)
{
    static const char log[] =
        "========= COMPUTE-SANITIZER\n"
        "========= Error: Race reported between Write access at judge(state *, char)+0x90 in "
        "k.cu:7\n"
        "=========     and Read access at judge(state *, char)+0xa0 in k.cu:9 [8 hazards]\n"
        "=========\n"
        "========= RACECHECK SUMMARY: 1 hazard displayed (1 error, 0 warnings)\n";
    const json_t *finding =
        only_item(printed_json(sanitized("racecheck", log, '-'), 1), "findings");
    assert_member(finding, "severity", "warning");
    assert_member(finding, "signature", "race:judge:line 7 | judge:line 9");
}

static void only_a_clean_summary_counts_as_clean(void **state)
{
    static const char *const logs[][2] = {
        {"========= COMPUTE-SANITIZER\n", "no summary"},
        {"========= Error: Device not supported.\n=========\n========= ERROR SUMMARY: 1 error\n",
         "Device not supported"},
        {"========= COMPUTE-SANITIZER\n========= A new sin\n========= ERROR SUMMARY: 1 error\n",
         "A new sin"},
        {"========= Warning: Results might be incorrect\n========= ERROR SUMMARY: 0 errors\n",
         "might be incorrect"}};
    for (size_t i = 0; i < COUNT_OF(logs); i++)
        assert_contains(assert_status(sanitized("synccheck", logs[i][0], '-'), 3).errors,
                        logs[i][1]);
    assert_status(sanitized("synccheck", "========= ERROR SUMMARY: 0 errors\n", '-'), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(assertions_and_bad_launches_keep_their_signatures),
        cmocka_unit_test(other_faults_name_their_launch),
        cmocka_unit_test(captures_hide_no_launch),
        cmocka_unit_test(a_bare_device_has_no_checks),
        cmocka_unit_test(each_fault_gets_a_new_process),
        cmocka_unit_test(run_passes_the_drivers_line_on),
        cmocka_unit_test(minimize_keeps_the_finding),
        cmocka_unit_test(sweep_sorts_as_on_the_virtual_gpu),
        cmocka_unit_test(memcheck_gives_the_virtual_gpus_signature),
        cmocka_unit_test(a_race_is_a_warning),
        cmocka_unit_test(only_a_clean_summary_counts_as_clean),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
