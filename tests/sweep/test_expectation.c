#include "tests/support/testing.h"
#include "triage/sweep/expectation.h"

#include <stdlib.h>

static struct expectation learnt(const char *first, const char *second)
{
    struct expectation expectation = {0};
    expectation_learn(&expectation, first, "");
    expectation_learn(&expectation, second, "");
    return expectation;
}

static void assert_difference(const struct expectation *expectation, const char *output,
                              const char *wanted)
{
    char *difference = expectation_difference(expectation, output);
    assert_string_equal(difference ?: "", wanted);
    free(difference);
}

static void only_the_words_that_vary_are_passed_over(void **state)
{
    struct expectation expectation = learnt("sum 42 in 1.5 ms\nbye\n", "sum 42 in  12 ms\nbye\n");
    assert_int_equal(expectation.varying_words, 1);
    assert_difference(&expectation, "sum 42 in 7 ms\nbye\n", "");
    assert_difference(&expectation, "sum 0 in 7 ms\nbye\n",
                      "it prints \"sum 0 in 7 ms\" in place of \"sum 42 in * ms\"");
    assert_difference(&expectation, "sum 42 in 7 ms\n", "it prints nothing in place of \"bye\"");
    assert_difference(&expectation, "sum 42 in 7 ms\nbye\nmore",
                      "it prints \"more\" in place of nothing");
    expectation_free(&expectation);
}

static void order_counts_unless_clean_runs_differ_in_it(void **state)
{
    struct expectation steady = learnt("1\n2\n", "1\n2\n"), threaded = learnt("1\n2\n", "2\n1\n");
    assert_difference(&steady, "2\n1\n", "it prints \"2\" in place of \"1\"");
    assert_difference(&threaded, "2\n1\n", "");
    assert_difference(&threaded, "2\n3\n", "it prints nothing in place of \"1\"");
    expectation_free(&steady);
    expectation_free(&threaded);
}

static void lines_that_come_and_go_are_passed_over(void **state)
{
    struct expectation expectation = learnt("wait\nsum 42\n", "sum 42\n");
    assert_difference(&expectation, "busy\nbusy\nsum 42\n", "");
    assert_difference(&expectation, "wait\nsum 0\n", "it prints nothing in place of \"sum 42\"");
    expectation_free(&expectation);
}

static void a_complaint_must_be_new(void **state)
{
    struct expectation expectation = learnt("Max error: 0\n", "Max error: 0\n");
    assert_false(expectation_hears_complaint(&expectation, "Max error: 2\n", ""));
    assert_true(expectation_hears_complaint(&expectation, "Max error: 2\nFAILED\n", ""));
    assert_true(expectation_hears_complaint(&expectation, "Max error: 2\n", "oops"));
    expectation_free(&expectation);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_words_that_vary_are_passed_over),
        cmocka_unit_test(order_counts_unless_clean_runs_differ_in_it),
        cmocka_unit_test(lines_that_come_and_go_are_passed_over),
        cmocka_unit_test(a_complaint_must_be_new),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
