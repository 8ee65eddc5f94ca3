// The examples, built as docs/your-own-code.md says. No seed comes near a planted bug.
#include "core/file.h"
#include "tests/targets/fixtures.h"

#include <string.h>
#include <unistd.h>

#define FUZZ(name, ...) LIST((QUENCH_PROGRAM), "fuzz", "-o", name, "--json", "-", __VA_ARGS__)

static int enter_scratch(void **state)
{
    return chdir(scratch_path("")) || symlink(SOURCE_FOLDER "/examples", "examples");
}

// Runs the manual's nvcc command that ends with `source`.
static void build_as_documented(const char *source)
{
    struct buffer page = {0};
    struct error error;
    assert_done(file_read(SOURCE_FOLDER "/docs/your-own-code.md", 1 << 20, &page, &error), &error);
    char *start = strstr(buffer_text(&page), kept_format(" %s\n", source));
    assert_non_null(start);
    start[strlen(source) + 1] = 0;
    while (strncmp(start, "\nnvcc ", strlen("\nnvcc ")) != 0)
        start--;
    assert_status(RUN("sh", "-c", kept_format("\"$0\"%s", start + strlen("\nnvcc")), NVCC), 0);
    buffer_free(&page);
}

// Resumes the campaign until it has a bucket, so that a quick find makes a quick test.
static void assert_found(const char *const *command, const char *kernel)
{
    struct outcome outcome = {0};
    for (int round = 0; round < 50 && outcome.status == 0; round++)
        outcome = run_program(command, NULL);
    const json_t *bucket = only_item(printed_json(outcome, 1), "buckets");
    assert_member(bucket, "kind", "out-of-bounds");
    assert_member(bucket, "kernel", kernel);
    assert_string_not_equal(json_get_text(bucket, "engine"), "replay");
    assert_contains(assert_status(RUN("sh", "-c", json_get_text(bucket, "replay")), 1).output,
                    json_get_text(bucket, "signature"));
}

// Only the kernel knows the magic number, so each engine must solve a comparison on the device.
static void a_libfuzzer_target_serves_both_engines(void **state)
{
    build_as_documented("examples/run_lengths.cu");
    assert_found(FUZZ("a", "run_lengths.so", "--engine", "afl", "--runs", "5000"), "expand");
    assert_found(FUZZ("b", (BUILD_FOLDER "/examples/run_lengths.so"), "--engine", "libfuzzer",
                      "--runs", "5000"),
                 "expand");

    // It has no reset hook, so the second fault needs a new process.
    const char *crash = text_file("crash", "RLE1\xff.\xff.\xff.\xff.\xff.");
    const json_t *json =
        printed_json(QUENCH("replay", "--json", "-", "run_lengths", crash, crash), 1);
    assert_int_equal(json_array_size(json_object_get(json, "findings")), 2);
}

static void a_plain_program_is_fuzzed(void **state)
{
    build_as_documented("examples/histogram.cu");
    text_file("seeds/samples", "\1\1\2\2\3\3");
    assert_found(FUZZ("c", "--corpus", "seeds", "--runs", "500", "--", "./histogram", "@@"),
                 "fill");
}

static void another_project_takes_our_events(void **state)
{
    assert_status(RUN(CMAKE, "-S", "examples", "-B", "out", "-GNinja",
                      ("-DQuench_DIR=" BUILD_FOLDER), ("-DCMAKE_CUDA_COMPILER=" NVCC),
                      "-DCMAKE_CUDA_HOST_COMPILER=clang++"),
                  0);
    assert_status(RUN(CMAKE, "--build", "out", "--target", "link_occupancy"), 0);
    assert_status(QUENCH("gen", "quiet", "--count", "2", "-o", "events"), 0);
    assert_found(FUZZ("d", "out/link_occupancy.so", "--corpus", "events", "--runs", "200"),
                 "count_words");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_libfuzzer_target_serves_both_engines),
        cmocka_unit_test(a_plain_program_is_fuzzed),
        cmocka_unit_test(another_project_takes_our_events),
    };
    return cmocka_run_group_tests(tests, enter_scratch, NULL);
}
