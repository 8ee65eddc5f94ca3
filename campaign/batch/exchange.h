// How cases travel between the members of a campaign, through its folder:
//
//     members/NAME/exchange/offers       campaign/batch/offers.h
//     members/NAME/exchange/HASH.case    those of which the member is the holder; never pruned
//
// In a round a member reads the offers of a few others, fetches the cases that promise it a new
// feature, and offers those in turn, so news spreads as a rumour does. A round costs the same among
// any number of members, and in all its life a member takes at most one case for each feature.
#pragma once

#include "campaign/batch/offers.h"
#include "core/file.h"
#include "core/input.h"
#include "core/random.h"

// In one round: offers that are read, members that are tried for that, and cases that are opened.
#define EXCHANGE_READS 4
#define EXCHANGE_TRIES 16
#define EXCHANGE_CASES 256

struct exchange {
    // The caller sets these, and lends the strings.
    const char *campaign, *member;
    uint64_t build;
    bool of_cases; // and not of plain bytes
    bool (*take)(void *context, const struct input *from_elsewhere, struct error *error);
    void *context;
    struct random random;
    uint64_t room; // bytes, for the cases that it holds; beyond that it offers no more of its own

    struct offer_list offers;
    uint64_t held;
    size_t published; // how many of them the file has
    uint8_t *known;   // a bit for each feature
};

// Goes on from what the member offered in its last run. It writes nothing.
void exchange_open(struct exchange *exchange);
void exchange_close(struct exchange *exchange);

bool exchange_knows(const struct exchange *exchange, uint32_t feature);

// Offers a case that the member has, if it reaches anything new. `path` may name a file with its
// bytes, to share the disk space with; or is NULL.
bool exchange_offer(struct exchange *exchange, const struct input *input, const char *path,
                    const struct feature_list *reached, struct error *error);

// Takes all that is new among the offers of one member.
bool exchange_take_all(struct exchange *exchange, const char *member, struct error *error);

// The two halves of a round. `members` has this one too; those that run at the same time should be
// near each other in it. What is missing or cut short is left for a later round.
bool exchange_pull(struct exchange *exchange, const struct path_list *members, struct error *error);
bool exchange_publish(struct exchange *exchange, struct error *error);

// Appends the names of all that have ever run.
bool exchange_list_members(const char *campaign, struct path_list *members, struct error *error);
