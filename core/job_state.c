#include "core/job_state.h"

#include "core/memory.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Only so much of a line is matched.
#define LINE_LIMIT 4096

void job_credit_add(struct buffer *credits, uint64_t tag, uint64_t launches,
                    struct feature_set *features)
{
    struct feature_list list = feature_set_take(features);
    struct job_credit credit = {(uint32_t)tag, (uint32_t)launches, (uint32_t)list.count};
    buffer_append(credits, &credit, sizeof credit);
    buffer_append(credits, list.items, list.count * sizeof *list.items);
    free(list.items);
}

const uint32_t *job_credit_next(const struct buffer *credits, size_t *offset,
                                struct job_credit *credit)
{
    size_t start = *offset + sizeof *credit;
    if (start > credits->size)
        return NULL;
    memcpy(credit, credits->bytes + *offset, sizeof *credit);
    if (credit->feature_count > (credits->size - start) / sizeof(uint32_t))
        return NULL;
    const uint32_t *features = (const uint32_t *)(credits->bytes + start);
    for (uint32_t i = 0; i < credit->feature_count; i++)
        if (features[i] >= FEATURE_LIMIT)
            return NULL;
    *offset = start + credit->feature_count * sizeof *features;
    return features;
}

bool progress_open(struct progress_counter *counter, const char *pattern, struct error *error)
{
    *counter = (struct progress_counter){0};
    if (strcmp(pattern, NO_PROGRESS) == 0)
        return true;
    if (strlen(pattern) >= PROGRESS_PATTERN_LIMIT)
        return fail(error, "the pattern must have under %d bytes", PROGRESS_PATTERN_LIMIT);
    int code = regcomp(&counter->pattern, pattern, REG_EXTENDED | REG_NOSUB);
    if (code) {
        char cause[256];
        regerror(code, &counter->pattern, cause, sizeof cause);
        return fail(error, "%s", cause);
    }
    counter->has_pattern = true;
    return regexec(&counter->pattern, "", 0, NULL, 0) != 0 ||
           fail(error,
                "the pattern matches an empty line; " NO_PROGRESS " says that there is none");
}

void progress_close(struct progress_counter *counter)
{
    if (counter->has_pattern)
        regfree(&counter->pattern);
    buffer_free(&counter->line);
    *counter = (struct progress_counter){0};
}

void progress_restart(struct progress_counter *counter, uint64_t offset)
{
    counter->offset = offset;
    counter->count = 0;
    counter->counted = false;
    buffer_resize(&counter->line, 0);
}

static void take_piece(struct progress_counter *counter, const char *text, size_t size, bool ends)
{
    struct buffer *line = &counter->line;
    buffer_append(line, text, MIN(size, LINE_LIMIT - line->size));
    if (!counter->counted &&
        regexec(&counter->pattern, buffer_text(line), 0, NULL, ends ? 0 : REG_NOTEOL) == 0) {
        counter->count++;
        counter->counted = true;
    }
    if (ends) {
        counter->counted = false;
        buffer_resize(line, 0);
    }
}

uint32_t progress_count(struct progress_counter *counter, int descriptor)
{
    char text[4096];
    ssize_t size;
    while (counter->has_pattern &&
           (size = pread(descriptor, text, sizeof text, (off_t)counter->offset)) > 0) {
        counter->offset += (uint64_t)size;
        for (const char *next = text, *limit = text + size; next < limit;) {
            const char *end = memchr(next, '\n', (size_t)(limit - next));
            take_piece(counter, next, (size_t)((end ? end : limit) - next), end);
            next = end ? end + 1 : limit;
        }
    }
    return counter->count;
}
