// The logs of made.logs, and what a reader makes of a text. All lasts until the test program ends.
#pragma once

#include "core/memory.h"
#include "core/text.h"
#include "tests/targets/fixtures.h"
#include "triage/logs/reader.h"

#include <stdlib.h>
#include <string.h>

struct made_log {
    const char *verdict; // "located SIGNATURE", "unlocated SIGNATURE" or "clean"
    const char *text;
};

// Ends with a row of {0}.
static inline const struct made_log *made_logs(void)
{
    static struct made_log logs[64];
    static struct buffer content;
    struct error error;
    if (content.size)
        return logs;
    assert_done(file_read(SOURCE_FOLDER "/tests/triage/made.logs", 1 << 20, &content, &error),
                &error);
    char *next = (char *)content.bytes;
    for (size_t count = 0; (next = strstr(next, "\n@@ ")); count++) {
        assert_true(count + 1 < COUNT_OF(logs));
        next[1] = 0;
        next += 4;
        logs[count].verdict = strsep(&next, "\n");
        logs[count].text = next;
    }
    return logs;
}

// The first whose verdict has these words.
static inline const char *made_log(const char *words)
{
    const struct made_log *log = made_logs();
    while (log->verdict && !strstr(log->verdict, words))
        log++;
    assert_non_null(log->text);
    return log->text;
}

static inline struct log_reader *standard_reader(void)
{
    static struct log_reader reader;
    if (!reader.patterns.count)
        reader.patterns = patterns_standard();
    return &reader;
}

static inline const char *verdict_on(const void *bytes, size_t size)
{
    struct crash crash;
    struct error error;
    struct source *source = source_of_bytes(bytes, size);
    bool found = log_read(standard_reader(), source, "-", &crash);
    assert_done(source_close(source, &error), &error);
    const char *verdict =
        found ? kept_format("%slocated %s", crash.located ? "" : "un", crash.finding.signature)
              : "clean";
    crash_free(&crash);
    return verdict;
}
