// What --gpu says where there is no GPU, and which libraries it takes where there is one.
#include "core/file.h"
#include "core/memory.h"
#include "tests/gpu/rig.h"

#include <string.h>
#include <unistd.h>

static void every_command_exits_3_and_says_why(void **state)
{
    const char *input = ailing_input('-'), *folder = scratch_path("none");
    // On a machine that has a GPU, it is hidden.
    const char *const *hidden = LIST("CUDA_VISIBLE_DEVICES=");
    const struct outcome outcomes[] = {
        QUENCH_WITH(hidden, "run", "--gpu", "--", AILING_PLAIN, input),
        QUENCH_WITH(hidden, "sweep", "--gpu", "--", AILING_PLAIN, input),
        QUENCH_WITH(hidden, "replay", AILING, "--gpu", input),
        QUENCH_WITH(hidden, "minimize", AILING, "--gpu", input, "-o", folder),
        QUENCH_WITH(hidden, "fuzz", AILING, "--gpu", "-o", folder),
        QUENCH_WITH(hidden, "triage", "--gpu", input),
    };
    for (size_t i = 0; i < COUNT_OF(outcomes); i++) {
        const char *errors = assert_status(outcomes[i], 3).errors;
        assert_contains(errors, strstr(errors, "finds") ? "--gpu: the driver finds no GPU"
                                                        : "--gpu: there is no NVIDIA driver");
    }
    assert_false(file_exists(folder));
}

static void assert_refused(const char *const *changes, const char *reason)
{
    assert_contains(
        assert_status(QUENCH_WITH(changes, "replay", AILING, "--gpu", ailing_input('a')), 3).errors,
        reason);
}

static void each_obstacle_is_named(void **state)
{
    assert_refused(LIST(MOCKED, "MOCK_STATUS=100"), "the driver finds no GPU");
    assert_refused(LIST(MOCKED, "MOCK_STATUS=35"), "serves CUDA 11.4, which is too old");
    assert_refused(LIST(MOCKED, "QUENCH_CUDART=/nowhere.so"), "/nowhere.so is not NVIDIA's");
}

static void the_real_runtime_refuses_a_stub_for_a_driver(void **state)
{
    if (!file_exists(TOOLKIT_LIBRARIES "/stubs/libcuda.so"))
        skip();
    assert_int_equal(symlink(TOOLKIT_LIBRARIES "/stubs/libcuda.so", scratch_path("libcuda.so.1")),
                     0);
    assert_refused(LIST(kept_format("LD_LIBRARY_PATH=%s:" TOOLKIT_LIBRARIES, scratch_path(""))),
                   "stub library (CUDA error 34)");
}

static void the_virtual_gpu_never_passes_for_a_real_one(void **state)
{
    assert_refused(LIST("LD_LIBRARY_PATH=" BUILD_FOLDER "/lib/quench"), "is the virtual GPU's");
    assert_refused(LIST(MOCKED, "QUENCH_CUDART=" BUILD_FOLDER "/lib/quench/libcudart.so.13"),
                   "is not NVIDIA's");
    // This answers the command, but under its name the loader goes on to the virtual GPU.
    const char *const *misled = LIST(MOCKED, "QUENCH_CUDART=" MOCKS "/misnamed.so");
    const char *path = scratch_path("misled.json");
    assert_contains(assert_status(QUENCH_WITH(misled, "run", "--gpu", "--json", path, "--",
                                              AILING_PLAIN, ailing_input('a')),
                                  3)
                        .errors,
                    "is not the one for a GPU");
    assert_int_equal(item_count(kept_json(path), "findings"), 0);
}

// No kernel runs on the mock, so on the virtual GPU this input would be clean.
static void nvidias_libraries_win_over_any_rpath(void **state)
{
    const char *const *changes = LIST(MOCKED, MOCK_ASSERTS);
    const char *input = ailing_input('-'), *path = scratch_path("run.json");
    assert_status(QUENCH_WITH(changes, "run", "--gpu", "--json", path, "--", AILING_PLAIN, input),
                  1);
    const json_t *documents[] = {
        kept_json(path),
        printed_json(QUENCH_WITH(changes, "replay", AILING, "--gpu", input, "--json", "-"), 1)};
    for (size_t i = 0; i < 2; i++) {
        const json_t *finding = only_item(documents[i], "findings");
        assert_member(documents[i], "device", "gpu");
        assert_member(json_object_get(documents[i], "chip"), "name", "Mock GPU");
        assert_member(finding, "device", "gpu");
        assert_member(finding, "entry", "judge");
        assert_member(finding, "signature", ASSERT_SIGNATURE);
    }
}

static void a_launch_that_blocks_keeps_its_assertion(void **state)
{
    const json_t *finding =
        only_item(printed_json(QUENCH_WITH(LIST(MOCKED, MOCK_ASSERTS, "MOCK_LAUNCH=710"), "replay",
                                           AILING, "--gpu", ailing_input('-'), "--json", "-"),
                               1),
                  "findings");
    assert_member(finding, "signature", ASSERT_SIGNATURE);
    assert_member(finding, "entry", "judge");
    assert_contains(QUENCH_WITH(LIST(MOCKED, "CUDA_LAUNCH_BLOCKING=1"), "run", "--gpu", "--", "sh",
                                "-c", "echo ${CUDA_LAUNCH_BLOCKING-is unset}")
                        .output,
                    "is unset");
}

// The launches before and after it succeed, and the program does not ask.
static void a_kernel_that_never_ran_is_not_clean(void **state)
{
    assert_refused(LIST(MOCKED, "MOCK_LAUNCH=209"), "built for other architectures");
    assert_refused(LIST(MOCKED, "MOCK_LAUNCH=98"), "judge cannot run on this device");
    assert_contains(assert_status(QUENCH_WITH(LIST(MOCKED, "MOCK_LAUNCH=999"), "run", "--gpu", "--",
                                              AILING_PLAIN, ailing_input('-')),
                                  3)
                        .errors,
                    "CUDA error 999");
}

static void asan_leaves_room_for_the_driver(void **state)
{
    const char *script = "echo $ASAN_OPTIONS >&2";
    assert_contains(REHEARSE("run", "--gpu", "--", "sh", "-c", script).errors,
                    "protect_shadow_gap=0");
    const char *notes = scratch_path("options");
    REHEARSE("replay", "--gpu", ailing_input('-'), "--", "sh", "-c",
             kept_format("echo $ASAN_OPTIONS >%s", notes), "@@");
    assert_contains(RUN("cat", notes).output, "protect_shadow_gap=0");
}

static void what_only_the_virtual_gpu_can_do_is_refused(void **state)
{
    static const char *const options[][2] = {{"--check", "race"},
                                             {"--schedules", "3"},
                                             {"--fill", "junk"},
                                             {"--inject", "corrupt:cudaMemcpy"}};
    const char *input = ailing_input('-');
    for (size_t i = 0; i < COUNT_OF(options); i++)
        assert_contains(
            assert_status(REHEARSE("replay", AILING, "--gpu", options[i][0], options[i][1], input),
                          3)
                .errors,
            options[i][0]);
    const char *folder = scratch_path("thorough");
    assert_contains(
        assert_status(REHEARSE("fuzz", AILING, "--gpu", "--thorough", "--runs", "1", "-o", folder),
                      3)
            .errors,
        "--thorough");
    assert_contains(assert_status(REHEARSE("replay", "dma", "--gpu", input), 3).errors,
                    "needs 4 GPUs, and has 1");
    assert_contains(assert_status(QUENCH("replay", AILING, "--watchdog", "1", input), 2).errors,
                    "needs --gpu");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_command_exits_3_and_says_why),
        cmocka_unit_test(each_obstacle_is_named),
        cmocka_unit_test(the_real_runtime_refuses_a_stub_for_a_driver),
        cmocka_unit_test(the_virtual_gpu_never_passes_for_a_real_one),
        cmocka_unit_test(nvidias_libraries_win_over_any_rpath),
        cmocka_unit_test(a_launch_that_blocks_keeps_its_assertion),
        cmocka_unit_test(a_kernel_that_never_ran_is_not_clean),
        cmocka_unit_test(asan_leaves_room_for_the_driver),
        cmocka_unit_test(what_only_the_virtual_gpu_can_do_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
