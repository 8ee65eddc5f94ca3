#include "campaign/feed.h"

#include "core/memory.h"
#include "core/process.h"
#include "core/random.h"
#include "core/text.h"
#include "corpus/case.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

// An engine spends at most one execution in this many on cases that it has not made.
#define OWN_WORK 3

#define LEAST_SAMPLE 64
#define INBOX_LIMIT 256

// An engine that does not say what it has taken looks at its inbox well within this time.
#define INBOX_SECONDS 3

#define BLOAT_FACTOR 4
#define BLOAT_ALLOWANCE 1024

static bool open_inbox(const struct feed *feed, struct error *error)
{
    const struct engine *engine = feed->engine;
    if (!engine->inbox)
        return true;
    char *inbox = path_join(feed->scratch, engine->inbox);
    char *mark = engine->inbox_mark ? path_join(feed->scratch, engine->inbox_mark) : NULL;
    bool done = file_make_folder(inbox, error) && (!mark || file_append(mark, "", 0, error));
    free(mark);
    free(inbox);
    return done;
}

bool feed_begin(struct feed *feed, uint64_t last_inputs, uint32_t seed, struct error *error)
{
    const struct pool *pool = &feed->account->ledger->pool;
    if (!pool->count)
        return fail(error, "every case of the corpus crashes the target: none is left to mutate");
    feed->first_count = MIN(pool->count, MAX(last_inputs / OWN_WORK, LEAST_SAMPLE));
    feed->first_arrivals = pool->arrivals;
    feed->cursor = feed->first_count < pool->count ? 0 : pool->arrivals;

    char *inputs = path_join(feed->scratch, ENGINE_INPUTS);
    struct random random = {seed};
    bool done = file_make_folder(inputs, error) && open_inbox(feed, error);
    for (size_t i = 0, wanted = feed->first_count; done && wanted; i++) {
        if (random_below(&random, pool->count - i) >= wanted)
            continue;
        char *copy = path_join(inputs, path_name(pool->cases[i].path));
        done = pool_case_link(&pool->cases[i], copy, error);
        free(copy);
        wanted--;
    }
    free(inputs);
    return done;
}

static char *offer_path(const struct feed *feed, uint64_t number)
{
    return text_format("%s/%s/" ENGINE_OFFER "%06" PRIu64, feed->scratch, feed->engine->inbox,
                       number);
}

static uint64_t count_taken(const struct feed *feed, uint64_t inputs)
{
    if (feed->engine->count_taken)
        return MIN(feed->engine->count_taken(feed->scratch), feed->offered);
    bool has_looked = monotonic_seconds() - feed->offered_at > INBOX_SECONDS &&
                      inputs - feed->inputs_then > OWN_WORK * (feed->offered - feed->taken);
    return has_looked ? feed->offered : feed->taken;
}

static bool clear_inbox(struct feed *feed, uint64_t inputs, struct error *error)
{
    bool done = true;
    for (uint64_t taken = count_taken(feed, inputs); done && feed->taken < taken; feed->taken++) {
        char *path = offer_path(feed, feed->taken);
        done = file_remove(path, error);
        free(path);
    }
    return done;
}

static bool fill_inbox(struct feed *feed, uint64_t inputs, struct error *error)
{
    const struct account *account = feed->account;
    const struct pool_case *item;
    bool done = true;
    while (done && feed->offered - feed->taken < INBOX_LIMIT &&
           feed->first_count + feed->offered * OWN_WORK < inputs &&
           (item = pool_next(&account->ledger->pool, &feed->cursor))) {
        if (item->serial > feed->first_arrivals && pool_case_is_of(item, account->folder))
            continue;
        char *path = offer_path(feed, feed->offered);
        done = pool_case_copy(item, path, error);
        feed->offered += file_exists(path);
        feed->offered_at = monotonic_seconds();
        feed->inputs_then = inputs;
        free(path);
    }
    return done;
}

bool feed_offer(struct feed *feed, uint64_t inputs, struct error *error)
{
    if (!feed->engine->inbox)
        return true;
    if (!clear_inbox(feed, inputs, error))
        return false;
    if (feed->engine->count_taken || feed->taken == feed->offered)
        return fill_inbox(feed, inputs, error);
    // libFuzzer reads the folder only if its time, in whole seconds, is later than at the last
    // look.
    char *inbox = path_join(feed->scratch, feed->engine->inbox);
    utimensat(AT_FDCWD, inbox, NULL, 0);
    free(inbox);
    return true;
}

// An engine may die while it writes one.
static bool is_whole(const struct input *input)
{
    const struct buffer *bytes = &input->bytes;
    if (!input->is_case)
        return bytes->size > 0;
    struct fuzz_case decoded;
    struct error ignored;
    bool whole = case_decode(bytes->bytes, bytes->size, &decoded, &ignored);
    case_free(&decoded);
    return whole;
}

// A running engine may replace a file at any moment. Where it can, each goes as soon as it is
// copied, so this needs no room on the disk to speak of.
static bool take_case(struct feed *feed, const char *path, bool running, struct error *error)
{
    struct input input = {.is_case = feed->account->ledger->detectors != 0};
    bool done = file_read(path, FUZZ_INPUT_LIMIT, &input.bytes, error)
                    ? !is_whole(&input) || account_add_case(feed->account, &input, error)
                    : running;
    buffer_free(&input.bytes);
    return done && ((running && !feed->engine->forgets_queue) || file_remove(path, error));
}

static bool is_copy(const struct engine *engine, const char *name)
{
    return (engine->copy_mark && strstr(name, engine->copy_mark)) ||
           (engine->offer_mark && strstr(name, engine->offer_mark));
}

bool feed_harvest(struct feed *feed, bool running, struct error *error)
{
    struct path_list files = {0};
    json_t *queue = json_object();
    bool done = file_list_within(feed->scratch, feed->engine->queue, &files, error);
    for (size_t i = 0; done && i < files.count; i++) {
        const char *path = files.paths[i], *name = path_name(path);
        const json_t *before = json_object_get(feed->queue, name);
        bool taken = json_is_true(before) || is_copy(feed->engine, name);
        json_int_t size = taken ? 0 : (json_int_t)file_size(path);
        if (size && (!running || size == json_integer_value(before)))
            done = taken = take_case(feed, path, running, error);
        json_object_set_new_nocheck(queue, name, taken ? json_true() : json_integer(size));
    }
    json_decref(feed->queue);
    feed->queue = queue;
    path_list_free(&files);
    return done;
}

bool feed_is_bloated(const struct feed *feed)
{
    size_t corpus = MAX(feed->account->ledger->pool.count, feed->first_count);
    return json_object_size(feed->queue) > BLOAT_FACTOR * corpus + BLOAT_ALLOWANCE;
}

void feed_end(struct feed *feed)
{
    json_decref(feed->queue);
    *feed =
        (struct feed){.engine = feed->engine, .account = feed->account, .scratch = feed->scratch};
}
