#include "core/buffer.h"
#include "core/file.h"
#include "core/line_file.h"
#include "core/memory.h"
#include "core/random.h"
#include "tests/support/documents.h"

#include <string.h>

static bool gather(void *lines, char *line, size_t number, struct error *error)
{
    buffer_print(lines, "%zu<%s>", number, line);
    return strcmp(line, "bad") != 0 || fail(error, "a bad line");
}

static void any_ending_gives_the_same_lines(void **state)
{
    static const char *const endings[] = {"\n", "\r\n", "\r"};
    struct random random = {1};
    for (size_t round = 0; round < 200; round++) {
        struct buffer text = {0}, expected = {0}, lines = {0};
        struct error error;
        buffer_print(&text, "%s", round % 2 ? "\xef\xbb\xbf" : "");
        for (size_t number = 1, count = random_below(&random, 6); number <= count; number++) {
            int length = (int)random_below(&random, 3);
            bool is_open = number == count && length && random_below(&random, 2);
            buffer_print(&text, "%.*s%s", length, "# x",
                         is_open ? "" : endings[round % COUNT_OF(endings)]);
            buffer_print(&expected, "%zu<%.*s>", number, length, "# x");
        }
        const char *path = text_file("lines", buffer_text(&text));
        assert_done(line_file_read(path, 100, gather, &lines, &error), &error);
        assert_string_equal(buffer_text(&lines), buffer_text(&expected));
        buffer_free(&text);
        buffer_free(&expected);
        buffer_free(&lines);
    }
}

static void errors_name_their_place(void **state)
{
    struct buffer lines = {0};
    struct error error;
    const char *path = text_file("lines", "good\r\n\rbad\nunread");
    assert_false(line_file_read(path, 100, gather, &lines, &error));
    assert_contains(error.message, "lines:3: a bad line");
    assert_done(file_write(path, "a\0b\0", 4, &error), &error);
    assert_false(line_file_read(path, 100, gather, &lines, &error));
    assert_contains(error.message, "lines: this is not text");
    assert_string_equal(buffer_text(&lines), "1<good>2<>3<bad>");
    buffer_free(&lines);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_ending_gives_the_same_lines),
        cmocka_unit_test(errors_name_their_place),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
