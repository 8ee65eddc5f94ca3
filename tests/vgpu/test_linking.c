// Several texts of PTX as one module.
#include "core/memory.h"
#include "tests/support/testing.h"
#include "vgpu/codegen/translate.h"

#include <string.h>

static struct ptx_module module;
static struct error error;

static bool link_both(const char *first, const char *second)
{
    ptx_free(&module);
    return ptx_link(first, true, &module, &error) && ptx_link(second, false, &module, &error);
}

static int end(void **state)
{
    ptx_free(&module);
    return 0;
}

static bool translates(const char *kernel)
{
    struct buffer source = {0};
    bool done = translate_kernel(&module, ptx_find_function(&module, kernel),
                                 (struct translation_options){0}, &source, &error);
    buffer_free(&source);
    return done;
}

static void the_firmest_definition_wins_in_either_order(void **state)
{
    static const char *const rising[] = {
        ".extern .global .u8 v[]; .extern .func f();",
        ".weak .global .u8 v[1] = {1}; .weak .func f() { trap; }",
        ".visible .global .u8 v[1] = {2}; .visible .func f() { exit; }"};
    for (size_t i = 0; i < COUNT_OF(rising); i++)
        for (size_t j = 0; j < COUNT_OF(rising); j++) {
            if (i == j)
                continue;
            assert_done(link_both(rising[i], rising[j]), &error);
            assert_int_equal(module.variable_count + module.function_count, 2);
            assert_int_equal(ptx_find_variable(&module, "v")->initial[0], MAX(i, j));
            assert_false(ptx_find_variable(&module, "v")->external);
            assert_contains(ptx_find_function(&module, "f")->body, i + j == 1 ? "trap" : "exit");
            assert_int_equal(ptx_find_function(&module, "f")->unit->may_fuse, i > j);
        }
    assert_done(link_both(".common .global .u8 v[2];", ".common .global .u8 v[9];"), &error);
    assert_int_equal(ptx_find_variable(&module, "v")->size, 9);
}

static void a_clash_is_an_error(void **state)
{
    assert_false(link_both(".visible .func f() {}", "\n.visible .func f() {}"));
    assert_contains(error.message, "PTX line 2");
    assert_contains(error.message, "f is defined twice");
    assert_false(link_both(".visible .func f() {}", ".extern .global .u8 f;"));
    assert_contains(error.message, "both a function and a variable");
}

static void local_names_and_file_numbers_stay_apart(void **state)
{
    assert_done(link_both(".global .u8 s = 1; .entry a() { .loc 1 5 0 \n ret; } .file 1 \"a.cu\"",
                          ".global .u8 s = 2; .entry b() { .loc 1 5 0 \n ret; } .file 1 \"b.cu\""),
                &error);
    for (size_t i = 0; i < 2; i++) {
        struct ptx_function *kernel = ptx_find_function(&module, i ? "b" : "a");
        assert_int_equal(ptx_find(&module, kernel->unit, "s")->variable->initial[0], i + 1);
        assert_done(ptx_read_body(&module, kernel, &error), &error);
        assert_string_equal(ptx_file_path(&module, kernel->places->file), i ? "b.cu" : "a.cu");
    }
}

static void only_what_another_text_shares_can_be_called(void **state)
{
    static const char caller[] = ".extern .func f(); .entry k() { call f, (); }";
    assert_done(link_both(caller, ".func f() {}"), &error);
    assert_false(translates("k"));
    assert_contains(error.message, "the function f is not in the module");
    assert_done(link_both(caller, ".func g() { trap; } .visible .func f(); .alias f, g;"), &error);
    assert_done(translates("k"), &error);
    assert_ptr_equal(ptx_find_function(&module, "f")->body, ptx_find_function(&module, "g")->body);
    assert_false(link_both(caller, ".func g(); .visible .func f(); .alias f, g;"));
}

static void a_pointer_reaches_only_functions_whose_address_is_taken(void **state)
{
    assert_done(link_both(".entry k() { .reg .b64 p; call p, (), prototype; }",
                          ".func in_table() {} .func in_code() {} .func called() { novel; }"
                          ".global .u64 table = in_table;"
                          ".entry other() { .reg .b64 p; mov.u64 p, in_code; call called, (); }"),
                &error);
    assert_done(translates("k"), &error);
    assert_true(ptx_find_function(&module, "in_table")->address_taken);
    assert_true(ptx_find_function(&module, "in_code")->address_taken);
    assert_false(translates("other"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_firmest_definition_wins_in_either_order),
        cmocka_unit_test(a_clash_is_an_error),
        cmocka_unit_test(local_names_and_file_numbers_stay_apart),
        cmocka_unit_test(only_what_another_text_shares_can_be_called),
        cmocka_unit_test(a_pointer_reaches_only_functions_whose_address_is_taken),
    };
    return cmocka_run_group_tests(tests, NULL, end);
}
