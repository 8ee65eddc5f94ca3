#include "tests/jobs/rig.h"

#include "core/file.h"
#include "core/memory.h"
#include "core/text.h"
#include "corpus/fed.h"
#include "corpus/frd.h"

#include <stdlib.h>

#define FIRST_FED 100

struct fuzz_case case_of(const char *orders, uint32_t feds)
{
    struct fuzz_case made = {0};
    for (size_t i = 0; orders[i]; i++) {
        struct event *event = APPEND(made.events, made.event_count);
        *event = (struct event){.run = 7, .lumi = 3, .number = i + 1};
        for (uint32_t id = FIRST_FED; id < FIRST_FED + feds; id++) {
            struct buffer *block = &event_add_fed(event, id)->block;
            fed_begin(block, fed_header_for(event, id));
            for (uint32_t word = 0; word < feds; word++)
                fed_append_word(block, (uint8_t)orders[i]);
            fed_end(block);
        }
    }
    return made;
}

const char *cases_of(const char *name, const char *orders)
{
    const char *folder = scratch_path(name);
    struct fuzz_case all = case_of(orders, 1);
    struct error error;
    assert_done(file_make_folder(folder, &error), &error);
    for (size_t i = 0; i < all.event_count; i++) {
        char *path = text_format("%s/%03zu.case", folder, i + 1);
        struct fuzz_case one = {.events = &all.events[i], .event_count = 1};
        assert_done(case_write(path, &one, &error), &error);
        free(path);
    }
    case_free(&all);
    return folder;
}

const char *frd_of(const char *name, const char *orders)
{
    const char *path = scratch_path(name);
    struct fuzz_case all = case_of(orders, 1);
    struct frd_file file = {.run = 7, .lumi = 3};
    struct error error;
    for (size_t i = 0; i < all.event_count; i++)
        assert_done(frd_append(&file, &all.events[i], &error), &error);
    assert_done(file_write(path, file.bytes.bytes, file.bytes.size, &error), &error);
    buffer_free(&file.bytes);
    case_free(&all);
    return path;
}

size_t count_starts(void)
{
    struct error error;
    size_t count = file_size(scratch_path("starts"));
    assert_done(file_remove(scratch_path("starts"), &error), &error);
    return count;
}

const char *members_of(const json_t *document, const char *list, const char *key)
{
    const json_t *items = json_object_get(document, list);
    struct buffer text = {0};
    for (size_t i = 0; i < json_array_size(items); i++)
        buffer_print(&text, "%s ", json_get_text(json_array_get(items, i), key) ?: "null");
    const char *kept = kept_format("%s", buffer_text(&text));
    buffer_free(&text);
    return kept;
}
