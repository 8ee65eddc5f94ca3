#include "vgpu/checks/stream_history.h"

#include "core/memory.h"

#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

// Past either, the oldest work is forgotten. The spans take 48 MB.
#define MAX_MEMOS 4096
#define MAX_SPANS (1U << 20)

// Past this, the oldest outlines are made exact, which frees their shadows.
#define MAX_SHADOW_BYTES ((size_t)64 << 20)

struct memo {
    struct deed deed;
    struct footprint footprint; // in order
};

static struct {
    struct memo ring[MAX_MEMOS]; // in the order of finishing
    size_t first, count;
    size_t span_count, shadow_bytes;
    struct stream_clock finished;  // all that was ever kept
    struct stream_clock forgotten; // for lack of room
    void *told;                    // a tree of struct pair
} history;

struct side {
    const struct deed *deed;
    enum use kind;
    const struct span *span;
};

// The work that was queued later comes first, whichever ran first.
struct conflict {
    struct side later, earlier;
    const char *excuse; // for one that is only a note
};

// What a conflict's signature follows from.
struct pair {
    const void *identities[5];
};

static const struct span *next_ending_after(struct spans spans, const struct span *span,
                                            uintptr_t start)
{
    size_t low = (size_t)(span - spans.items) + 1, high = spans.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (spans.items[middle].end > start)
            high = middle;
        else
            low = middle + 1;
    }
    return spans.items + low;
}

static uint64_t line_of(struct side side)
{
    return side.span->place ? side.span->place->line : 0;
}

// One missing wait makes many lines conflict. The first of them stand for all, so that the
// signature does not depend on where the backing lies.
static uint64_t rank_of(const struct conflict *conflict)
{
    return (uint64_t)(conflict->excuse != NULL) << 63 | line_of(conflict->later) << 31 |
           line_of(conflict->earlier);
}

// A kernel that polls a flag means to run beside the copy or fill that sets it.
static bool is_polling(struct side reader, struct side writer)
{
    return reader.kind == USE_STRONG_READ && !writer.span->place && !writer.deed->verb;
}

static const char *excuse_for(struct side fresh, struct side old)
{
    if (fresh.span->silent && old.kind >= USE_WRITE && !old.deed->verb)
        return "; the values are the same";
    if (fresh.deed->verb && old.deed->verb)
        return "; neither of them uses the memory";
    return is_polling(fresh, old) || is_polling(old, fresh) ? "; the read is atomic or volatile"
                                                            : NULL;
}

static void keep_better(struct conflict *best, struct side fresh, struct side old)
{
    const char *excuse = excuse_for(fresh, old);
    struct conflict found = fresh.deed->moment.time > old.deed->moment.time
                                ? (struct conflict){fresh, old, excuse}
                                : (struct conflict){old, fresh, excuse};
    if (!best->later.deed || rank_of(&found) < rank_of(best))
        *best = found;
}

static void search(const struct memo *fresh, enum use fresh_kind, const struct memo *old,
                   enum use old_kind, struct conflict *best)
{
    struct spans ours = fresh->footprint.by_kind[fresh_kind],
                 theirs = old->footprint.by_kind[old_kind];
    if (!ours.count || !theirs.count)
        return;
    const struct span *a = ours.items, *b = theirs.items;
    while (a < ours.items + ours.count && b < theirs.items + theirs.count) {
        if (a->start < b->end && b->start < a->end && a->owner == b->owner)
            keep_better(best, (struct side){&fresh->deed, fresh_kind, a},
                        (struct side){&old->deed, old_kind, b});
        if (a->end <= b->end)
            a = next_ending_after(ours, a, b->start);
        else
            b = next_ending_after(theirs, b, a->start);
    }
}

static int compare_pairs(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(struct pair));
}

static const void *identity_of(struct side side)
{
    return side.span->place ? (const void *)side.span->place : side.deed->caller;
}

// A loop may repeat a conflict millions of times, and wording one is slow.
static bool is_news(const struct conflict *conflict)
{
    struct pair pair = {{identity_of(conflict->later), conflict->later.deed->name,
                         identity_of(conflict->earlier), conflict->earlier.deed->name,
                         conflict->excuse}};
    return !tfind(&pair, &history.told, compare_pairs) &&
           tsearch(memory_copy(&pair, sizeof pair), &history.told, compare_pairs);
}

static const char *verb_of(struct side side)
{
    static const char *const verbs[] = {[USE_READ] = "reads",
                                        [USE_STRONG_READ] = "reads",
                                        [USE_WRITE] = "writes",
                                        [USE_STRONG_WRITE] = "updates"};
    return side.deed->verb ? side.deed->verb : verbs[side.kind];
}

static struct witness witness_of(struct side side, struct place *room)
{
    return side.span->place ? (struct witness){.place = side.span->place, .entry = side.deed->name}
                            : deed_witness(side.deed, room);
}

static void report(const struct conflict *conflict)
{
    struct side later = conflict->later, earlier = conflict->earlier;
    struct place rooms[2];
    struct witness first = witness_of(later, &rooms[0]), second = witness_of(earlier, &rooms[1]);
    uintptr_t start = MAX(later.span->start, earlier.span->start);
    uint64_t size = MIN(later.span->end, earlier.span->end) - start, offset;
    struct phrase memory =
        deed_describe_memory(later.span->address + (start - later.span->start), &offset);
    report_suspect(KIND_STREAM_RACE, conflict->excuse ? SEVERITY_NOTE : SEVERITY_WARNING, &first,
                   &second,
                   "%s %s bytes %" PRIu64 " to %" PRIu64 " of %s, and nothing makes it wait for "
                   "%s, which %s them%s",
                   deed_describe(later.deed).text, verb_of(later), offset, offset + size - 1,
                   memory.text, deed_describe(earlier.deed).text, verb_of(earlier),
                   conflict->excuse ? conflict->excuse : "");
}

static bool can_conflict(enum use a, enum use b)
{
    return a == USE_WRITE || b == USE_WRITE || (a == USE_STRONG_WRITE && b == USE_READ) ||
           (a == USE_READ && b == USE_STRONG_WRITE);
}

static struct conflict find_conflict(const struct memo *fresh, const struct memo *old)
{
    struct conflict best = {0};
    for (enum use a = 0; a < USE_COUNT; a++)
        for (enum use b = 0; b < USE_COUNT; b++)
            if (can_conflict(a, b))
                search(fresh, a, old, b, &best);
    return best;
}

static void count_in(const struct memo *memo)
{
    history.span_count += footprint_count_spans(&memo->footprint);
    history.shadow_bytes += footprint_shadow_size(&memo->footprint);
}

static void count_out(const struct memo *memo)
{
    history.span_count -= footprint_count_spans(&memo->footprint);
    history.shadow_bytes -= footprint_shadow_size(&memo->footprint);
}

static void make_exact(struct memo *memo)
{
    count_out(memo);
    footprint_make_exact(&memo->footprint);
    count_in(memo);
}

static void compare(struct memo *fresh, struct memo *old)
{
    struct conflict best = find_conflict(fresh, old);
    if (best.later.deed && (fresh->footprint.shadow || old->footprint.shadow)) {
        footprint_make_exact(&fresh->footprint);
        make_exact(old);
        best = find_conflict(fresh, old);
    }
    if (best.later.deed && is_news(&best))
        report(&best);
}

static struct memo *memo_at(size_t index)
{
    return &history.ring[(history.first + index) % MAX_MEMOS];
}

static void discard(struct memo *memo)
{
    count_out(memo);
    footprint_free(&memo->footprint);
}

static void make_room(struct footprint *fresh)
{
    if (footprint_shadow_size(fresh) > MAX_SHADOW_BYTES)
        footprint_make_exact(fresh);
    for (size_t i = 0; history.shadow_bytes + footprint_shadow_size(fresh) > MAX_SHADOW_BYTES; i++)
        make_exact(memo_at(i));
    size_t span_count = footprint_count_spans(fresh);
    while (history.count == MAX_MEMOS ||
           (history.count && history.span_count + span_count > MAX_SPANS)) {
        stream_clock_add(&history.forgotten, memo_at(0)->deed.moment);
        discard(memo_at(0));
        history.first++;
        history.count--;
    }
}

bool history_precedes(const struct stream_clock *before)
{
    return stream_clock_covers(before, &history.finished);
}

void history_compare(const struct deed *deed, const struct stream_clock *before,
                     struct footprint *footprint)
{
    footprint_put_in_order(footprint);
    if (history_precedes(before))
        return;
    if (!stream_clock_covers(before, &history.forgotten))
        history_report_limit("more finished work is unordered than can be remembered");
    struct memo memo = {*deed, *footprint};
    for (size_t i = 0; i < history.count; i++)
        if (!stream_clock_knows(before, memo_at(i)->deed.moment))
            compare(&memo, memo_at(i));
    *footprint = memo.footprint;
}

void history_add(const struct deed *deed, const struct stream_clock *before,
                 struct footprint footprint)
{
    if (!footprint_count_spans(&footprint)) {
        footprint_free(&footprint);
        return;
    }
    history_compare(deed, before, &footprint);
    make_room(&footprint);
    *memo_at(history.count) = (struct memo){*deed, footprint};
    count_in(memo_at(history.count++));
    stream_clock_add(&history.finished, deed->moment);
}

void history_settle(const struct stream_clock *known)
{
    size_t kept = 0;
    for (size_t i = 0; i < history.count; i++) {
        if (stream_clock_knows(known, memo_at(i)->deed.moment))
            discard(memo_at(i));
        else
            *memo_at(kept++) = *memo_at(i);
    }
    history.count = kept;
    history.first = kept ? history.first : 0; // so that a short history touches few pages
}

void history_begin_input(void)
{
    tdestroy(history.told, free);
    history.told = NULL;
}

void history_report_limit(const char *limit)
{
    struct place place = {.function = "streams", .statement = limit};
    report_suspect(KIND_STREAM_RACE, SEVERITY_NOTE, &(struct witness){.place = &place}, NULL,
                   "some work was not compared with other work");
}
