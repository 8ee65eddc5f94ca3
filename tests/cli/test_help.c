// --help, --version, the manual page and the completions, against the tables of the commands.
#include "cli/commands.h"
#include "core/memory.h"
#include "tests/support/documents.h"

#include <stdlib.h>
#include <string.h>

// NOLINTBEGIN(bugprone-macro-parentheses): `each` is a name
#define FOR_EACH_COMMAND(each) \
    for (const struct command *const *next = commands, *each; (each = *next); next++)
#define FOR_EACH_OPTION(each, command) \
    for (const struct command_option *each = (command)->options; each->name; each++)
// NOLINTEND(bugprone-macro-parentheses)

static const char *printed(struct outcome outcome)
{
    assert_string_equal(assert_status(outcome, 0).errors, "");
    return outcome.output;
}

static void the_version_is_the_projects(void **state)
{
    assert_string_equal(printed(QUENCH("--version")), "quench " VERSION "\n");
}

// As far as a pipe or a redirection.
static void assert_parses(const struct command *command)
{
    struct path_list words = {0};
    for (const char *next = command->example; *next && !strchr("|>", *next);) {
        size_t length = strcspn(next, " ");
        path_list_add(&words, "%.*s", (int)length, next);
        next += length + strspn(next + length, " ");
    }
    assert_true(text_starts_with(command->example, kept_format("quench %s", command->name)));
    struct arguments arguments;
    struct error error;
    assert_done(arguments_parse(command, path_list_words(&words) + 2, &arguments, &error), &error);
    assert_false(arguments.wants_help);
    arguments_free(&arguments);
    path_list_free(&words);
}

static void every_command_has_an_example_that_it_takes(void **state)
{
    const char *overview = printed(QUENCH("--help"));
    assert_contains(overview, "\nExample:\n  quench ");
    FOR_EACH_COMMAND (command) {
        assert_non_null(command->example);
        assert_parses(command);
        assert_contains(overview, kept_format("\n  %s ", command->name));
        const char *help = printed(QUENCH(command->name, "--help"));
        assert_contains(help, kept_format("\nExample:\n  %s\n", command->example));
        assert_string_equal(printed(QUENCH("help", command->name)), help);
    }
}

static void the_manual_page_has_every_option(void **state)
{
    const char *page = text_file("quench.1", printed(QUENCH("manual")));
    // A date would make two builds differ.
    const char *complaints = RUN("mandoc", "-Tlint", "-Wwarning", page).output;
    assert_contains(complaints, "missing date");
    assert_string_equal(strchr(complaints, '\n'), "\n");

    const char *text =
        printed(RUN("sh", "-c", "mandoc -Tascii -Owidth=200 \"$0\" | sed 's/.\b//g'", page));
    FOR_EACH_COMMAND (command) {
        assert_non_null(text = strstr(text, kept_format("\n   %s\n", command->name)));
        FOR_EACH_OPTION (option, command) {
            assert_non_null(text = strstr(text, kept_format("--%s", option->name)));
            assert_non_null(text = strstr(text, option->help));
        }
        assert_non_null(text = strstr(text, command->example));
    }
}

// The line is parted by spaces, and the last word is the one to complete.
static const char *bash_offers(const char *line)
{
    static const char script[] = "source <(\"$0\" completion bash)\n"
                                 "read -ra COMP_WORDS <<<\"quench $1.\"\n"
                                 "COMP_CWORD=$((${#COMP_WORDS[@]} - 1))\n"
                                 "COMP_WORDS[-1]=${COMP_WORDS[-1]%.}\n"
                                 "read -ra specification < <(complete -p quench)\n"
                                 "\"${specification[-2]}\" && printf %s \"${COMPREPLY[*]}\"";
    return printed(RUN("bash", "-c", script, (QUENCH_PROGRAM), line));
}

static void bash_completes(void **state)
{
    static const char *const cases[][2] = {
        {"s", "seed show submit status sweep"},
        {"--v", "--version"},
        {"help do", "doctor"},
        {"fuzz pi", "pipeline pixel"},
        {"fuzz -o night h", "hcal"},
        {"fuzz --engine l", "libfuzzer"},
        {"run --fill = j", "junk"},
        {"gen co", "collisions cosmics copy-plans"},
        {"submit ", "slurm htcondor"},
        // These leave it to the shell, which offers files.
        {"replay hcal ", ""},
        {"fuzz -o ", ""},
        {"run -- ./program --", ""},
        {"nonsense -", ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(bash_offers(cases[i][0]), cases[i][1]);
    FOR_EACH_COMMAND (command) {
        const char *offers = bash_offers(kept_format("%s --", command->name));
        FOR_EACH_OPTION (option, command)
            assert_contains(offers, kept_format("--%s ", option->name));
    }
}

static void zsh_completes(void **state)
{
    const char *file = text_file("functions/_quench", printed(QUENCH("completion", "zsh")));
    text_file("functions/unique.case", "");
    struct path_list words = {0};
    struct buffer expected = {0};
    static const char *const cases[][2] = {
        {"doc", "doctor "},
        {"fuzz pip", "fuzz pipeline "},
        {"fuzz --engine=l", "fuzz --engine=libfuzzer "},
        {"gen heav", "gen heavy-ion "},
        {"replay hcal uni", "replay hcal unique.case "},
        {"fuzz -o uni", "fuzz -o unique.case "},
    };
    path_list_add(&words, "zsh");
    path_list_add(&words, SOURCE_FOLDER "/tests/cli/press-tab.zsh");
    path_list_add(&words, "%s", file);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        path_list_add(&words, "quench %s", cases[i][0]);
        buffer_print(&expected, "quench %s\n", cases[i][1]);
    }
    // One bad row spoils all options of its command.
    FOR_EACH_COMMAND (command) {
        path_list_add(&words, "quench %s --hel", command->name);
        buffer_print(&expected, "quench %s --help \n", command->name);
    }
    assert_string_equal(printed(run_program(path_list_words(&words), NULL)),
                        buffer_text(&expected));
    buffer_free(&expected);
    path_list_free(&words);

    assert_contains(assert_status(QUENCH("completion", "csh"), 2).errors, "bash, zsh");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_version_is_the_projects),
        cmocka_unit_test(every_command_has_an_example_that_it_takes),
        cmocka_unit_test(the_manual_page_has_every_option),
        cmocka_unit_test(bash_completes),
        cmocka_unit_test(zsh_completes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
