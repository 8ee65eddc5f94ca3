// The driver's line for a failed assertion.
#include "core/calls.h"
#include "core/memory.h"
#include "core/random.h"
#include "injectors/faults/watch/symptoms.h"
#include "tests/gpu/rig.h"

#include <string.h>

static const char printed[] =
    "another thread: 12: chatter\n"
    "/a:b/k.h:42: auto ns::Finder<T>::operator()(int) const [with T = float]: block: [604,0,1], "
    "thread: [31,2,0] Assertion `n < 4 && \"` failed.\"` failed.\n"
    "/a/k.h:50: void later(): block: [0,0,0], thread: [0,0,0] Assertion `echo` failed.\n";

static void the_first_line_counts(void **state)
{
    struct finding finding = symptom_of_fault(CODE_ASSERT, "entry", printed);
    assert_string_equal(finding.kernel, "Finder");
    assert_string_equal(finding.entry, "entry");
    assert_string_equal(finding.assertion, "n < 4 && \"` failed.\"");
    assert_string_equal(finding.file, "/a:b/k.h");
    assert_int_equal(finding.line, 42);
    assert_memory_equal(finding.block, ((uint32_t[]){604, 0, 1}), sizeof finding.block);
    assert_memory_equal(finding.thread, ((uint32_t[]){31, 2, 0}), sizeof finding.thread);
    finding_free(&finding);
}

static void only_the_code_says_what_happened(void **state)
{
    struct finding finding = symptom_of_fault(CODE_ILLEGAL_ADDRESS, "entry", printed);
    assert_int_equal(finding.kind, KIND_ILLEGAL_ADDRESS);
    assert_null(finding.assertion);
    finding_free(&finding);
    finding = symptom_of_fault(CODE_ECC, "entry", "");
    assert_null(finding.kernel);
    finding_free(&finding);
}

static void damaged_text_still_gives_the_launch(void **state)
{
    struct random random = {1};
    for (int turn = 0; turn < 20000; turn++) {
        char text[sizeof printed];
        memcpy(text, printed, sizeof text);
        for (int i = 0; i < 3; i++)
            text[random_below(&random, sizeof text - 1)] = ":[], `\n1"[random_below(&random, 9)];
        struct finding finding = symptom_of_fault(CODE_ASSERT, "entry", text);
        assert_int_equal(finding.kind, KIND_ASSERT);
        assert_string_equal(finding.entry, "entry");
        assert_true(!finding.assertion || strstr(text, finding.assertion));
        finding_free(&finding);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_line_counts),
        cmocka_unit_test(only_the_code_says_what_happened),
        cmocka_unit_test(damaged_text_still_gives_the_launch),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
