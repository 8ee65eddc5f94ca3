// Each prerequisite is taken away in turn.
#include "tests/support/documents.h"

#include <stdlib.h>
#include <sys/stat.h>

static const json_t *examine(const char *const *environment, int status)
{
    const json_t *report = printed_json(
        run_program(LIST((QUENCH_PROGRAM), "doctor", "--json", "-"), environment), status);
    assert_int_equal(json_is_true(json_object_get(report, "ready")), status == 0);
    return report;
}

static const json_t *result_of(const json_t *report, const char *name)
{
    return find_item(report, "checks", "name", name);
}

static void assert_lacks(const json_t *report, const char *name, const char *detail,
                         const char *remedy)
{
    const json_t *result = result_of(report, name);
    assert_true(json_is_false(json_object_get(result, "ok")));
    assert_contains(json_get_text(result, "detail"), detail);
    assert_contains(json_get_text(result, "remedy"), remedy);
}

static const char *program_that_says(const char *name, const char *answer)
{
    const char *path = text_file(name, kept_format("#!/bin/sh\necho '%s'\n", answer));
    assert_int_equal(chmod(path, 0700), 0);
    return path;
}

static void this_machine_is_ready(void **state)
{
    const json_t *report = examine(NULL, 0);
    assert_contains(json_get_text(result_of(report, "virtual-gpu"), "detail"), "caught");
    assert_true(json_is_true(json_object_get(result_of(report, "host-sanitizers"), "ok")));
    assert_true(json_is_null(json_object_get(result_of(report, "clang"), "remedy")));

    const char *manual = RUN("cat", SOURCE_FOLDER "/docs/installing.md").output;
    for (size_t i = 0; i < item_count(report, "checks"); i++)
        assert_contains(manual,
                        kept_format("`%s`", json_get_text(item_at(report, "checks", i), "name")));
}

static void missing_programs_are_named(void **state)
{
    const char *const *bare =
        LIST("PATH=/nonexistent", "CUDACXX", kept_format("QUENCH_CACHE=%s", scratch_path("empty")));
    const json_t *report = examine(bare, 3);
    assert_lacks(report, "clang", "not in PATH", "apt install clang");
    assert_lacks(report, "virtual-gpu", "clang", "above");
    assert_lacks(report, "afl", "afl-fuzz", "apt install afl++");
    assert_lacks(report, "symbolizer", "llvm-symbolizer", "apt install llvm");
    assert_lacks(report, "nvcc", "not in PATH", "cuda-nvcc");

    const char *text = assert_status(run_program(LIST((QUENCH_PROGRAM), "doctor"), bare), 3).output;
    assert_contains(text, "\nMISSING   afl ");
    assert_contains(text, "to get it: apt install afl++");
    assert_contains(text, "\noptional  nvcc ");
    assert_contains(text, "lacks 4 things");
}

static void what_is_optional_does_not_fail(void **state)
{
    const char *nvcc = program_that_says("old/nvcc", "Cuda compilation tools, release 11.8, V11");
    program_that_says("old/clang++", "clang version 3.8.1");
    const json_t *report =
        examine(LIST("QUENCH_CUDART=/nonexistent", kept_format("CUDACXX=%s", nvcc),
                     kept_format("PATH=%s:%s", scratch_path("old"), getenv("PATH"))),
                0);
    assert_lacks(report, "nvcc", "11.8 is too old", "CUDA 12");
    assert_lacks(report, "gpu", "", "driver");
    assert_lacks(report, "host-sanitizers", "3.8.1 is not the", "clang");
}

static void a_machine_that_is_set_up_badly_fails(void **state)
{
    assert_lacks(examine(LIST("TMPDIR=/nonexistent"), 3), "temporary-folder", "/nonexistent",
                 "TMPDIR");

    const char *cache = scratch_path("open");
    assert_int_equal(mkdir(cache, 0700) || chmod(cache, 0777), 0);
    assert_lacks(examine(LIST(kept_format("QUENCH_CACHE=%s", cache)), 3), "virtual-gpu",
                 "chmod it to 700", "QUENCH_CACHE");

    const char *limited = "ulimit -v 4194304 && exec \"$0\" doctor --json -";
    assert_lacks(printed_json(RUN("sh", "-c", limited, (QUENCH_PROGRAM)), 3), "address-space",
                 "4096 MiB", "ulimit -v");
}

static void a_command_without_its_parts_fails(void **state)
{
    text_file("alone/bin/quench", "");
    const char *copy = scratch_path("alone/bin/quench");
    assert_status(RUN("install", (QUENCH_PROGRAM), copy), 0);
    assert_lacks(printed_json(RUN(copy, "doctor", "--json", "-"), 3), "installation", "is missing",
                 "again");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(this_machine_is_ready),
        cmocka_unit_test(missing_programs_are_named),
        cmocka_unit_test(what_is_optional_does_not_fail),
        cmocka_unit_test(a_machine_that_is_set_up_badly_fails),
        cmocka_unit_test(a_command_without_its_parts_fails),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
