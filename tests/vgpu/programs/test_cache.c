// The kernel cache, through all that can happen to it.
#include "core/file.h"
#include "core/memory.h"
#include "core/process.h"
#include "core/text.h"
#include "tests/support/program.h"
#include "tests/support/testing.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define TINY(...)                                                                      \
    ((const char *[]){(QUENCH_PROGRAM), "run", "--", (BUILD_FOLDER "/tests/bin/tiny"), \
                      __VA_ARGS__, NULL})
#define WITH(setting) ((const char *[]){setting, NULL})

static const char *cache, *calls;

static int begin(void **state)
{
    cache = scratch_path("cache");
    calls = scratch_path("cache.calls");
    setenv("QUENCH_CACHE", cache, 1);
    setenv("QUENCH_CLANG", SOURCE_FOLDER "/tests/vgpu/programs/watched-clang.sh", 1);
    struct error error;
    return !file_remove(cache, &error) || !file_remove(calls, &error);
}

// The files in the cache, at any depth, whose names end so. The last stays in `entry`.
static char entry[4096];

static size_t count_files(const char *suffix)
{
    struct path_list files = {0};
    file_list_tree(cache, &files);
    size_t count = 0;
    for (size_t i = 0; i < files.count; i++)
        if (text_ends_with(files.paths[i], suffix)) {
            snprintf(entry, sizeof entry, "%s", files.paths[i]);
            count++;
        }
    path_list_free(&files);
    return count;
}

static struct process start(const char *const *arguments, const char *const *environment)
{
    struct process process;
    struct error error;
    assert_done(process_start(&(struct process_settings){arguments, environment,
                                                         .errors = "/dev/null", .own_group = true},
                              &process, &error),
                &error);
    return process;
}

static void processes_that_start_together_compile_each_kernel_once(void **state)
{
    struct process processes[8];
    for (size_t i = 0; i < COUNT_OF(processes); i++)
        processes[i] = start(i % 2 ? TINY("seven", "eight") : TINY("eight", "seven"), NULL);
    for (size_t i = 0; i < COUNT_OF(processes); i++) {
        assert_true(process_wait(&processes[i], 600));
        assert_int_equal(processes[i].status, 0);
    }
    assert_int_equal(file_size(calls), 2);
    assert_int_equal(count_files(".so"), 2);
}

static void a_stalled_process_holds_up_no_other_kernel_and_may_be_killed(void **state)
{
    struct process stalled = start(TINY("seven"), WITH("MISHAP=stall"));
    while (!count_files("/kernel.so"))
        assert_false(process_wait(&stalled, 0.01));
    assert_status(run_program(TINY("eight"), NULL), 0);
    assert_int_equal(count_files("/kernel.so"), 1);

    struct process waiting = start(TINY("seven"), NULL);
    process_stop(&stalled, SIGKILL, 0);
    assert_true(process_wait(&waiting, 600));
    assert_int_equal(waiting.status, 0);

    // Whoever compiles next clears away what was left.
    assert_status(run_program(TINY("stray"), NULL), 1);
    assert_int_equal(count_files("/kernel.so"), 0);
    assert_int_equal(count_files(".so"), 3);
}

static void a_damaged_entry_is_compiled_again(void **state)
{
    assert_status(run_program(TINY("seven"), NULL), 0);
    assert_int_equal(count_files(".so"), 1);
    for (size_t round = 0; round < 3; round++) {
        struct buffer content = {0};
        struct error error;
        assert_done(file_read(entry, 1 << 24, &content, &error), &error);
        content.bytes[content.size / 3] ^= 1;
        assert_done(file_write(entry, content.bytes, content.size * round / 2, &error), &error);
        buffer_free(&content);
        assert_status(run_program(TINY("seven"), NULL), 0);
        assert_int_equal(file_size(calls), 2 + round);
    }
    assert_status(run_program(TINY("seven"), NULL), 0);
    assert_int_equal(file_size(calls), 4);
}

static void a_full_disk_neither_stops_a_program_nor_spoils_the_cache(void **state)
{
    struct outcome outcome = assert_status(run_program(TINY("seven"), WITH("MISHAP=full")), 0);
    assert_contains(outcome.errors, "going on without the kernel cache");
    assert_int_equal(count_files(".so"), 0);
    assert_status(run_program(TINY("seven"), NULL), 0);
    assert_int_equal(count_files(".so"), 1);
}

static void a_cache_that_cannot_be_made_is_done_without(void **state)
{
    struct error error;
    assert_done(file_write(cache, "", 0, &error), &error);
    char *below_a_file = text_format("QUENCH_CACHE=%s/below", cache);
    assert_contains(assert_status(run_program(TINY("seven"), WITH(below_a_file)), 0).errors,
                    "cannot make the folder");
    free(below_a_file);
}

static void nobody_else_may_read_or_write_it(void **state)
{
    mode_t before = umask(0);
    assert_status(run_program(TINY("seven"), NULL), 0);
    umask(before);
    struct stat folder, file;
    assert_int_equal(count_files(".so"), 1);
    assert_int_equal(stat(cache, &folder) | stat(entry, &file), 0);
    assert_int_equal((folder.st_mode | file.st_mode) & 077, 0);

    assert_int_equal(chmod(cache, 0770), 0);
    assert_contains(assert_status(run_program(TINY("seven"), NULL), 3).errors, "chmod it to 700");
    assert_int_equal(chmod(cache, 0700), 0);
    if (chown(cache, geteuid() + 1, (gid_t)-1) == 0)
        assert_contains(assert_status(run_program(TINY("seven"), NULL), 3).errors, "another user");
}

static void the_program_may_ignore_or_reap_its_children(void **state)
{
    assert_status(run_program(TINY("ignore-children", "seven", "reap-children", "eight"), NULL), 0);
    assert_int_equal(file_size(calls), 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(processes_that_start_together_compile_each_kernel_once, begin),
        cmocka_unit_test_setup(a_stalled_process_holds_up_no_other_kernel_and_may_be_killed, begin),
        cmocka_unit_test_setup(a_damaged_entry_is_compiled_again, begin),
        cmocka_unit_test_setup(a_full_disk_neither_stops_a_program_nor_spoils_the_cache, begin),
        cmocka_unit_test_setup(a_cache_that_cannot_be_made_is_done_without, begin),
        cmocka_unit_test_setup(nobody_else_may_read_or_write_it, begin),
        cmocka_unit_test_setup(the_program_may_ignore_or_reap_its_children, begin),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
