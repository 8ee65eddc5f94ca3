#include "core/checks.h"
#include "tests/support/testing.h"

#include <string.h>

static check_set parsed(const char *list)
{
    check_set checks;
    struct error error;
    assert_true(checks_parse(list, &checks, &error));
    return checks;
}

static void bounds_cannot_be_left_out(void **state)
{
    assert_int_equal(parsed(NULL), USUAL_CHECKS);
    assert_int_equal(parsed("none,all"), USUAL_CHECKS);
    assert_int_equal(parsed("none"), CHECK_BIT(CHECK_BOUNDS));
    assert_int_equal(parsed("hang"), CHECK_BIT(CHECK_BOUNDS) | CHECK_BIT(CHECK_HANG));
}

static void every_set_reads_as_it_was_written(void **state)
{
    for (check_set checks = 0; checks < CHECK_BIT(CHECK_COUNT); checks++) {
        struct buffer list = {0};
        checks_describe(checks | CHECK_BIT(CHECK_BOUNDS), &list);
        assert_int_equal(parsed(buffer_text(&list)), checks | CHECK_BIT(CHECK_BOUNDS));
        buffer_free(&list);
    }
}

static void an_unknown_check_is_named(void **state)
{
    check_set checks;
    struct error error;
    assert_false(checks_parse("hang,hung", &checks, &error));
    assert_non_null(strstr(error.message, "no check \"hung\""));
    assert_int_equal(error.status, EXIT_UNSUPPORTED);
    assert_false(checks_parse("hang,", &checks, &error));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bounds_cannot_be_left_out),
        cmocka_unit_test(every_set_reads_as_it_was_written),
        cmocka_unit_test(an_unknown_check_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
