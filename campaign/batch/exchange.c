#include "campaign/batch/exchange.h"

#include "core/memory.h"
#include "core/text.h"
#include "triage/store.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define OFFERS_FILE "offers"

static char *member_path(const struct exchange *exchange, const char *member, const char *name)
{
    return text_format("%s/" MEMBERS_FOLDER "/%s/exchange/%s", exchange->campaign, member, name);
}

static bool read_offers(const struct exchange *exchange, const char *member,
                        struct offer_list *list)
{
    char *path = member_path(exchange, member, OFFERS_FILE);
    bool read = offers_read(path, exchange->build, list);
    free(path);
    return read;
}

bool exchange_knows(const struct exchange *exchange, uint32_t feature)
{
    return exchange->known[feature / 8] >> feature % 8 & 1;
}

// True if it is new.
static bool learn(struct exchange *exchange, uint32_t feature)
{
    bool is_new = !exchange_knows(exchange, feature);
    exchange->known[feature / 8] |= (uint8_t)(1 << feature % 8);
    return is_new;
}

void exchange_open(struct exchange *exchange)
{
    exchange->known = memory_allocate(OFFERED_FEATURES / 8, 1);
    read_offers(exchange, exchange->member, &exchange->offers);
    exchange->published = exchange->offers.count;
    for (size_t i = 0; i < exchange->offers.count; i++) {
        const struct offer *offer = &exchange->offers.offers[i];
        for (size_t item = 0; item < offer->features.count; item++)
            learn(exchange, offer->features.items[item]);
        char *path = member_path(exchange, offer->holder, offer->name);
        exchange->held += strcmp(offer->holder, exchange->member) == 0 ? file_size(path) : 0;
        free(path);
    }
}

void exchange_close(struct exchange *exchange)
{
    offers_free(&exchange->offers);
    free(exchange->known);
    *exchange = (struct exchange){0};
}

static bool has_news(const struct exchange *exchange, const struct feature_list *features)
{
    for (size_t i = 0; i < features->count; i++)
        if (!exchange_knows(exchange, features->items[i]))
            return true;
    return false;
}

static void add_offer(struct exchange *exchange, const char *holder, const char *name,
                      const struct feature_list *features)
{
    struct offer *offer = APPEND(exchange->offers.offers, exchange->offers.count);
    *offer = (struct offer){.holder = text_copy(holder), .name = text_copy(name)};
    for (size_t i = 0; i < features->count; i++)
        if (learn(exchange, features->items[i]))
            *APPEND(offer->features.items, offer->features.count) = features->items[i];
}

static bool make_own_folder(const struct exchange *exchange, struct error *error)
{
    char *folder = member_path(exchange, exchange->member, "");
    bool done = exchange->published || file_make_folder(folder, error);
    free(folder);
    return done;
}

bool exchange_offer(struct exchange *exchange, const struct input *input, const char *path,
                    const struct feature_list *reached, struct error *error)
{
    if (!has_news(exchange, reached) || exchange->held + input->bytes.size > exchange->room)
        return true;
    exchange->held += input->bytes.size;
    struct case_name name = store_case_name(input);
    char *kept = member_path(exchange, exchange->member, name.text);
    bool done = make_own_folder(exchange, error) &&
                ((path && link(path, kept) == 0) ||
                 file_write(kept, input->bytes.bytes, input->bytes.size, error));
    if (done)
        add_offer(exchange, exchange->member, name.text, reached);
    free(kept);
    return done;
}

// A case's name is the hash of its bytes, so one that has arrived only in part is seen.
static bool fetch(struct exchange *exchange, const struct offer *offer, struct error *error)
{
    struct input input = {.is_case = exchange->of_cases};
    char *path = member_path(exchange, offer->holder, offer->name);
    bool whole = file_read(path, FUZZ_INPUT_LIMIT, &input.bytes, &(struct error){0}) &&
                 strcmp(store_case_name(&input).text, offer->name) == 0;
    bool done = !whole || exchange->take(exchange->context, &input, error);
    if (whole && done)
        add_offer(exchange, offer->holder, offer->name, &offer->features);
    buffer_free(&input.bytes);
    free(path);
    return done;
}

// It starts anywhere, so that cases which are gone for good cannot use up every round's allowance.
static bool fetch_news(struct exchange *exchange, const struct offer_list *list, size_t *allowance,
                       struct error *error)
{
    size_t start = random_below(&exchange->random, list->count);
    bool done = true;
    for (size_t i = 0; done && *allowance && i < list->count; i++) {
        const struct offer *offer = &list->offers[(start + i) % list->count];
        if (!has_news(exchange, &offer->features))
            continue;
        --*allowance;
        done = fetch(exchange, offer, error);
    }
    return done;
}

bool exchange_take_all(struct exchange *exchange, const char *member, struct error *error)
{
    struct offer_list list;
    read_offers(exchange, member, &list);
    bool done = fetch_news(exchange, &list, &(size_t){SIZE_MAX}, error);
    offers_free(&list);
    return done;
}

// A batch system that cannot run all tasks at once runs neighbours, so every other choice is more
// likely near than far. The others are even, and carry news across a large campaign.
static size_t choose_member(struct exchange *exchange, size_t own, size_t count, size_t turn)
{
    struct random *random = &exchange->random;
    size_t distance = turn % 2 ? 1 + random_below(random, count - 1)
                               : random_magnitude(random, (uint32_t)(count - 1));
    return (random_chance(random, 0.5) ? own + distance : own + count - distance) % count;
}

bool exchange_pull(struct exchange *exchange, const struct path_list *members, struct error *error)
{
    size_t own = 0, reads = 0, allowance = EXCHANGE_CASES, count = members->count;
    while (own < count && strcmp(members->paths[own], exchange->member) != 0)
        own++;
    bool done = true, *tried = memory_allocate(count, sizeof *tried);
    for (size_t turn = 0; done && count > 1 && turn < EXCHANGE_TRIES && reads < EXCHANGE_READS;
         turn++) {
        size_t other = choose_member(exchange, own, count, turn);
        struct offer_list list = {0};
        reads += !tried[other] && read_offers(exchange, members->paths[other], &list);
        tried[other] = true;
        done = fetch_news(exchange, &list, &allowance, error);
        offers_free(&list);
    }
    free(tried);
    return done;
}

bool exchange_publish(struct exchange *exchange, struct error *error)
{
    if (exchange->published == exchange->offers.count)
        return true;
    char *path = member_path(exchange, exchange->member, OFFERS_FILE);
    bool done = make_own_folder(exchange, error) &&
                offers_write(path, exchange->build, &exchange->offers, error);
    if (done)
        exchange->published = exchange->offers.count;
    free(path);
    return done;
}

bool exchange_list_members(const char *campaign, struct path_list *members, struct error *error)
{
    struct path_list folders = {0};
    bool done = file_list_within(campaign, MEMBERS_FOLDER, &folders, error);
    for (size_t i = 0; i < folders.count; i++)
        path_list_add(members, "%s", path_name(folders.paths[i]));
    path_list_free(&folders);
    return done;
}
