// FetchContent from a git repository that holds the checkout's files as they are now.
#include "core/file.h"
#include "tests/support/documents.h"

#include <string.h>
#include <unistd.h>

#define TREE "out/_deps/quench-build/tree"

static const char *output_of(const char *script)
{
    return assert_status(RUN("bash", "-eo", "pipefail", "-c", script, SOURCE_FOLDER), 0).output;
}

static int build_project(void **state)
{
    text_file("project/core.c", "#include <quench/event.h>\nint answer = 42;\n");
    assert_int_equal(chdir(scratch_path("")), 0);
    output_of("cp \"$0/tests/install/fetching.cmake\" project/CMakeLists.txt\n"
              "git init --quiet --initial-branch main origin && cd origin\n"
              "git --work-tree \"$0\" add --all\n"
              "git -c user.name=test -c user.email=test@example.org commit --quiet -m Snapshot");
    assert_status(RUN(CMAKE, "-S", "project", "-B", "out", "-DCMAKE_BUILD_TYPE=Release",
                      "-DCMAKE_C_COMPILER=gcc", ("-DCMAKE_CUDA_COMPILER=" NVCC),
                      "-DCMAKE_CUDA_HOST_COMPILER=clang++",
                      kept_format("-DURL=file://%s", scratch_path("origin"))),
                  0);
    return assert_status(RUN(CMAKE, "--build", "out", "--parallel", "2"), 0).status;
}

static void its_target_is_fuzzed(void **state)
{
    const char *quench = "out/_deps/quench-build/bin/quench";
    assert_status(RUN(quench, "doctor"), 0);
    struct outcome outcome = {0};
    for (int round = 0; round < 50 && outcome.status == 0; round++)
        outcome = RUN(quench, "fuzz", "out/run_lengths.so", "--runs", "5000", "-o", "night",
                      "--json", "-");
    assert_member(only_item(printed_json(outcome, 1), "buckets"), "kernel", "expand");
}

static void only_what_a_user_needs_is_built(void **state)
{
    assert_false(file_exists(TREE "/tests") || file_exists(TREE "/examples"));
    assert_string_equal(output_of("find " TREE " -name '*.o' -path '*/CMakeFiles/kernels*'"), "");
    assert_string_equal(output_of("find " TREE " -path '*/lib/quench_checked/*'"), "");
}

static void nothing_is_imposed(void **state)
{
    assert_string_equal(output_of("grep ^C_ out/CMakeFiles/core.dir/flags.make | grep -v INCLUDES"),
                        "C_DEFINES = \nC_FLAGS = -O3 -DNDEBUG -Werror=pedantic\n");
    const char *cache = output_of("cat out/CMakeCache.txt");
    assert_null(strstr(cache, "BUILD_TESTING"));
    assert_null(strstr(cache, "CMAKE_CXX_COMPILER"));
    assert_null(strstr(cache, "75-virtual"));
    assert_contains(assert_status(RUN("ctest", "--test-dir", "out"), 0).output,
                    "failed out of 1\n");
    assert_status(RUN(CMAKE, "--install", "out", "--prefix", "installed"), 0);
    assert_false(file_exists("installed"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(its_target_is_fuzzed),
        cmocka_unit_test(only_what_a_user_needs_is_built),
        cmocka_unit_test(nothing_is_imposed),
    };
    return cmocka_run_group_tests(tests, build_project, NULL);
}
