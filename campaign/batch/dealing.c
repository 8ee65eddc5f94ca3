#include "campaign/batch/dealing.h"

#include "core/memory.h"
#include "core/text.h"
#include "triage/inputs.h"

#include <inttypes.h>
#include <stdlib.h>

struct deck {
    const struct submission *submission;
    uint64_t dealt;
    struct path_list first; // the path of each task's first seed
};

static char *task_folder(const struct deck *deck, uint64_t task)
{
    return text_format("%s/" SUBMISSION_SEEDS "/%" PRIu64, deck->submission->folder, task);
}

static bool deal_input(void *context, const char *source, const struct input *input,
                       struct error *error)
{
    (void)source;
    struct deck *deck = context;
    char *folder = task_folder(deck, deck->dealt % deck->submission->tasks);
    char *path = path_join(folder, store_case_name(input).text);
    if (deck->dealt++ < deck->submission->tasks)
        path_list_add(&deck->first, "%s", path);
    bool done = input_write(path, input, error);
    free(path);
    free(folder);
    return done;
}

static bool deal_case(void *context, const char *source, struct fuzz_case *input,
                      struct error *error)
{
    struct input encoded = {.is_case = true};
    case_encode(input, &encoded.bytes);
    bool done = deal_input(context, source, &encoded, error);
    buffer_free(&encoded.bytes);
    return done;
}

static bool deal_from(struct deck *deck, const char *path, bool of_cases, struct error *error)
{
    struct input_walk walk = {
        .visit = deal_case, .visit_bytes = of_cases ? NULL : deal_input, .context = deck};
    return inputs_walk(&walk, path, error);
}

static bool deal_earlier_cases(struct deck *deck, bool of_cases, struct error *error)
{
    struct path_list workers = {0}, cases = {0};
    bool done = file_list_within(deck->submission->campaign, WORKERS_FOLDER, &workers, error);
    for (size_t i = 0; done && i < workers.count; i++)
        done = file_list_within(workers.paths[i], CORPUS_FOLDER, &cases, error);
    for (size_t i = 0; done && i < cases.count; i++)
        done = deal_from(deck, cases.paths[i], of_cases, error);
    path_list_free(&cases);
    path_list_free(&workers);
    return done;
}

// An engine cannot start from nothing.
static bool deal_again(struct deck *deck, bool of_cases, struct error *error)
{
    bool done = true;
    for (size_t i = 0; done && deck->dealt && deck->dealt < deck->submission->tasks; i++) {
        struct input input;
        done = input_read(deck->first.paths[i], &input, error);
        input.is_case = of_cases;
        done = done && deal_input(deck, NULL, &input, error);
        buffer_free(&input.bytes);
    }
    return done;
}

bool seeds_deal(const struct order *order, bool of_cases, struct error *error)
{
    struct deck deck = {.submission = &order->submission};
    const char *corpus = order->settings->corpus;
    bool done = true;
    for (uint64_t task = 0; done && task < order->submission.tasks; task++) {
        char *folder = task_folder(&deck, task);
        done = file_make_folder(folder, error);
        free(folder);
    }
    if (done && corpus)
        done = deal_from(&deck, corpus, of_cases, error) &&
               (deck.dealt || fail(error, "%s: there is no %s to start from", corpus,
                                   of_cases ? "event" : "file"));
    done = done && deal_earlier_cases(&deck, of_cases, error) && deal_again(&deck, of_cases, error);
    path_list_free(&deck.first);
    return done;
}
