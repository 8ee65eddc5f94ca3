#include "cli/commands.h"
#include "core/memory.h"
#include "triage/target.h"

#include <stdlib.h>
#include <string.h>

// A completion offers these beside the names of files, parted by spaces.
static char *first_operands(const struct command *command)
{
    struct path_list words = {0};
    const char *usage = command->operands;
    if (command->list_operands)
        command->list_operands(&words);
    else if (memchr(usage, '|', strcspn(usage, " ")))
        path_list_add(&words, "%.*s", (int)strcspn(usage, " "), usage);
    else if (strstr(usage, "TARGET"))
        target_list_bundled(&words, &(struct error){0});
    struct buffer text = {0};
    for (size_t i = 0; i < words.count; i++)
        buffer_print(&text, "%s%s", i ? " " : "", words.paths[i]);
    path_list_free(&words);
    char *joined = buffer_take_text(&text);
    for (char *bar = joined; (bar = strchr(bar, '|'));)
        *bar = ' ';
    return joined;
}

static void add_choices(const struct command_option *option, struct buffer *text)
{
    for (unsigned i = 0; i < option->choice_count; i++)
        buffer_print(text, "%s%s", i ? " " : "", option->choices[i]);
}

static void print_bash_cases(const struct command *command)
{
    struct buffer names = {0};
    for (const struct command_option *option = command->options; option->name; option++) {
        buffer_print(&names, "--%s ", option->name);
        if (!option->value)
            continue;
        struct buffer choices = {0};
        add_choices(option, &choices);
        printf("    %s:--%s", command->name, option->name);
        if (option->letter)
            printf(" | %s:-%c", command->name, option->letter);
        printf(") words='%s' ;;\n", buffer_text(&choices));
        buffer_free(&choices);
    }
    char *operands = first_operands(command);
    printf("    %s:*) options='%s--help' words='%s' ;;\n", command->name, buffer_text(&names),
           operands);
    free(operands);
    buffer_free(&names);
}

// Where it offers nothing, the shell offers files.
static void print_bash(void)
{
    printf("# shellcheck shell=bash\n"
           "_quench() {\n"
           "    local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}\n"
           "    local command=${COMP_WORDS[1]} options='' words='' earlier\n"
           "    [[ $word != = ]] || word=''\n"
           "    [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}\n"
           "    ((COMP_CWORD > 1)) || command=help previous=help\n"
           "    case $command:$previous in\n"
           "    help:help) options='--help --version' words='");
    for (const struct command *const *command = commands; *command; command++)
        printf("%s%s", command == commands ? "" : " ", (*command)->name);
    printf("' ;;\n");
    for (const struct command *const *command = commands; *command; command++)
        print_bash_cases(*command);
    printf("    esac\n"
           "    COMPREPLY=()\n"
           "    for earlier in \"${COMP_WORDS[@]:1:COMP_CWORD-1}\"; do\n"
           "        [[ $earlier != -- ]] || return 0\n"
           "        [[ -z $options || \" $words \" != *\" $earlier \"* ]] || words=''\n"
           "    done\n"
           "    [[ $word != -* ]] || words=$options\n"
           "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")\n"
           "}\n"
           "complete -o default -F _quench quench\n");
}

static void add_zsh_text(struct buffer *specification, const char *text)
{
    for (; *text; text++)
        buffer_print(specification, "%s%c", strchr("[]:\\", *text) ? "\\" : "", *text);
}

static void print_zsh_word(struct buffer *word)
{
    struct buffer quoted = {0};
    buffer_add_word(&quoted, buffer_text(word));
    printf(" \\\n        %s", buffer_text(&quoted));
    buffer_free(&quoted);
    buffer_free(word);
}

static void print_zsh_option(const struct command_option *option, bool is_short)
{
    struct buffer word = {0};
    buffer_print(&word, "%s", option->repeatable ? "*" : "");
    if (is_short)
        buffer_print(&word, "-%c%s[", option->letter, option->value ? "+" : "");
    else
        buffer_print(&word, "--%s%s[", option->name, option->value ? "=" : "");
    add_zsh_text(&word, option->help);
    buffer_print(&word, "]");
    if (option->value) {
        buffer_print(&word, ":");
        add_zsh_text(&word, option->value);
        buffer_print(&word, option->choice_count ? ":(" : ":_files");
        add_choices(option, &word);
        buffer_print(&word, "%s", option->choice_count ? ")" : "");
    }
    print_zsh_word(&word);
}

static void print_zsh_case(const struct command *command)
{
    printf("    %s) _arguments", command->name);
    for (const struct command_option *option = command->options; option->name; option++) {
        print_zsh_option(option, false);
        if (option->letter)
            print_zsh_option(option, true);
    }
    print_zsh_option(&help_option, false);
    char *operands = first_operands(command);
    if (*operands)
        printf(" \\\n        '1: :{compadd %s || _files}'", operands);
    printf("%s ;;\n", command->max_operands ? " '*: :_files'" : "");
    free(operands);
}

// It serves both as a file in fpath and when it is sourced.
static void print_zsh(void)
{
    printf("#compdef quench\n"
           "_quench() {\n"
           "    local -a subcommands\n"
           "    set -A subcommands");
    for (const struct command *const *command = commands; *command; command++) {
        struct buffer word = {0};
        buffer_print(&word, "%s:%s", (*command)->name, (*command)->summary);
        print_zsh_word(&word);
    }
    printf("\n"
           "    if ((CURRENT == 2)) || [[ $words[2] == help ]]; then\n"
           "        _describe command subcommands\n"
           "        return\n"
           "    fi\n"
           "    local dashes=${words[(i)--]}\n"
           "    if ((dashes < CURRENT)); then\n"
           "        shift $dashes words && ((CURRENT -= dashes))\n"
           "        _normal\n"
           "        return\n"
           "    fi\n"
           "    shift words && ((CURRENT--))\n"
           "    case $words[1] in\n");
    for (const struct command *const *command = commands; *command; command++)
        print_zsh_case(*command);
    printf("    esac\n"
           "}\n"
           "if [[ $funcstack[1] == _quench ]]; then _quench; else compdef _quench quench; fi\n");
}

static int run(const struct arguments *arguments)
{
    const char *shell = arguments->operands[0];
    struct error error;
    if (strcmp(shell, "bash") == 0)
        print_bash();
    else if (strcmp(shell, "zsh") == 0)
        print_zsh();
    else if (!fail(&error, "completion: \"%s\" is not one of bash, zsh", shell))
        return error_report(&error);
    return EXIT_CLEAN;
}

static const struct command_option options[] = {{0}};

const struct command completion_command = {
    .name = "completion",
    .operands = "bash|zsh",
    .summary = "Print the script that completes these commands in a shell",
    .details = "Source it from the shell's start-up file; in zsh, after compinit.",
    .example = "quench completion bash >~/.quench-completion",
    .options = options,
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
