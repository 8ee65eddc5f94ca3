#include "core/buffer.h"
#include "core/memory.h"
#include "core/random.h"
#include "core/text.h"
#include "tests/support/testing.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

static void only_printable_text_passes(void **state)
{
    static const char *const rows[][2] = {
        {"tab\tline\n", "tab\tline\n"},
        {"\xc2\xb5m \xe2\x82\xac \xf0\x9f\x98\x80", "\xc2\xb5m \xe2\x82\xac \xf0\x9f\x98\x80"},
        {"\x1b[2J\r\x7f", "\\x1b[2J\\x0d\\x7f"},
        {"\xc2\x9b", "\\xc2\\x9b"},                   // the one-character form of ESC [
        {"\xc0\xaf", "\\xc0\\xaf"},                   // overlong
        {"\xed\xa0\x80", "\\xed\\xa0\\x80"},          // a surrogate
        {"\xf4\x90\x80\x80", "\\xf4\\x90\\x80\\x80"}, // beyond Unicode
        {"\xe2\x82", "\\xe2\\x82"},                   // cut off
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        char *clean = text_printable(rows[i][0]);
        assert_string_equal(clean, rows[i][1]);
        free(clean);
    }
}

static void any_bytes_become_valid_utf8(void **state)
{
    struct random random = {1};
    for (int round = 0; round < 5000; round++) {
        char bytes[9] = {0};
        for (size_t i = 0; i < 8; i++)
            bytes[i] = (char)random_between(&random, round % 2 ? 1 : 0x80, 0xff);
        char *clean = text_printable(bytes), *again = text_printable(clean);
        json_t *json = json_string(clean);
        assert_non_null(json);
        assert_null(strchr(clean, 0x1b));
        assert_string_equal(again, clean);
        json_decref(json);
        free(again);
        free(clean);
    }
}

static void numbers_are_whole_decimal_and_fit(void **state)
{
    uint64_t number;
    assert_true(text_to_number("18446744073709551615", &number) && number == UINT64_MAX);
    assert_true(text_to_number("010", &number) && number == 10);
    static const char *const bad[] = {"", "-1", "+1", " 1", "1x", "0x10", "18446744073709551616"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(text_to_number(bad[i], &number));
}

static void text_of_any_length_is_formatted(void **state)
{
    for (int length = 1; length < 600; length++) {
        char *text = text_format("%*d", length, 7);
        assert_int_equal(strlen(text), length);
        assert_true(text_ends_with(text, "7"));
        assert_int_equal(text_ends_with(text, " 7"), length > 1);
        assert_int_equal(text_starts_with(text, " "), length > 1);
        free(text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_printable_text_passes),
        cmocka_unit_test(any_bytes_become_valid_utf8),
        cmocka_unit_test(numbers_are_whole_decimal_and_fit),
        cmocka_unit_test(text_of_any_length_is_formatted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
