// The frame of the command: parsing in this process, and help through the real program.
#include "cli/command.h"
#include "core/memory.h"
#include "tests/support/program.h"
#include "tests/support/testing.h"

#include <string.h>

#define PARSE(...) parse((const char *const[]){__VA_ARGS__, NULL})

static const struct command_option options[] = {
    {.name = "output", .value = "DIR", .letter = 'o', .required = true},
    {.name = "value", .value = "V"},
    {.name = "flag"},
    {0},
};
static struct command command = {
    .operands = "FILE", .options = options, .min_operands = 1, .max_operands = 2};
static struct arguments arguments;
static struct error error;

static bool parse(const char *const *words)
{
    arguments_free(&arguments);
    return arguments_parse(&command, words, &arguments, &error);
}

static void options_stand_anywhere_in_any_form(void **state)
{
    assert_done(PARSE("-", "--flag", "-oout", "--value=a=b", "--", "--flag"), &error);
    assert_string_equal(option_text(&arguments, "output"), "out");
    assert_string_equal(option_text(&arguments, "value"), "a=b");
    assert_true(option_given(&arguments, "flag"));
    assert_int_equal(arguments.operand_count, 2);
    assert_string_equal(arguments.operands[0], "-");
    assert_string_equal(arguments.operands[1], "--flag");

    command.takes_program = true;
    const char *const words[] = {"--output", "-", "file", "--", "program", "--help", NULL};
    assert_done(parse(words), &error);
    assert_false(arguments.wants_help || option_given(&arguments, "flag"));
    assert_string_equal(arguments.program[1], "--help");
    assert_null(arguments.program[2]);
}

static void bad_usage_is_named(void **state)
{
    static const struct {
        const char *cause, *words[5];
    } rows[] = {
        {"unknown option --out", {"--out", "x"}},
        {"unknown option -x", {"-x"}},
        {"--flag takes no value", {"--flag=1"}},
        {"--output needs a value", {"file", "-o"}},
        {"--output needs a value", {"file", "-o", "--flag"}},
        {"--output needs a value", {"file", "--output="}},
        {"--output is given twice", {"-oa", "-ob"}},
        {"--output DIR is required", {"file"}},
        {"expected FILE", {"-oa"}},
        {"unexpected operand \"c\"", {"-oa", "a", "b", "c"}},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        assert_false(parse(rows[i].words));
        assert_contains(error.message, rows[i].cause);
    }
}

static void values_are_read_strictly(void **state)
{
    // What each text gives as a duration, and as a whole and a real number up to 90; or -1.
    static const struct {
        const char *text;
        double seconds, whole, real;
    } rows[] = {
        {"90", 90, 90, 90},   {"91", 91, -1, -1},      {"0", -1, 0, 0},
        {".5", 0.5, -1, 0.5}, {"1h30m", 5400, -1, -1}, {"1.5d", 129600, -1, -1},
        {"1h30", -1, -1, -1}, {"-1", -1, -1, -1},      {"1e1", -1, -1, -1},
        {"nan", -1, -1, -1},  {"5x", -1, -1, -1},      {"1.2.3", -1, -1, -1},
        {"0x1", -1, -1, -1},  {"99999d", -1, -1, -1},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        double real;
        uint64_t whole;
        assert_done(PARSE("-oa", "file", "--value", rows[i].text), &error);
        assert_true(rows[i].seconds ==
                    (option_duration(&arguments, "value", &real, &error) ? real : -1));
        assert_true(
            rows[i].whole ==
            (option_number(&arguments, "value", 0, 90, &whole, &error) ? (double)whole : -1));
        assert_true(rows[i].real ==
                    (option_real(&arguments, "value", 0, 90, &real, &error) ? real : -1));
    }
    unsigned choice = 0;
    assert_true(
        option_choice(&arguments, "output", (const char *[]){"b", "a"}, 2, &choice, &error));
    assert_int_equal(choice, 1);
    assert_false(
        option_choice(&arguments, "value", (const char *[]){"b", "a"}, 2, &choice, &error));
    assert_contains(error.message, "is not one of b, a");
}

static void every_command_has_help_with_an_example(void **state)
{
    static const char *const names[] = {
#define X(name) #name,
#include "cli/commands.def"
#undef X
    };
    const char *overview = assert_status(QUENCH("--help"), 0).output;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        assert_contains(overview, names[i]);
        const char *help = assert_status(QUENCH(names[i], "--help"), 0).output;
        assert_contains(strstr(help, "Example:\n  quench "), names[i]);
        assert_string_equal(QUENCH("help", names[i]).output, help);
        assert_contains(assert_status(QUENCH(names[i], "--nonsense"), 2).errors, "--nonsense");
    }
    assert_contains(assert_status(QUENCH("--version"), 0).output, "quench ");
    assert_contains(assert_status(RUN((QUENCH_PROGRAM)), 2).errors, "Usage");
    assert_contains(assert_status(QUENCH("\x1b[2J"), 2).errors, "unknown command \"\\x1b[2J\"");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(options_stand_anywhere_in_any_form),
        cmocka_unit_test(bad_usage_is_named),
        cmocka_unit_test(values_are_read_strictly),
        cmocka_unit_test(every_command_has_help_with_an_example),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
