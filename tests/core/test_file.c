#include "core/file.h"
#include "core/json.h"
#include "tests/support/testing.h"

#include <unistd.h>

static struct error error;

static void files_are_replaced_appended_to_and_read_within_a_limit(void **state)
{
    const char *path = scratch_path("file");
    struct buffer content = {0};
    assert_done(file_write(path, "something longer", 16, &error), &error);
    assert_done(file_write(path, "a\0b", 3, &error), &error);
    assert_done(file_append(path, "c", 1, &error), &error);
    assert_done(file_read(path, 4, &content, &error), &error);
    assert_int_equal(content.size, 4);
    assert_memory_equal(content.bytes, "a\0bc", 5);
    assert_false(file_read(path, 3, &content, &error));
    assert_contains(error.message, "file: larger than the limit of 3 bytes");
    assert_false(file_read("/dev/zero", 100000, &content, &error));
    buffer_free(&content);
}

static void errors_name_the_path_and_the_cause(void **state)
{
    struct buffer content = {0};
    assert_false(file_read(scratch_path("absent"), 1, &content, &error));
    assert_contains(error.message, "absent: cannot open: No such file");
    assert_false(file_write(scratch_path("absent/file"), "", 0, &error));
    assert_contains(error.message, "absent/file: cannot write: No such file");
    assert_false(file_write("/dev/full", "x", 1, &error));
    assert_contains(error.message, "No space left");

    assert_done(file_write(scratch_path("bad.json"), "{\n  nonsense", 12, &error), &error);
    assert_null(json_read(scratch_path("bad.json"), &error));
    assert_contains(error.message, "bad.json:2:");
    assert_false(file_make_folder(scratch_path("bad.json"), &error));
    assert_contains(error.message, "bad.json: cannot make the folder");
}

static void folders_are_made_listed_and_removed_without_following_links(void **state)
{
    assert_done(file_make_folder(scratch_path("top/a10/deep"), &error), &error);
    assert_done(file_make_folder(scratch_path("outside/kept"), &error), &error);
    assert_done(file_write(scratch_path("top/.hidden"), "", 0, &error), &error);
    assert_int_equal(symlink(scratch_path("outside"), scratch_path("top/a9")), 0);

    struct path_list list = {0};
    assert_done(file_list(scratch_path("top/"), &list, &error), &error);
    assert_int_equal(list.count, 2);
    assert_string_equal(list.paths[0], scratch_path("top/a9"));
    assert_string_equal(path_name(list.paths[1]), "a10");
    path_list_free(&list);

    for (int twice = 0; twice < 2; twice++)
        assert_done(file_remove(scratch_path("top"), &error), &error);
    assert_false(file_exists(scratch_path("top")));
    assert_true(file_is_folder(scratch_path("outside/kept")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(files_are_replaced_appended_to_and_read_within_a_limit),
        cmocka_unit_test(errors_name_the_path_and_the_cause),
        cmocka_unit_test(folders_are_made_listed_and_removed_without_following_links),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
