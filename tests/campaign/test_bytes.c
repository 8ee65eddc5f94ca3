// Targets that take bytes, and plain programs.
#include "core/file.h"
#include "core/memory.h"
#include "tests/targets/fixtures.h"

#include <stdlib.h>
#include <string.h>

// Each ends a command. The script stays alive after the program, and hides its status.
// Its shell has its own getenv and setenv.
static const char *const library[] = {MISHAPS, NULL};
static const char *const program[] = {"--", MISHAPS_PLAIN, "--input=@@", NULL};
static const char *const script[] = {"--",          "bash", "-c", "\"$0\" \"$1\"; true",
                                     MISHAPS_PLAIN, "@@",   NULL};

static struct outcome run(const char *mishap, const char *const *first, const char *const *last)
{
    const char *words[32] = {QUENCH_PROGRAM};
    size_t count = 1;
    while (*first)
        words[count++] = *first++;
    // That mishap is there to need a fill, which its warning would not.
    if (strcmp(mishap, "unset") == 0)
        words[count++] = "--check=none";
    while (*last)
        words[count++] = *last++;
    setenv("MISHAP", mishap, true);
    return run_program(words, NULL);
}

static struct outcome replay(const char *mishap, const char *const *target, const char *path)
{
    const char *limit = strcmp(mishap, "hang") == 0 ? "--timeout=1" : "--timeout=2m";
    return target == library ? run(mishap, LIST("replay", "--json=-", limit, MISHAPS), LIST(path))
                             : run(mishap, LIST("replay", "--json=-", limit, path), target);
}

static struct outcome fuzz(const char *mishap, const char *const *target, const char *engine,
                           const char *runs)
{
    static int number;
    const char *campaign = scratch_path(kept_format("campaign %d", ++number));
    return run(mishap,
               LIST("fuzz", "-o", campaign, "--json", "-", "--engine", engine, "--runs", runs,
                    "--corpus", text_file("seed", "........")),
               target);
}

static const struct {
    const char *const *target;
    const char *engine;
} ways[] = {{library, "libfuzzer"}, {library, "afl"}, {program, "afl"}};

static void a_device_fault_is_one_finding_however_the_host_takes_it(void **state)
{
    const char *const *mishaps = LIST("overrun", "overrun-abort", "overrun-exit", "overrun-leave");
    text_file("three/a", "x");
    text_file("three/b", ".");
    text_file("three/c", "x");
    for (; *mishaps; mishaps++) {
        const char *const *targets[] = {program, script, library};
        // Nothing runs after _exit in a library.
        for (size_t i = 0; i < COUNT_OF(targets) - !strcmp(*mishaps, "overrun-leave"); i++) {
            const json_t *json =
                printed_json(replay(*mishaps, targets[i], scratch_path("three")), 1);
            const json_t *findings = json_object_get(json, "findings");
            assert_int_equal(json_array_size(findings), 2);
            assert_member(json_array_get(findings, 1), "signature", MISHAPS_OVERRUN);
            assert_member(json_array_get(findings, 1), "input", scratch_path("three/c"));
        }
    }
}

static void a_host_crash_names_its_function(void **state)
{
    const char *const *targets[] = {library, program, script};
    for (size_t i = 0; i < COUNT_OF(targets); i++) {
        const json_t *finding = only_item(
            printed_json(replay("wild-pointer", targets[i], text_file("x", "x")), 1), "findings");
        assert_member(finding, "kind", "segfault");
        assert_member(finding, "kernel", "follow_wild_pointer");
    }
    const json_t *json = printed_json(replay("exception", library, text_file("x", "x")), 1);
    assert_member(only_item(json, "findings"), "kind", "exception");
    assert_member(only_item(json, "findings"), "kernel", "strike");
    json = printed_json(replay("hang", program, text_file("x", "x")), 1);
    assert_member(only_item(json, "findings"), "kind", "hang");
}

static void only_a_program_may_exit(void **state)
{
    const char *input = text_file("x", "x");
    assert_int_equal(
        json_get_count(printed_json(replay("exit", program, input), 0), "kernel_launches"), 1);
    assert_int_equal(
        json_get_count(printed_json(replay("leave", script, input), 0), "kernel_launches"), 1);
    assert_member(only_item(printed_json(replay("exit", library, input), 1), "findings"),
                  "signature", "other:strike:exit(1);");
}

static void a_known_fault_is_counted_and_fills_nothing(void **state)
{
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        const json_t *json =
            printed_json(fuzz("overrun", ways[i].target, ways[i].engine, "300"), 1);
        const json_t *bucket = only_item(json, "buckets");
        assert_member(bucket, "signature", MISHAPS_OVERRUN);
        assert_true(json_get_count(bucket, "count") > 3);
        bool minimised = json_is_object(json_object_get(bucket, "minimal"));
        assert_int_equal(json_array_size(json_object_get(bucket, "sources")), 3 + minimised);
        assert_true(json_get_count(json_object_get(json, "status"), "edges") > 0);
        assert_status(RUN("sh", "-c", json_get_text(bucket, "replay")), 1);
    }
}

static void a_fault_on_the_empty_input_stops_nothing(void **state)
{
    const json_t *json = printed_json(fuzz("overrun-empty", library, "libfuzzer", "50"), 1);
    const json_t *bucket = only_item(json, "buckets");
    assert_member(bucket, "engine", "replay");
    assert_int_equal(file_size(json_get_text(bucket, "reproducer")), 0);
    assert_status(RUN("sh", "-c", json_get_text(bucket, "replay")), 1);
}

static void a_target_may_mutate_and_reject_inputs(void **state)
{
    const json_t *json = printed_json(fuzz("overrun-mutator", library, "libfuzzer", "50"), 1);
    const char *path = json_get_text(only_item(json, "buckets"), "reproducer");
    assert_string_equal(RUN("cat", path).output, "!");
    for (size_t i = 0; ways[i].target == library; i++) {
        json = printed_json(fuzz("reject", library, ways[i].engine, "200"), 0);
        assert_int_equal(json_get_count(json_object_get(json, "status"), "corpus"), 1);
    }
}

static void a_reproducer_keeps_its_environment(void **state)
{
    struct error error;
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        const json_t *bucket = only_item(
            printed_json(fuzz("unset", ways[i].target, ways[i].engine, "1000"), 1), "buckets");
        const char *path = json_get_text(bucket, "reproducer");
        assert_status(replay("unset", ways[i].target, path), 1);
        assert_done(file_remove(kept_format("%s.environment", path), &error), &error);
        assert_status(replay("unset", ways[i].target, path), 0);
    }
}

static void a_bad_environment_is_named(void **state)
{
    const char *input = text_file("odd/input", ".");
    text_file("odd/input.environment", "{\"version\": 1}");
    assert_contains(assert_status(replay("none", library, input), 2).errors, "input.environment");
    text_file("odd/input.environment", "{\"version\": 2}");
    assert_contains(assert_status(replay("none", library, input), 3).errors, "later version");
}

static void a_refused_kernel_fails_only_when_launched(void **state)
{
    for (size_t i = 1; i < COUNT_OF(ways); i++) {
        assert_status(replay("texture", ways[i].target, text_file("dot", ".")), 0);
        assert_contains(assert_status(fuzz("texture", ways[i].target, "afl", "5000"), 3).errors,
                        "kernel sample");
    }
}

static void without_a_kernel_nothing_is_clean(void **state)
{
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        assert_contains(assert_status(fuzz("idle", ways[i].target, ways[i].engine, "20"), 3).errors,
                        "no kernel was launched");
        assert_status(replay("idle", ways[i].target, text_file("dot", ".")), 3);
    }
}

static void a_program_is_fixed_and_needs_afl(void **state)
{
    const char *const *words = LIST("fuzz", "-o", scratch_path("fixed"), "--runs", "10");
    assert_status(run("none", words, script), 0);
    assert_status(run("none", words, script), 0);
    assert_contains(
        assert_status(run("none", words, LIST("--", "bash", "-c", ":", "@@")), 2).errors,
        "has the program bash");
    assert_contains(assert_status(fuzz("none", program, "libfuzzer", "1"), 3).errors, "only main");
    assert_contains(assert_status(run("none", words, LIST(MISHAPS, "--defects", "a")), 2).errors,
                    "no quench_target_open");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_device_fault_is_one_finding_however_the_host_takes_it),
        cmocka_unit_test(a_host_crash_names_its_function),
        cmocka_unit_test(only_a_program_may_exit),
        cmocka_unit_test(a_known_fault_is_counted_and_fills_nothing),
        cmocka_unit_test(a_fault_on_the_empty_input_stops_nothing),
        cmocka_unit_test(a_target_may_mutate_and_reject_inputs),
        cmocka_unit_test(a_reproducer_keeps_its_environment),
        cmocka_unit_test(a_bad_environment_is_named),
        cmocka_unit_test(a_refused_kernel_fails_only_when_launched),
        cmocka_unit_test(without_a_kernel_nothing_is_clean),
        cmocka_unit_test(a_program_is_fixed_and_needs_afl),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
