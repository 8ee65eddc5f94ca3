// A libFuzzer target: any bytes as a log, and as a file of patterns.
#include "core/text.h"
#include "triage/logs/reader.h"

#include <assert.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static void read_log(const uint8_t *bytes, size_t size)
{
    static struct log_reader reader;
    if (!reader.patterns.count)
        reader.patterns = patterns_standard();
    struct crash crash;
    struct error error;
    struct source *source = source_of_bytes(bytes, size);
    if (log_read(&reader, source, "-", &crash)) {
        assert(crash.sighting.line && crash.finding.message);
        assert(!strpbrk(crash.finding.signature, "\033\n"));
    }
    source_close(source, &error);
    crash_free(&crash);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    read_log(bytes, size);
    struct patterns patterns = {0};
    struct error error;
    struct buffer text = {0};
    buffer_append(&text, bytes, size);
    assert(patterns_add_text(&patterns, "file", buffer_text(&text), &error) ||
           text_starts_with(error.message, "file:"));
    patterns_free(&patterns);
    buffer_free(&text);
    return 0;
}
