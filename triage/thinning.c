#include "triage/thinning.h"

#include "core/memory.h"
#include "corpus/cuts/cuts.h"
#include "triage/jobs/file.h"

#include <stdlib.h>
#include <string.h>

#define ROUNDS 8
#define EDGE_SHARE 0.8
#define EDGE_NOISE 0.02 // the share that comes and goes with any cut

// All candidates of a round are in memory at once.
#define LARGEST_INPUT ((size_t)8 << 20)

struct thinning {
    struct runner *runner;
    const struct cabling *cabling;
    const struct finding *fault; // or NULL
    size_t least_edges;

    struct input *best;
    size_t edges; // of the best
};

static size_t count_edges(const struct verdict *verdict)
{
    size_t count = 0;
    while (count < verdict->features.count &&
           verdict->features.items[count] < FIRST_HEADROOM_FEATURE)
        count++;
    return count;
}

// Each half of each kind of part that takes up room. Words are left alone, since that cut is blind
// to what they mean.
static struct input *list_candidates(const struct thinning *thinning, size_t *count)
{
    bool is_job = target_is_job(thinning->runner->target);
    const struct input *best = thinning->best;
    struct input *candidates = NULL;
    *count = 0;
    for (const struct cut *cut = cuts; cut->parts; cut++) {
        size_t parts = 0;
        uint64_t *keys = strcmp(cut->parts, "words") != 0
                             ? cut_list(cut, best, thinning->cabling, &parts)
                             : NULL;
        for (size_t half = 0; parts > 1 && half < 2; half++) {
            struct input candidate;
            if (cut_apply(cut, best, thinning->cabling, keys[half ? parts / 2 : 0],
                          keys[(half ? parts : parts / 2) - 1], &candidate) &&
                candidate.bytes.size < best->bytes.size &&
                (!is_job || job_can_carry(&candidate, &(struct error){0})))
                *APPEND(candidates, *count) = candidate;
            else
                buffer_free(&candidate.bytes);
        }
        free(keys);
    }
    return candidates;
}

// The bytes saved for each edge lost; 0 if the candidate will not do.
static double merit_of(const struct thinning *thinning, const struct input *candidate,
                       const struct verdict *verdict)
{
    const struct finding *fault = verdict_error(verdict);
    double saved = (double)(thinning->best->bytes.size - candidate->bytes.size);
    if (fault || thinning->fault)
        return fault && thinning->fault && !strcmp(fault->signature, thinning->fault->signature)
                   ? saved
                   : 0;
    size_t edges = count_edges(verdict), lost = thinning->edges - MIN(edges, thinning->edges);
    double noise = 1 + EDGE_NOISE * (double)thinning->edges;
    return edges >= thinning->least_edges ? saved / ((double)lost + noise) : 0;
}

static bool run_round(struct thinning *thinning, bool *gained, struct error *error)
{
    size_t count, chosen = 0;
    struct input *candidates = list_candidates(thinning, &count);
    struct verdict *verdicts = memory_allocate(count, sizeof *verdicts);
    bool done = !count || runner_run_many(thinning->runner, candidates, count, verdicts, error);
    double most = 0;
    for (size_t i = 0; done && i < count; i++) {
        double merit = merit_of(thinning, &candidates[i], &verdicts[i]);
        chosen = merit > most ? i : chosen;
        most = MAX(most, merit);
    }
    *gained = most > 0;
    if (*gained) {
        SWAP(*thinning->best, candidates[chosen]);
        thinning->edges = count_edges(&verdicts[chosen]);
    }
    for (size_t i = 0; i < count; i++) {
        buffer_free(&candidates[i].bytes);
        verdict_free(&verdicts[i]);
    }
    free(verdicts);
    free(candidates);
    return done;
}

bool thin_input(struct runner *runner, const struct cabling *cabling, const struct input *input,
                const struct verdict *verdict, struct input *copy, struct error *error)
{
    *copy = input_copy(input);
    struct thinning thinning = {.runner = runner,
                                .cabling = cabling,
                                .fault = verdict_error(verdict),
                                .least_edges = (size_t)(EDGE_SHARE * (double)count_edges(verdict)),
                                .best = copy,
                                .edges = count_edges(verdict)};
    bool done = true, going = input->bytes.size <= LARGEST_INPUT &&
                              !(thinning.fault && finding_is_host_hang(thinning.fault));
    // Each candidate that crashes would cost a slow job a start.
    going = going && (!thinning.fault || runner_is_quick(runner));
    for (int round = 0; done && going && round < ROUNDS; round++)
        done = run_round(&thinning, &going, error);
    if (!done || copy->bytes.size > input->bytes.size / 2)
        buffer_free(&copy->bytes);
    return done;
}
