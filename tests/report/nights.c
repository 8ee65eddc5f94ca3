#include "tests/report/nights.h"

#include "core/signature.h"

#include <stdlib.h>

const char *assertion_log(const char *name, const char *function, const char *assertion,
                          const char *date)
{
    const char *event = date ? kept_format("Begin processing the 1st record. Run 7, Event 9, "
                                           "LumiSection 8 on stream 0 at %s 10:00:00.000 UTC\n",
                                           date)
                             : "";
    return text_file(name, kept_format("job %s\n%ssrc/a.cu:3: void %s(int): block: [0,0,0], "
                                       "thread: [1,0,0] Assertion `%s` failed.\n",
                                       name, event, function, assertion));
}

const char *campaign_with(const char *name, const struct target *target, struct finding finding,
                          const struct input *input)
{
    struct store store;
    struct error error;
    const char *folder = scratch_path(name);
    assert_done(store_claim(&store, folder, target, &error), &error);
    store_close(&store);
    finding.signature = NULL;
    signature_assign(&finding);
    assert_done(
        store_add_crash(kept_format("%s/workers/afl-0", folder), &finding, input, "afl", 1, &error),
        &error);
    free(finding.signature);
    return folder;
}

const char *campaign_with_assertion(const char *name, const char *assertion, size_t size)
{
    struct input input = {.environment.fill = FILL_JUNK};
    buffer_resize(&input.bytes, size);
    const char *folder = campaign_with(
        name, &(struct target){.name = "/no/such/target.so", .checks = USUAL_CHECKS},
        (struct finding){.kernel = "cluster", .assertion = (char *)assertion}, &input);
    buffer_free(&input.bytes);
    return folder;
}

const json_t *only_part(const json_t *document, const char *part)
{
    return json_object_get(only_item(document, "buckets"), part);
}

const char *text_of(const char *path)
{
    return assert_status(RUN("cat", path), 0).output;
}
