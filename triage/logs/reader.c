#include "triage/logs/reader.h"

#include "core/memory.h"
#include "core/text.h"
#include "triage/logs/context.h"
#include "triage/logs/cues.h"
#include "triage/logs/evidence.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

// The log passes through a window. At a cue, an excerpt is cut from it:
//
//     |   BEFORE   |   AROUND   |        AFTER        |
//                  ^ the cue    ^ matches must start before this, and later cues cut a new excerpt
#define BEFORE (8 << 10)
#define AROUND (8 << 10)
#define AROUND_DENSE (96 << 10)
#define AFTER (16 << 10)
#define WINDOW_SIZE ((size_t)256 << 10)

#define UNLESS_REACH 512

// As much of a line as is kept for its context, on either side of the cue.
#define CONTEXT_REACH 200

// The latest line with a cue of a context pattern. It is read only when a crash follows.
struct memo {
    const char *cue; // while it is in the window; then the line is copied
    uint64_t position;
    struct buffer line;
};

struct reading {
    const struct log_reader *reader;
    struct span window;
    uint64_t position; // of the window in the log
    uint64_t line;     // in which it starts
    bool at_end;
    uint64_t examined; // cues before this position have had their excerpt

    struct memo *memos; // one for each pattern
    bool *cued;         // likewise: whether the excerpt has a cue of it
    struct evidence first[ROLE_BLAME + 1];
};

static uint64_t count_lines(const char *text, size_t size)
{
    uint64_t count = 0;
    // Sums of one byte, since those make the widest vectors.
    for (size_t done = 0; done < size; done += 224) {
        uint8_t part = 0;
        for (size_t i = done, end = MIN(done + 224, size); i < end; i++)
            part += text[i] == '\n';
        count += part;
    }
    return count;
}

static uint64_t position_of(const struct reading *reading, const char *place)
{
    return reading->position + (uint64_t)(place - reading->window.start);
}

// Whether more evidence of this role can change the conclusion.
static bool wants(const struct reading *reading, enum role role)
{
    const struct pattern *cause = reading->first[ROLE_CAUSE].pattern;
    if (role > ROLE_BLAME || reading->first[role].pattern)
        return false;
    if (role == ROLE_BLAME)
        return true;
    if (cause)
        return role == ROLE_STACK && cause->is[TRAIT_STACK_FOLLOWS];
    for (enum role better = 0; role > ROLE_STACK && better < role; better++)
        if (reading->first[better].pattern)
            return false;
    return true;
}

static void copy_memos(struct reading *reading)
{
    for (size_t i = 0; i < reading->reader->patterns.count; i++) {
        struct memo *memo = &reading->memos[i];
        const char *cue = memo->cue;
        if (!cue)
            continue;
        size_t back = (size_t)MIN(cue - reading->window.start, CONTEXT_REACH);
        size_t ahead = (size_t)MIN(reading->window.end - cue, CONTEXT_REACH);
        const char *start = memrchr(cue - back, '\n', back) ?: cue - back;
        const char *end = memchr(cue, '\n', ahead) ?: cue + ahead;
        buffer_resize(&memo->line, 0);
        buffer_append(&memo->line, start, (size_t)(end - start));
        buffer_append(&memo->line, "\n", 1);
        memo->position = position_of(reading, cue) + 1;
        memo->cue = NULL;
    }
}

// What the log said last before a position.
static struct sighting recall(struct reading *reading, uint64_t before)
{
    const struct patterns *patterns = &reading->reader->patterns;
    struct buffer lines = {0};
    copy_memos(reading);
    for (uint64_t done = 0;;) {
        const struct memo *next = NULL;
        for (const struct memo *memo = reading->memos; memo < reading->memos + patterns->count;
             memo++)
            if (memo->position > done && memo->position <= (next ? next->position : before))
                next = memo;
        if (!next)
            break;
        buffer_append(&lines, next->line.bytes, next->line.size);
        done = next->position;
    }
    struct excerpt excerpt;
    struct sighting sighting = {0};
    const char *text = buffer_text(&lines);
    excerpt_make(&excerpt, patterns, (struct span){text, text + lines.size}, 1, false);
    context_read(&sighting, patterns, ROLE_CONTEXT, excerpt_text(&excerpt));
    excerpt_free(&excerpt);
    buffer_free(&lines);
    return sighting;
}

static void note_cued(void *context, size_t pattern, const char *place)
{
    (void)place;
    ((bool *)context)[pattern] = true;
}

// What a process on the virtual GPU says before it dies of it, as against what it may survive.
static bool tells_of_host_death(const struct pattern *pattern)
{
    if (pattern->role == ROLE_CAUSE)
        return !pattern->is[TRAIT_LATE];
    return pattern->role == ROLE_STACK || pattern->role == ROLE_BACKTRACE ||
           pattern->is[TRAIT_STACK_FOLLOWS];
}

static void find_cued(struct reading *reading, const struct excerpt *excerpt, bool is_last)
{
    const struct patterns *patterns = &reading->reader->patterns;
    for (size_t i = 0; i < patterns->count; i++)
        reading->cued[i] = is_last && patterns->all[i].is[TRAIT_LAST];
    char *flat = span_copy(excerpt_text(excerpt));
    if (flat)
        cues_scan(reading->reader->cues, span_of(flat), span_of(flat), note_cued, reading->cued);
    free(flat);
    for (size_t i = 0; reading->reader->sees_device && i < patterns->count; i++)
        reading->cued[i] &= tells_of_host_death(&patterns->all[i]);
}

// An exception may only pass on what another pattern knows better, such as a sticky error.
static bool is_envelope(const struct reading *reading, const struct match *match)
{
    const struct patterns *patterns = &reading->reader->patterns;
    struct span text = match->fields[FIELD_TEXT];
    struct match inner;
    for (size_t i = 0; text.start && match->pattern->role == ROLE_CRASH && i < patterns->count;
         i++) {
        const struct pattern *pattern = &patterns->all[i];
        if (reading->cued[i] && pattern->role <= ROLE_ECHO && pattern != match->pattern &&
            match_pattern(pattern, text, text.start, &inner) && !inner.fields[FIELD_TEXT].start)
            return true;
    }
    return false;
}

static bool find_first(const struct reading *reading, enum role role, struct span text,
                       const char *limit, struct match *first)
{
    const struct patterns *patterns = &reading->reader->patterns;
    bool found = false;
    for (size_t i = 0; i < patterns->count; i++) {
        const struct pattern *pattern = &patterns->all[i];
        if (!reading->cued[i] || pattern->role != role)
            continue;
        struct match match;
        bool matches = match_pattern(pattern, text, text.start, &match);
        while (matches && match.whole.start < limit && is_envelope(reading, &match))
            matches = match_pattern(pattern, text, match.whole.end, &match);
        if (matches && match.whole.start < limit) {
            *first = match;
            limit = match.whole.start;
            found = true;
        }
    }
    return found;
}

// `raw` is the excerpt as the log has it. False if it holds no evidence.
static bool search(struct reading *reading, const struct excerpt *excerpt, struct span raw)
{
    bool is_last = reading->at_end && raw.end == reading->window.end, found = false;
    struct span text = excerpt_text(excerpt);
    const char *limit = text.end;
    for (size_t i = excerpt->row_count; !is_last && i-- && raw.end - excerpt->rows[i].raw < AFTER;)
        limit = text.start + MIN(excerpt->rows[i].place, excerpt->text.size);
    find_cued(reading, excerpt, is_last);
    // Asked first, since what stands before a cause in this same excerpt still counts.
    bool wanted[ROLE_BLAME + 1];
    for (enum role role = 0; role <= ROLE_BLAME; role++)
        wanted[role] = wants(reading, role);
    for (enum role role = 0; role <= ROLE_BLAME; role++) {
        struct match match;
        bool still_wanted =
            role == ROLE_STACK || role == ROLE_BACKTRACE ? wants(reading, role) : wanted[role];
        if (!still_wanted || !find_first(reading, role, text, limit, &match))
            continue;
        struct evidence *evidence = &reading->first[role];
        const struct row *row = excerpt_row(excerpt, match.whole.start);
        if (role != ROLE_BLAME)
            evidence->sighting = recall(reading, position_of(reading, raw.start));
        evidence->position =
            position_of(reading, row->raw) + (size_t)(match.whole.start - text.start) - row->place;
        evidence_read(evidence, &reading->reader->patterns, excerpt, &match);
        found = true;
    }
    return found;
}

static void examine(struct reading *reading, const char *cue)
{
    struct span window = reading->window;
    // Where cues stand close together, longer excerpts overlap less.
    bool dense = reading->examined && position_of(reading, cue) < reading->examined + AROUND;
    struct span raw = {cue - MIN(cue - window.start, BEFORE),
                       cue + MIN(window.end - cue, (dense ? AROUND_DENSE : AROUND) + AFTER)};
    const char *newline = memchr(raw.start, '\n', (size_t)(cue - raw.start) / 2);
    if (newline && position_of(reading, raw.start))
        raw.start = newline + 1;
    bool is_last = reading->at_end && raw.end == window.end;
    reading->examined = is_last ? UINT64_MAX : position_of(reading, raw.end) - AFTER;
    uint64_t line = reading->line + count_lines(window.start, (size_t)(raw.start - window.start));
    // In a short log, lines that only looked wrapped may have been run together.
    bool again = true;
    for (int turn = 0; again && turn < 2; turn++) {
        struct excerpt excerpt;
        excerpt_make(&excerpt, &reading->reader->patterns, raw, line, turn == 0);
        again = !search(reading, &excerpt, raw) && excerpt.glued && is_last;
        excerpt_free(&excerpt);
    }
}

static bool is_ruled_out(const struct reading *reading, const char *unless, const char *cue)
{
    size_t back = (size_t)MIN(cue - reading->window.start, UNLESS_REACH);
    return unless && memmem(cue - back, back, unless, strlen(unless));
}

static void visit_cue(void *context, size_t pattern, const char *place)
{
    struct reading *reading = context;
    const struct pattern *cued = &reading->reader->patterns.all[pattern];
    if (cued->role == ROLE_CONTEXT)
        reading->memos[pattern].cue = place;
    else if (position_of(reading, place) >= reading->examined && wants(reading, cued->role) &&
             !is_ruled_out(reading, cued->unless, place))
        examine(reading, place);
}

static char *pass_through(struct reading *reading, struct source *source)
{
    char *bytes = reading->reader->window;
    XXH3_state_t *hash = XXH3_createState();
    XXH3_128bits_reset(hash);
    for (size_t kept = 0, scanned = 0;; kept = BEFORE + AROUND + AFTER, scanned = BEFORE) {
        size_t size = kept + source_read(source, bytes + kept, WINDOW_SIZE - kept);
        XXH3_128bits_update(hash, bytes + kept, size - kept);
        reading->window = (struct span){bytes, bytes + size};
        reading->at_end = size < WINDOW_SIZE;
        struct span part = {bytes + scanned, bytes + size - (reading->at_end ? 0 : AROUND + AFTER)};
        cues_scan(reading->reader->cues, reading->window, part, visit_cue, reading);
        if (reading->at_end)
            break;
        copy_memos(reading);
        size_t passed = size - (BEFORE + AROUND + AFTER);
        reading->line += count_lines(bytes, passed);
        reading->position += passed;
        memmove(bytes, bytes + passed, size - passed);
    }
    // Most crashes stand at the end, and there they are found even if wrapping has cut every cue.
    if (reading->examined != UINT64_MAX)
        examine(reading, reading->window.end);
    XXH128_hash_t digest = XXH3_128bits_digest(hash);
    XXH3_freeState(hash);
    return text_format("%016" PRIx64 "%016" PRIx64, digest.high64, digest.low64);
}

bool log_read(struct log_reader *reader, struct source *source, const char *path,
              struct crash *crash)
{
    const struct patterns *patterns = &reader->patterns;
    if (!reader->cues) {
        reader->cues = cues_make(patterns);
        reader->window = memory_allocate(WINDOW_SIZE, 1);
    }
    struct reading reading = {.reader = reader,
                              .line = 1,
                              .memos = memory_allocate(patterns->count, sizeof *reading.memos),
                              .cued = memory_allocate(patterns->count, sizeof *reading.cued)};
    char *hash = pass_through(&reading, source);
    *crash = (struct crash){0};
    bool found = evidence_conclude(reading.first, patterns, reader->sees_device, crash);
    if (found) {
        struct sighting more = recall(&reading, UINT64_MAX);
        context_complete(&crash->sighting, &more);
        context_read(&more, patterns, ROLE_PATH, span_of(path));
        // The text may also tell of other processes.
        crash->sighting.pid = more.pid ?: crash->sighting.pid;
        context_complete(&crash->sighting, &more);
        crash->sighting.source = text_copy(path);
        crash->sighting.hash = text_copy(hash);
    }
    for (size_t i = 0; i < COUNT_OF(reading.first); i++)
        evidence_free(&reading.first[i]);
    for (size_t i = 0; i < patterns->count; i++)
        buffer_free(&reading.memos[i].line);
    free(reading.memos);
    free(reading.cued);
    free(hash);
    return found;
}

bool log_read_text(struct log_reader *reader, const char *text, struct crash *crash)
{
    struct error ignored;
    struct source *source = source_of_bytes(text, strlen(text));
    bool found = log_read(reader, source, "-", crash);
    source_close(source, &ignored);
    return found;
}

void log_reader_free(struct log_reader *reader)
{
    patterns_free(&reader->patterns);
    cues_free(reader->cues);
    free(reader->window);
    *reader = (struct log_reader){0};
}

void crash_free(struct crash *crash)
{
    finding_free(&crash->finding);
    sighting_free(&crash->sighting);
    stack_free(&crash->stack);
    *crash = (struct crash){0};
}
