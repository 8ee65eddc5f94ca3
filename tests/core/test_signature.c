#include "core/memory.h"
#include "core/signature.h"
#include "tests/support/testing.h"

#include <stdlib.h>

static void function_names_are_bare(void **state)
{
    static const char *const rows[][2] = {
        {"fit", "fit"},
        {"_Z3fitPfi", "fit"},
        {"__nv_static_19__7136e3f2_4_a_cu_pc__Z3fitPfi", "fit"},
        {"__nv_static_99__Z3fit", "__nv_static_99__Z3fit"},
        {"_ZN6vertex3fitILi3EEEvPf", "fit"},
        {"_ZN12_GLOBAL__N_13fitEv", "fit"},
        {"void vertex::fit(Store<float> *, int) [with int N = 3]", "fit"},
        {"void <unnamed>::fit(int)", "fit"},
        {"const std::pair<int, int> &lookup(void (*)(int))", "lookup"},
        {"void reco::Fit<N, T>::operator()(const Acc &) const [with T = a::B]", "Fit"},
        {"virtual void reco::Producer::produce(Event &)", "Producer::produce"},
        {"T &Array<T>::operator[](int)", "Array::operator[]"},
        {"outer(int)::{lambda(int)#1}::operator()(int) const", "outer"},
        {"std::enable_if<(3 > 2), void>::type pick<3>(int)", "pick"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        char *name = signature_function_name(rows[i][0]);
        assert_string_equal(name, rows[i][1]);
        free(name);
    }
}

static void check(struct finding finding, const char *signature, bool weak)
{
    signature_assign(&finding);
    assert_string_equal(finding.signature, signature);
    assert_int_equal(finding.weak, weak);
    free(finding.signature);
}

static void signatures_leave_out_what_varies(void **state)
{
    check((struct finding){.kernel = "fit", .assertion = "w[i] > 0.f", .file = "/a.cu", .line = 7},
          "assert:fit:w[i]>0.f", false);
    check((struct finding){KIND_HANG, .kernel = "scan", .statement = "for (int  i = 0;;)"},
          "hang:scan:for(int i=0;;)", false);
    check((struct finding){KIND_MISALIGNED, .kernel = "copy", .line = 12},
          "misaligned:copy:line 12", true);
    check((struct finding){KIND_SEGFAULT, .message = "read of 8 at 0x7f12 in v2"},
          "segfault::read of N at N in v2", true);
}

static void two_accesses_give_one_signature_in_either_order(void **state)
{
    check((struct finding){KIND_RACE, .kernel = "fit", .statement = "n = 0;", .other_kernel = "add",
                           .other_statement = "sum += n;"},
          "race:add:sum+=n; | fit:n=0;", false);
    check((struct finding){KIND_RACE, .kernel = "add", .statement = "sum += n;",
                           .other_kernel = "fit", .other_statement = "n = 0;"},
          "race:add:sum+=n; | fit:n=0;", false);
    check((struct finding){KIND_RACE, .kernel = "add", .statement = "sum += n;",
                           .other_kernel = "fit", .other_line = 7},
          "race:add:sum+=n; | fit:line 7", true);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(function_names_are_bare),
        cmocka_unit_test(signatures_leave_out_what_varies),
        cmocka_unit_test(two_accesses_give_one_signature_in_either_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
