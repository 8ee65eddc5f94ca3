// Members with real folders and the real exchange, but with made-up cases in place of engines.
#include "campaign/batch/exchange.h"
#include "core/bytes.h"
#include "core/memory.h"
#include "core/text.h"
#include "tests/support/testing.h"
#include "triage/store.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>
#include <xxhash.h>

#define BUILD 7
#define MOST_MEMBERS 200

// The linker sends the product's calls through these, which count them.
static struct cost {
    size_t listed, opened, written, bytes_read;
} cost;

int __real_open(const char *path, int flags, mode_t mode);
int __wrap_open(const char *path, int flags, mode_t mode);
ssize_t __real_read(int descriptor, void *bytes, size_t size);
ssize_t __wrap_read(int descriptor, void *bytes, size_t size);
int __real_scandir(const char *path, struct dirent ***entries, void *filter, void *order);
int __wrap_scandir(const char *path, struct dirent ***entries, void *filter, void *order);

static const char *own_folder; // of the member whose turn it is

int __wrap_open(const char *path, int flags, mode_t mode)
{
    bool writes = (flags & O_ACCMODE) != O_RDONLY;
    ++*(writes ? &cost.written : &cost.opened);
    if (writes && own_folder)
        assert_true(text_starts_with(path, own_folder));
    return __real_open(path, flags, mode);
}

ssize_t __wrap_read(int descriptor, void *bytes, size_t size)
{
    ssize_t got = __real_read(descriptor, bytes, size);
    cost.bytes_read += (size_t)MAX(got, 0);
    return got;
}

int __wrap_scandir(const char *path, struct dirent ***entries, void *filter, void *order)
{
    int count = __real_scandir(path, entries, filter, order);
    cost.listed += (size_t)MAX(count, 0);
    return count;
}

static struct member {
    struct exchange exchange;
    char *folder;
    size_t taken;
} members[MOST_MEMBERS];

static struct path_list names;
static const char *campaign;
static struct error error;

static bool take(void *context, const struct input *input, struct error *failure)
{
    ((struct member *)context)->taken++;
    return true;
}

static void start(size_t index, uint64_t build)
{
    members[index].exchange = (struct exchange){.campaign = campaign,
                                                .member = names.paths[index],
                                                .build = build,
                                                .room = 300000,
                                                .take = take,
                                                .context = &members[index],
                                                .random = {index}};
    exchange_open(&members[index].exchange);
}

static int disband(void **state)
{
    for (size_t i = 0; i < names.count; i++) {
        exchange_close(&members[i].exchange);
        free(members[i].folder);
    }
    path_list_free(&names);
    own_folder = NULL;
    return campaign && !file_remove(campaign, &error);
}

// None has started yet.
static void enlist(size_t count)
{
    assert_false(disband(NULL));
    campaign = scratch_path("campaign");
    for (size_t i = 0; i < count; i++) {
        path_list_add(&names, "task-%zu", i);
        members[i] =
            (struct member){.folder = text_format("%s/members/task-%zu/exchange/", campaign, i)};
    }
    cost = (struct cost){0};
}

// No two cases are alike, as in a real campaign, even if they reach the same.
static struct case_name find(size_t index, uint32_t feature)
{
    static size_t serial;
    struct input input = {0};
    buffer_print(&input.bytes, "%1000zu", serial++);
    struct case_name name = store_case_name(&input);
    own_folder = members[index].folder;
    assert_done(exchange_offer(&members[index].exchange, &input, NULL,
                               &(struct feature_list){&feature, 1}, &error),
                &error);
    own_folder = NULL;
    buffer_free(&input.bytes);
    return name;
}

static bool runs(size_t index)
{
    return members[index].exchange.known;
}

// All read before any publishes, so news moves one step a round and gains nothing from our order.
static void play_round(void)
{
    for (size_t i = 0; i < names.count; i++) {
        struct exchange *exchange = &members[i].exchange;
        own_folder = members[i].folder;
        if (runs(i))
            assert_done(exchange_pull(exchange, &names, &error), &error);
    }
    for (size_t i = 0; i < names.count; i++) {
        own_folder = members[i].folder;
        assert_done(exchange_publish(&members[i].exchange, &error), &error);
    }
    own_folder = NULL;
}

static bool all_have(uint32_t feature)
{
    for (size_t i = 0; i < names.count; i++)
        if (runs(i) && !exchange_knows(&members[i].exchange, feature))
            return false;
    return true;
}

static size_t rounds_until_all_have(uint32_t feature)
{
    size_t rounds = 0;
    for (; !all_have(feature); rounds++) {
        assert_true(rounds < 100);
        play_round();
    }
    return rounds;
}

// Each member finds two cases a round, of a target with 40 features, some of which are rare.
static struct cost cost_of_campaign(size_t count)
{
    enum { FEATURES = 40, FINDING_ROUNDS = 3, ROUNDS = 10 };
    struct random random = {count};
    bool found[FEATURES + 1] = {0};
    enlist(count);
    for (size_t i = 0; i < count; i++)
        start(i, BUILD);
    for (size_t round = 0; round < ROUNDS; round++) {
        for (size_t i = 0; round < FINDING_ROUNDS && i < 2 * count; i++) {
            uint32_t feature = random_magnitude(&random, FEATURES);
            find(i / 2, feature);
            found[feature] = true;
        }
        play_round();
    }
    for (uint32_t feature = 1; feature <= FEATURES; feature++)
        assert_int_equal(all_have(feature), found[feature]);
    for (size_t i = 0; i < count; i++)
        assert_in_range(members[i].taken, FEATURES / 2, FEATURES);
    print_message("%3zu members: %zu listed, %zu opened, %zu written, %zu kB read\n", count,
                  cost.listed, cost.opened, cost.written, cost.bytes_read / 1000);
    return cost;
}

// A square would be 4 times as much at each step.
static void twice_the_members_cost_twice_as_much(void **state)
{
    struct cost half = cost_of_campaign(50);
    for (size_t count = 100; count <= MOST_MEMBERS; count *= 2) {
        struct cost whole = cost_of_campaign(count);
        assert_int_equal(whole.listed, 0);
        assert_near((double)whole.opened / (double)half.opened, 2, 0.25);
        assert_near((double)whole.written / (double)half.written, 2, 0.25);
        assert_near((double)whole.bytes_read / (double)half.bytes_read, 2, 0.25);
        half = whole;
    }
    struct path_list listed = {0};
    assert_done(exchange_list_members(campaign, &listed, &error), &error);
    assert_int_equal(listed.count, MOST_MEMBERS);
    assert_true(cost.listed == MOST_MEMBERS); // so a listing would have been counted
    path_list_free(&listed);
}

static void a_case_reaches_all_in_few_rounds(void **state)
{
    // Each letter stands for a member, or for ten neighbours: it runs, is dead, or never started.
    static const struct {
        const char *pattern;
        size_t width;
    } fleets[] = {
        {"r", 1},          {"rdr-", 1}, {"rr------------------", 10}, {"ddddddddddrr--------", 10},
        {"r---------", 1},
    };
    for (size_t row = 0; row < COUNT_OF(fleets); row++) {
        size_t finder = 0;
        enlist(MOST_MEMBERS);
        for (size_t i = 0; i < MOST_MEMBERS; i++) {
            char fate = fleets[row].pattern[i / fleets[row].width % strlen(fleets[row].pattern)];
            if (fate == '-')
                continue;
            start(i, BUILD);
            find(i, 0);
            assert_done(exchange_publish(&members[i].exchange, &error), &error);
            if (fate == 'd')
                exchange_close(&members[i].exchange);
            else
                finder = i;
        }
        // The finder dies as soon as it has published.
        find(finder, 1);
        assert_done(exchange_publish(&members[finder].exchange, &error), &error);
        exchange_close(&members[finder].exchange);
        size_t rounds = rounds_until_all_have(1);
        print_message("%s: %zu rounds\n", fleets[row].pattern, rounds);
        assert_in_range(rounds, 1, 8);
    }
}

static void a_flood_is_taken_over_several_rounds(void **state)
{
    enlist(2);
    start(0, BUILD);
    for (uint32_t feature = 0; feature < EXCHANGE_CASES + 10; feature++)
        find(0, feature);
    play_round();
    start(1, BUILD);
    play_round();
    assert_int_equal(members[1].taken, EXCHANGE_CASES);
    play_round();
    assert_int_equal(members[1].taken, EXCHANGE_CASES + 10);

    // A member that starts again takes nothing twice.
    exchange_close(&members[1].exchange);
    start(1, BUILD);
    play_round();
    assert_int_equal(members[1].taken, EXCHANGE_CASES + 10);
    assert_int_equal(members[0].taken, 0);
}

static void what_is_late_or_cut_short_is_taken_once_it_is_whole(void **state)
{
    for (int of_offers = false; of_offers <= true; of_offers++) {
        enlist(2);
        start(0, BUILD);
        struct case_name name = find(0, 1);
        play_round();
        start(1, BUILD);
        char *path = path_join(members[0].folder, of_offers ? "offers" : name.text);
        struct buffer whole = {0};
        assert_done(file_read(path, SIZE_MAX, &whole, &error) && file_remove(path, &error), &error);
        for (size_t size = 0; size < whole.size; size += 1 + size / 16) {
            play_round();
            assert_done(file_write(path, whole.bytes, size, &error), &error);
        }
        play_round();
        assert_int_equal(members[1].taken, 0);
        assert_done(file_write(path, whole.bytes, whole.size, &error), &error);
        play_round();
        assert_int_equal(members[1].taken, 1);
        buffer_free(&whole);
        free(path);
    }
}

static void what_a_member_holds_is_bounded_over_all_its_runs(void **state)
{
    enlist(1);
    for (uint32_t run = 0; run < 2; run++) {
        start(0, BUILD);
        for (uint32_t feature = 0; feature < 200; feature++)
            find(0, 200 * run + feature);
        play_round();
        assert_int_equal(members[0].exchange.offers.count, run ? 300 : 200);
        exchange_close(&members[0].exchange);
    }
}

static void the_features_of_another_build_mean_nothing(void **state)
{
    enlist(2);
    start(0, BUILD);
    start(1, BUILD + 1);
    find(0, 1);
    play_round();
    play_round();
    assert_int_equal(members[1].taken, 0);
}

// The checksum is mended, or the reader would never get past it.
static void garbled_offers_are_refused_or_sound(void **state)
{
    enlist(1);
    start(0, BUILD);
    for (uint32_t feature = 0; feature < 3; feature++)
        find(0, feature);
    play_round();
    char *path = path_join(members[0].folder, "offers");
    struct buffer bytes = {0};
    assert_done(file_read(path, SIZE_MAX, &bytes, &error), &error);
    struct random random = {1};
    size_t refused = 0, size = bytes.size - sizeof(uint64_t);
    for (int trial = 0; trial < 1000; trial++) {
        uint8_t *place = &bytes.bytes[random_below(&random, size)], right = *place;
        *place = (uint8_t) "\0/.\xff\x01"[random_below(&random, 5)];
        store_le64(bytes.bytes + size, XXH3_64bits(bytes.bytes, size));
        assert_done(file_write(path, bytes.bytes, bytes.size, &error), &error);
        *place = right;
        struct offer_list list;
        refused += !offers_read(path, BUILD, &list);
        for (size_t i = 0; i < list.count; i++) {
            const struct offer *offer = &list.offers[i];
            assert_false(strchr(offer->holder, '/') || strchr(offer->name, '/'));
            for (size_t item = 0; item < offer->features.count; item++)
                assert_true(offer->features.items[item] < OFFERED_FEATURES);
        }
        offers_free(&list);
    }
    assert_in_range(refused, 1, 999);
    buffer_free(&bytes);
    free(path);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(twice_the_members_cost_twice_as_much),
        cmocka_unit_test(a_case_reaches_all_in_few_rounds),
        cmocka_unit_test(a_flood_is_taken_over_several_rounds),
        cmocka_unit_test(what_is_late_or_cut_short_is_taken_once_it_is_whole),
        cmocka_unit_test(what_a_member_holds_is_bounded_over_all_its_runs),
        cmocka_unit_test(the_features_of_another_build_mean_nothing),
        cmocka_unit_test(garbled_offers_are_refused_or_sound),
    };
    return cmocka_run_group_tests(tests, NULL, disband);
}
