#include "core/memory.h"
#include "core/random.h"
#include "core/text.h"
#include "tests/support/testing.h"
#include "triage/host_crash.h"
#include "triage/symbols.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const struct {
    const char *output, *signature;
} reports[] = {
    {"noise\nprog: /src/a b/fit.cc:12: void reco::Fitter::run(int): Assertion `n < 4' failed.\n"
     "==1==ERROR: AddressSanitizer: ABRT on unknown address 0x1 (pc 0x2 bp 0x3 T0)\n",
     "assert:Fitter::run:n<4"},
    {"==9==ERROR: AddressSanitizer: stack-overflow on address 0x7ffe (pc 0x55 bp 0x7f T0)\n",
     "segfault::stack-overflow on address N"},
    {"==9==ERROR: AddressSanitizer: stack-buffer-overflow on address 0x7ffe at pc 0x55\n",
     "out-of-bounds::stack-buffer-overflow on address N"},
    {"a.c:3:5: runtime error: index 9 out of bounds for type 'int[4]'\n",
     "out-of-bounds::index N out of bounds for type 'int[N]' at a.c:3"},
    {"==9== ERROR: libFuzzer: timeout after 301 seconds\n", "hang::timeout after N seconds"},
    {"==9== ERROR: libFuzzer: out-of-memory (malloc(5000000000))\n",
     "out-of-memory::out-of-memory (malloc(N))"},
};

static void the_first_report_decides(void **state)
{
    for (size_t i = 0; i < COUNT_OF(reports); i++) {
        struct finding finding;
        assert_true(host_crash_read(reports[i].output, OVERRUN_NONE, &finding));
        assert_string_equal(finding.signature, reports[i].signature);
        finding_free(&finding);
    }
}

static void an_overrun_needs_no_report(void **state)
{
    struct finding finding;
    assert_false(host_crash_read("", OVERRUN_NONE, &finding));
    finding_free(&finding);
    assert_true(host_crash_read("", OVERRUN_MEMORY, &finding));
    assert_int_equal(finding.kind, KIND_OUT_OF_MEMORY);
    assert_true(finding.weak);
    finding_free(&finding);
}

// The function that an overrun is blamed on, if this test's own code lay in a module of that name.
static char *blamed_in(const char *name)
{
    Dl_info own;
    assert_true(dladdr((void *)blamed_in, &own));
    const char *module = scratch_path(name);
    char *program = realpath("/proc/self/exe", NULL);
    assert_int_equal(symlink(program, module), 0);
    char *output = text_format(FIRST_FRAME "0x1  (%s+%#tx)\n", module,
                               (char *)blamed_in - (char *)own.dli_fbase + 1);
    struct finding finding;
    host_crash_read(output, OVERRUN_TIME, &finding);
    char *function = text_copy(finding.kernel ? finding.kernel : "");
    finding_free(&finding);
    free(output);
    free(program);
    return function;
}

static void a_translated_kernel_is_not_the_users_host_code(void **state)
{
    char *plain = blamed_in("target.so");
    char *translated = blamed_in("0123456789abcdef0123456789abcdef.so");
    assert_string_equal(plain, "blamed_in");
    assert_string_equal(translated, "");
    free(plain);
    free(translated);
}

static void any_mixture_of_pieces_gives_a_printable_signature(void **state)
{
    struct random random = {1};
    for (int round = 0; round < 3000; round++) {
        struct buffer output = {0};
        for (int piece = 0; piece < 4; piece++) {
            const char *text = reports[random_below(&random, COUNT_OF(reports))].output;
            text += random_below(&random, strlen(text)) / 2;
            buffer_append(&output, text, random_below(&random, strlen(text)));
            buffer_print(&output, "%s", random_chance(&random, 0.2) ? "\033\n    #0 (" : "");
        }
        struct finding finding;
        host_crash_read(buffer_text(&output), OVERRUN_NONE, &finding);
        assert_null(strpbrk(finding.signature, "\033\n"));
        finding_free(&finding);
        buffer_free(&output);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_report_decides),
        cmocka_unit_test(an_overrun_needs_no_report),
        cmocka_unit_test(a_translated_kernel_is_not_the_users_host_code),
        cmocka_unit_test(any_mixture_of_pieces_gives_a_printable_signature),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
