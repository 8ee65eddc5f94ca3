#include "tests/vgpu/forms.h"
#include "tests/vgpu/rig.h"

#include <inttypes.h>

kernel evaluate;

static void try_every_form(const char *checks)
{
    rig_choose_checks(checks);
    rig_begin((struct environment){0});
    uint64_t *cells = rig_managed(32 * sizeof *cells);
    size_t wrong = 0;
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        for (size_t j = 0; j < forms[i].count; j++) {
            struct form form = forms[i];
            struct example example = form.examples[j];
            LAUNCH(evaluate, 1, 32, &form.line, &example.a, &example.b, &example.c, &cells);
            cudaDeviceSynchronize();
            heard.findings -=
                heard.findings && heard.finding.kind == KIND_NAN; // Some forms give one.
            assert_clean();
            if (cells[REPORTING_LANE] != example.result) {
                print_error("instructions.def:%d: %s gives %#" PRIx64
                            " in example %zu, not %#" PRIx64 "\n",
                            form.line, form.ptx, cells[REPORTING_LANE], j + 1, example.result);
                wrong++;
            }
        }
    assert_int_equal(wrong, 0);
}

// All lanes use the same cells, and so race.
static void every_form_follows_the_manual(void **state)
{
    try_every_form("uninitialized,barrier");
}

static void tracing_nans_changes_no_result(void **state)
{
    try_every_form("nan");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_form_follows_the_manual),
        cmocka_unit_test(tracing_nans_changes_no_result),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
