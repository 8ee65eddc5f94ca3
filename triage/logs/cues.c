#include "triage/logs/cues.h"

#include "core/memory.h"

#include <stdlib.h>
#include <string.h>

// Only every fourth place of the text is looked at. Wherever a cue lies, one of those falls on one
// of its first four bytes, so the table has the four bytes that start at each of them.
#define STRIDE 4
#define SLOT_BITS 16

struct entry {
    uint32_t bytes;
    uint32_t next; // in its slot, counted from 1
    const char *cue;
    uint8_t length;
    uint8_t offset; // of the bytes in the cue
    size_t pattern;
};

struct cues {
    bool taken[1 << SLOT_BITS]; // small enough to stay in the cache
    uint32_t first[1 << SLOT_BITS];
    struct entry *entries;
    size_t count;
};

static uint32_t bytes_at(const char *text)
{
    uint32_t bytes;
    memcpy(&bytes, text, sizeof bytes);
    return bytes;
}

static uint32_t slot_of(uint32_t bytes)
{
    return bytes * UINT32_C(0x9e3779b1) >> (32 - SLOT_BITS);
}

static void add_cue(struct cues *cues, const char *cue, size_t pattern)
{
    for (uint8_t offset = 0; offset < STRIDE; offset++) {
        uint32_t bytes = bytes_at(cue + offset), slot = slot_of(bytes);
        *APPEND(cues->entries, cues->count) =
            (struct entry){bytes, cues->first[slot], cue, (uint8_t)strlen(cue), offset, pattern};
        cues->first[slot] = (uint32_t)cues->count;
        cues->taken[slot] = true;
    }
}

struct cues *cues_make(const struct patterns *patterns)
{
    struct cues *cues = memory_allocate(1, sizeof *cues);
    for (size_t i = 0; i < patterns->count; i++)
        for (size_t j = 0; j < patterns->all[i].cues.count; j++)
            add_cue(cues, patterns->all[i].cues.paths[j], i);
    return cues;
}

void cues_free(struct cues *cues)
{
    if (cues)
        free(cues->entries);
    free(cues);
}

static bool stands_at(const struct entry *entry, struct span text, const char *place)
{
    if (entry->bytes != bytes_at(place) || place - text.start < entry->offset ||
        text.end - place < entry->length - entry->offset)
        return false;
    const char *start = place - entry->offset;
    return start[entry->length - 1] == entry->cue[entry->length - 1] &&
           memcmp(start, entry->cue, entry->length) == 0;
}

void cues_scan(const struct cues *cues, struct span text, struct span part,
               void (*visit)(void *context, size_t pattern, const char *place), void *context)
{
    ptrdiff_t size = MIN(part.end - part.start, text.end - part.start - (STRIDE - 1));
    for (ptrdiff_t i = 0; i < size; i += STRIDE) {
        const char *place = part.start + i;
        uint32_t slot = slot_of(bytes_at(place));
        if (__builtin_expect(!cues->taken[slot], true))
            continue;
        for (uint32_t next = cues->first[slot]; next; next = cues->entries[next - 1].next) {
            const struct entry *entry = &cues->entries[next - 1];
            if (stands_at(entry, text, place))
                visit(context, entry->pattern, place - entry->offset);
        }
    }
}
