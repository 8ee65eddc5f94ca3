#include "triage/shrink.h"

#include "core/memory.h"
#include "triage/contrast.h"
#include "triage/inputs.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

// When a cut comes round again, runs of parts have had their chance. They get another only if
// there are this few.
#define FEW_PARTS 64

// The candidates that are screened together, and how many of those that pass the judge hears.
#define LEAST_ROUND 64
#define MOST_ROUND 4096
#define ROUND_BYTES ((size_t)16 << 20)
#define MOST_JUDGED 4

struct search {
    const struct shrink *shrink;
    struct input *best;
    json_t *tried;  // the hashes of the candidates, as keys
    uint64_t gains; // so far
    bool stopped;
};

struct name {
    char text[33];
};

static struct name name_of(const struct input *input)
{
    json_t *environment = environment_to_json(&input->environment);
    char *text = json_dumps(environment, 0);
    XXH128_hash_t hash = XXH3_128bits_withSeed(input->bytes.bytes, input->bytes.size,
                                               XXH3_64bits(text, strlen(text)));
    free(text);
    json_decref(environment);
    struct name name;
    snprintf(name.text, sizeof name.text, "%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64);
    return name;
}

static bool add_name(json_t *names, struct name name)
{
    return !json_object_get(names, name.text) && !json_object_set(names, name.text, json_true());
}

static bool is_new(struct search *search, const struct input *input)
{
    return add_name(search->tried, name_of(input));
}

static bool is_admitted(const struct search *search, const struct input *input)
{
    return !search->shrink->admits || search->shrink->admits(input);
}

// Takes the candidate over.
static bool try_candidate(struct search *search, struct input *candidate, bool valid,
                          const char *parts)
{
    enum trial trial =
        valid && !search->stopped && is_admitted(search, candidate) && is_new(search, candidate)
            ? search->shrink->judge(search->shrink->context, candidate, parts)
            : TRIAL_LOST;
    search->stopped |= trial == TRIAL_STOP;
    if (trial != TRIAL_KEPT) {
        buffer_free(&candidate->bytes);
        return false;
    }
    buffer_free(&search->best->bytes);
    *search->best = *candidate;
    search->gains++;
    return true;
}

// From the end, so that what is taken away does not move what has yet to be tried.
static void try_runs(struct search *search, const struct cut *cut, size_t length)
{
    const struct cabling *cabling = search->shrink->cabling;
    size_t count;
    uint64_t *keys = cut_list(cut, search->best, cabling, &count);
    for (size_t end = count; end && !search->stopped;) {
        size_t first = end - MIN(length, end);
        struct input candidate;
        bool valid = cut_apply(cut, search->best, cabling, keys[first], keys[end - 1], &candidate);
        if (try_candidate(search, &candidate, valid, cut->parts)) {
            free(keys);
            keys = cut_list(cut, search->best, cabling, &count);
        }
        end = MIN(first, count);
    }
    free(keys);
}

static void try_cut(struct search *search, const struct cut *cut, bool again)
{
    size_t count, length = 1;
    free(cut_list(cut, search->best, search->shrink->cabling, &count));
    while (length < count && (!again || count <= FEW_PARTS || cut->all_or_none))
        length *= 2;
    for (; count && length && !search->stopped; length = cut->all_or_none ? 0 : length / 2)
        try_runs(search, cut, length);
}

// A candidate for screening: the best input without the parts from `first` up to `end`.
struct proposal {
    struct input input;
    const struct cut *cut;
    size_t length, first, end;
    size_t turn;
    bool may_show;
};

struct round {
    struct proposal *proposals;
    size_t count, size;
    json_t *names;
};

// Takes the input over.
static void propose(const struct search *search, struct round *round, struct proposal proposal)
{
    struct name name = name_of(&proposal.input);
    if (json_object_get(search->tried, name.text) || !add_name(round->names, name) ||
        !is_admitted(search, &proposal.input)) {
        buffer_free(&proposal.input.bytes);
        return;
    }
    proposal.turn = round->count;
    round->size += proposal.input.bytes.size;
    *APPEND(round->proposals, round->count) = proposal;
}

static bool has_room(const struct round *round)
{
    return round->count < LEAST_ROUND || (round->count < MOST_ROUND && round->size < ROUND_BYTES);
}

static void propose_cut(const struct search *search, const struct cut *cut, struct round *round)
{
    const struct cabling *cabling = search->shrink->cabling;
    size_t count, length = 1;
    uint64_t *keys = cut_list(cut, search->best, cabling, &count);
    while (length < count)
        length *= 2;
    for (; length; length = cut->all_or_none ? 0 : length / 2) {
        for (size_t end = count; end && has_room(round); end -= MIN(length, end)) {
            struct proposal next = {
                .cut = cut, .length = length, .first = end - MIN(length, end), .end = end};
            if (cut_apply(cut, search->best, cabling, keys[next.first], keys[end - 1], &next.input))
                propose(search, round, next);
            else
                buffer_free(&next.input.bytes);
        }
    }
    free(keys);
}

// Runs of one length that can each go may well go together: first two, then three, and so on.
static void propose_unions(const struct search *search, struct round *round)
{
    const struct cabling *cabling = search->shrink->cabling;
    struct proposal last = {0};
    for (size_t i = 0, singles = round->count; i < singles; i++) {
        struct proposal next = round->proposals[i];
        if (!next.may_show)
            continue;
        size_t count = 0;
        bool joins = last.cut == next.cut && last.length == next.length;
        uint64_t *keys = joins ? cut_list(next.cut, &last.input, cabling, &count) : NULL;
        struct input joined = {0};
        if (keys && next.end <= count &&
            cut_apply(next.cut, &last.input, cabling, keys[next.first], keys[next.end - 1],
                      &joined)) {
            next.input = input_copy(&joined);
            next.may_show = false;
            propose(search, round, next);
            next.input = joined;
        } else {
            buffer_free(&joined.bytes);
            next.input = input_copy(&next.input);
        }
        free(keys);
        buffer_free(&last.input.bytes);
        last = next;
    }
    buffer_free(&last.input.bytes);
}

// The cuts keep their order, since one that saves nothing may prepare the next. Then the smallest
// comes first, and of two that are as large the one that changes more.
static int compare_proposals(const void *left, const void *right)
{
    const struct proposal *one = *(const struct proposal *const *)left;
    const struct proposal *other = *(const struct proposal *const *)right;
    if (one->cut != other->cut)
        return one->cut < other->cut ? -1 : 1;
    if (one->input.bytes.size != other->input.bytes.size)
        return one->input.bytes.size < other->input.bytes.size ? -1 : 1;
    if (one->length != other->length)
        return one->length > other->length ? -1 : 1;
    return one->turn > other->turn ? -1 : 1;
}

// Those from `first` on, the best first; to free().
static struct proposal **in_order(const struct round *round, size_t first)
{
    struct proposal **order = memory_allocate(round->count + 1, sizeof(struct proposal *));
    for (size_t i = first; i < round->count; i++)
        order[i - first] = &round->proposals[i];
    qsort(order, round->count - first, sizeof(struct proposal *), compare_proposals);
    return order;
}

// False if none from `first` on may show the fault.
static bool screen(struct search *search, struct round *round, size_t first, bool is_exact)
{
    size_t count = round->count - first;
    struct proposal **order = in_order(round, first);
    struct input *candidates = memory_allocate(count + 1, sizeof *candidates);
    for (size_t i = 0; i < count; i++)
        candidates[i] = order[i]->input;
    struct screening screening = {candidates, count, is_exact,
                                  .may_show = memory_allocate(count + 1, sizeof(bool))};
    search->stopped =
        search->stopped || (count && !search->shrink->screen(search->shrink->context, &screening));
    bool any = false;
    for (size_t i = 0; i < count; i++)
        any |= order[i]->may_show = screening.may_show[i];
    for (size_t i = 0; i < screening.tried; i++)
        if (!screening.may_show[i] && (is_exact || !any))
            is_new(search, &candidates[i]);
    free(screening.may_show);
    free(candidates);
    free(order);
    return any;
}

static bool adopt_best(struct search *search, const struct round *round)
{
    struct proposal **order = in_order(round, 0);
    bool kept = false;
    for (size_t i = 0, judged = 0; !kept && i < round->count && judged < MOST_JUDGED; i++) {
        if (!order[i]->may_show)
            continue;
        struct input candidate = input_copy(&order[i]->input);
        kept = try_candidate(search, &candidate, true, order[i]->cut->parts);
        judged++;
    }
    free(order);
    return kept;
}

// Screens the coarsest cuts that have not been tried on the best input. False if there are none.
static bool try_round(struct search *search)
{
    struct round round = {.names = json_object()};
    for (const struct cut *cut = cuts; cut->parts && has_room(&round); cut++)
        propose_cut(search, cut, &round);
    size_t singles = round.count;
    if (screen(search, &round, 0, false)) {
        propose_unions(search, &round);
        screen(search, &round, singles, false);
        if (!adopt_best(search, &round) && screen(search, &round, 0, true))
            adopt_best(search, &round);
    }
    for (size_t i = 0; i < round.count; i++)
        buffer_free(&round.proposals[i].input.bytes);
    free(round.proposals);
    json_decref(round.names);
    return singles;
}

// Changes `least` to `plainer` if that will do.
static bool try_environment(struct search *search, struct environment *least,
                            struct environment plainer)
{
    struct input candidate;
    bool valid = input_vary(search->best, &plainer, &candidate, &(struct error){0});
    bool kept = try_candidate(search, &candidate, valid, "environment");
    if (kept)
        *least = plainer;
    return kept;
}

static void simplify_environment(struct search *search)
{
    struct environment least, plainer;
    if (!input_environment(search->best, &least, &(struct error){0}))
        return;
    for (size_t i = least.fault_count; i--;) {
        plainer = least;
        environment_remove_fault(&plainer, i);
        try_environment(search, &least, plainer);
    }
    plainer = least;
    for (plainer.capacity_shift = 0; plainer.capacity_shift < least.capacity_shift;)
        if (!try_environment(search, &least, plainer))
            plainer.capacity_shift++;
    if (!try_environment(search, &least, contrast_plain(least, FACTOR_SCHEDULE)) &&
        schedule_held_place(least.schedule_seed))
        try_environment(search, &least,
                        contrast_schedule(least, least.schedule_seed | SCHEDULE_ONLY_HOLDS));
    try_environment(search, &least, contrast_plain(least, FACTOR_FILL));
    plainer = least;
    plainer.fusing = FUSING_LEFT;
    try_environment(search, &least, plainer);
}

bool shrink_input(const struct shrink *shrink, struct input *best)
{
    struct search search = {shrink, best, .tried = json_object()};
    is_new(&search, best);
    // The environment comes first too, or a fault that needs no shrunken capacity would come to.
    simplify_environment(&search);
    uint64_t earlier;
    bool again = false;
    do {
        earlier = search.gains;
        while (shrink->screen && !search.stopped && try_round(&search))
            continue;
        for (const struct cut *cut = cuts; cut->parts && !shrink->screen; cut++)
            try_cut(&search, cut, again);
        simplify_environment(&search);
        again = true;
    } while (search.gains > earlier && !search.stopped);
    json_decref(search.tried);
    return !search.stopped;
}
