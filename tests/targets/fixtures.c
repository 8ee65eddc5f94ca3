#include "tests/targets/fixtures.h"

#include "core/memory.h"
#include "corpus/case.h"
#include "corpus/fed.h"
#include "tests/targets/faulty/faulty.h"

#include <string.h>

const char *faulty_case(const char *name, const char *events)
{
    struct fuzz_case input = {0};
    for (size_t i = 0; events[i]; i++) {
        struct event *event = APPEND(input.events, input.event_count);
        *event = (struct event){.run = 7, .lumi = 8, .number = i + 1};
        if (events[i] == '-')
            continue;
        struct buffer *block = &event_add_fed(event, 1200)->block;
        fed_begin(block, fed_header_for(event, 1200));
        buffer_resize(block, FAULTY_SIZE - (events[i] == 'x' ? 0 : FED_WORD));
        memset(block->bytes + FED_WORD, events[i] == '#' ? 0xff : 0, block->size - FED_WORD);
        fed_end(block);
    }
    struct error error;
    const char *path = scratch_place(name);
    assert_done(case_write(path, &input, &error), &error);
    case_free(&input);
    return path;
}

const char *faulty_seeds(void)
{
    faulty_case("seeds/good.case", ".");
    return scratch_path("seeds");
}
