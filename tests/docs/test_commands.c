// Runs each sh block of the manual in a folder of its own, or parses it if unrun.def lists it.
// With an argument, such as 'docs/batch.md*', it takes only the blocks whose names match.
#include "core/file.h"
#include "core/memory.h"
#include "core/text.h"
#include "tests/support/documents.h"

#include <stdlib.h>
#include <string.h>

#define SCRIPT(name) (SOURCE_FOLDER "/tests/docs/" name ".sh")

static const struct unrun {
    const char *page, *words, *reason;
} unrun[] = {
#define X(page, words, reason) {page, words, reason},
#include "tests/docs/unrun.def"
#undef X
};

struct block {
    const char *page, *name; // "docs/batch.md" and "docs/batch.md:3"
    const char *language, *text;
};

static struct block *blocks;
static size_t block_count;

static void read_page(const char *page)
{
    struct buffer content = {0}, text = {0};
    struct error error;
    if (!file_read(kept_format(SOURCE_FOLDER "/%s", page), SIZE_MAX, &content, &error))
        exit(error_report(&error));
    struct block *open = NULL;
    char *rest = (char *)content.bytes;
    for (unsigned number = 1; rest; number++) {
        const char *line = strsep(&rest, "\n");
        line += strspn(line, " ");
        if (!text_starts_with(line, "```")) {
            buffer_print(&text, "%s\n", line);
            continue;
        }
        if (open)
            open->text = kept_format("%s", buffer_text(&text));
        else
            *APPEND(blocks, block_count) = (struct block){page, kept_format("%s:%u", page, number),
                                                          kept_format("%s", line + 3), ""};
        open = open ? NULL : &blocks[block_count - 1];
        buffer_free(&text);
    }
    buffer_free(&text);
    buffer_free(&content);
}

static void read_manual(void)
{
    struct path_list files = {0};
    file_list_tree(SOURCE_FOLDER "/docs", &files);
    read_page("README.md");
    for (size_t i = 0; i < files.count; i++)
        if (text_ends_with(files.paths[i], ".md"))
            read_page(kept_format("%s", files.paths[i] + strlen(SOURCE_FOLDER "/")));
    path_list_free(&files);
}

static bool is_shell(const struct block *block)
{
    return strcmp(block->language, "sh") == 0;
}

static bool lists(const struct unrun *row, const struct block *block)
{
    return is_shell(block) && strcmp(row->page, block->page) == 0 &&
           strstr(block->text, row->words);
}

static struct outcome try_block(const char *script, const char *text)
{
    static unsigned count;
    const char *path = text_file(kept_format("block-%u/block.sh", ++count), text);
    return run_program(LIST("bash", script, path),
                       LIST("checkout=" SOURCE_FOLDER, "build=" BUILD_FOLDER, "CUDACXX=" NVCC,
                            kept_format("prepared=%s", scratch_path("prepared"))));
}

static int prepare(void **state)
{
    return assert_status(try_block(SCRIPT("run"), "source \"$checkout/tests/docs/prepare.sh\""), 0)
        .status;
}

static void the_block_works(void **state)
{
    const struct block *block = *state;
    const char *script = SCRIPT("run");
    for (const struct unrun *row = unrun; row < unrun + COUNT_OF(unrun); row++)
        if (lists(row, block)) {
            print_message("only parsed: %s\n", row->reason);
            script = SCRIPT("parse");
        }
    assert_status(try_block(script, block->text), 0);
}

static void each_row_of_the_list_names_one_block(void **state)
{
    for (const struct unrun *row = unrun; row < unrun + COUNT_OF(unrun); row++) {
        size_t count = 0;
        for (size_t i = 0; i < block_count; i++)
            count += lists(row, &blocks[i]);
        if (count != 1)
            fail_msg("%zu blocks of %s have \"%s\"", count, row->page, row->words);
    }
}

static void no_command_hides_in_another_kind_of_block(void **state)
{
    for (const struct block *block = blocks; block < blocks + block_count; block++) {
        const char *text = kept_format("\n%s", block->text);
        bool has_commands =
            strstr(" bash zsh shell console ", kept_format(" %s ", block->language)) ||
            strstr(text, "\nquench ") || strstr(text, "\n./dev ") || strstr(text, "\n$ ");
        if (has_commands && !is_shell(block))
            fail_msg("%s: mark this block as sh", block->name);
    }
}

static void mistakes_are_noticed(void **state)
{
    static const char *const unparsable[] = {
        "quench gen quiet\nquench --version",
        "A=b ssh node bin/quench fuzz --nonsense",
        "quench nonsense | cat",
        "./dev nonsense",
        "quench status 'night",
    };
    for (size_t i = 0; i < COUNT_OF(unparsable); i++) {
        assert_int_not_equal(try_block(SCRIPT("parse"), unparsable[i]).status, 0);
        assert_int_not_equal(try_block(SCRIPT("run"), unparsable[i]).status, 0);
    }
    assert_status(try_block(SCRIPT("parse"), "false\nquench show absent.case"), 0);
    assert_status(try_block(SCRIPT("run"), "quench show absent.case"), 2);
}

int main(int count, char **words)
{
    read_manual();
    struct CMUnitTest *tests = NULL;
    size_t test_count = 0;
    const struct CMUnitTest others[] = {
        cmocka_unit_test(each_row_of_the_list_names_one_block),
        cmocka_unit_test(no_command_hides_in_another_kind_of_block),
        cmocka_unit_test(mistakes_are_noticed),
    };
    for (size_t i = 0; i < COUNT_OF(others); i++)
        *APPEND(tests, test_count) = others[i];
    for (struct block *block = blocks; block < blocks + block_count; block++)
        if (is_shell(block))
            *APPEND(tests, test_count) =
                (struct CMUnitTest){block->name, the_block_works, .initial_state = block};
    if (count > 1)
        cmocka_set_test_filter(words[1]);
    int failures = _cmocka_run_group_tests("the manual", tests, test_count, prepare, NULL);
    free(tests);
    return failures;
}
