// Each link within the manual leads to a file, and to a heading that is there.
#include "core/file.h"
#include "core/text.h"
#include "tests/support/documents.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define PAGE_LIMIT ((size_t)1 << 20)

// A heading's anchor has its words in lower case, with a dash for each space.
static bool is_anchor_of(const char *anchor, const char *heading)
{
    for (heading += strspn(heading, "# "); *heading; heading++) {
        int letter = *heading == ' ' ? '-' : tolower((unsigned char)*heading);
        if ((isalnum(letter) || letter == '-' || letter == '_') && letter != *anchor++)
            return false;
    }
    return !*anchor;
}

static bool leads_somewhere(const char *page, const char *link)
{
    int length = (int)strcspn(link, "#");
    const char *path =
        length ? kept_format("%.*s%.*s", (int)(path_name(page) - page), page, length, link) : page;
    if (!link[length])
        return file_exists(path);
    char *text = file_read_tail(path, PAGE_LIMIT);
    bool found = false;
    for (char *rest = text; rest && !found;) {
        const char *line = strsep(&rest, "\n");
        found = *line == '#' && is_anchor_of(link + length + 1, line);
    }
    free(text);
    return found;
}

static void dead_links_are_noticed(void **state)
{
    const char *page = text_file("page.md", "# `quench run`, twice\n");
    assert_true(leads_somewhere(page, "page.md#quench-run-twice"));
    assert_false(leads_somewhere(page, "#quench-run"));
    assert_false(leads_somewhere(page, "absent.md"));
}

static void no_link_is_dead(void **state)
{
    struct path_list files = {0};
    file_list_tree(SOURCE_FOLDER "/docs", &files);
    path_list_add(&files, "%s", SOURCE_FOLDER "/README.md");
    for (char **page = files.paths; page < files.paths + files.count; page++) {
        if (!text_ends_with(*page, ".md"))
            continue;
        char *content = file_read_tail(*page, PAGE_LIMIT);
        for (const char *text = content; (text = strstr(text, "]("));) {
            text += strlen("](");
            const char *link = kept_format("%.*s", (int)strcspn(text, ")"), text);
            if (!text_starts_with(link, "https://") && !leads_somewhere(*page, link))
                fail_msg("%s: %s leads nowhere", *page, link);
        }
        free(content);
    }
    path_list_free(&files);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dead_links_are_noticed),
        cmocka_unit_test(no_link_is_dead),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
