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

struct search {
    const struct shrink *shrink;
    struct input *best;
    json_t *tried;  // the hashes of the candidates, as keys
    uint64_t gains; // so far
    bool stopped;
};

static bool is_new(struct search *search, const struct input *input)
{
    json_t *environment = environment_to_json(&input->environment);
    char *text = json_dumps(environment, 0);
    XXH128_hash_t hash = XXH3_128bits_withSeed(input->bytes.bytes, input->bytes.size,
                                               XXH3_64bits(text, strlen(text)));
    free(text);
    json_decref(environment);
    char key[33];
    snprintf(key, sizeof key, "%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64);
    return !json_object_get(search->tried, key) &&
           !json_object_set(search->tried, key, json_true());
}

// Takes the candidate over.
static bool try_candidate(struct search *search, struct input *candidate, bool valid,
                          const char *parts)
{
    enum trial trial = valid && !search->stopped && is_new(search, candidate)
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
        for (const struct cut *cut = cuts; cut->parts; cut++)
            try_cut(&search, cut, again);
        simplify_environment(&search);
        again = true;
    } while (search.gains > earlier && !search.stopped);
    json_decref(search.tried);
    return !search.stopped;
}
