#include "corpus/detectors/hcal.h"
#include "corpus/simulator/simulate.h"
#include "injectors/payload/mutation.h"
#include "tests/support/testing.h"

#include <string.h>

#define ROUNDS 30

// True if any FED differs from its original. Those that do are HCAL's, and are sealed.
static bool check_changes(const struct event *original, const struct event *event, bool framed)
{
    bool changed = false;
    assert_int_equal(event->fed_count, original->fed_count);
    for (size_t i = 0; i < event->fed_count; i++) {
        const struct buffer *before = &original->feds[i].block, *after = &event->feds[i].block;
        if (before->size == after->size && memcmp(before->bytes, after->bytes, after->size) == 0)
            continue;
        changed = true;
        assert_in_range(event->feds[i].id, HCAL_FIRST_FED, HCAL_LAST_FED);
        struct hcal_fed fed;
        bool whole = hcal_decode(after, &fed);
        assert_true(!framed || (whole && !fed.bad_checksums));
        hcal_fed_free(&fed);
    }
    return changed;
}

static void mutations_change_hcal_alone_and_keep_its_framing(void **state)
{
    struct random random = {1};
    struct event original;
    simulate(scenario_find("collisions"), NULL, 1, 1, &original, NULL);
    for (const struct mutation *mutation = hcal_mutations; mutation->name; mutation++) {
        bool framed = strcmp(mutation->name, "hcal-board-length") != 0;
        int changes = 0;
        for (int round = 0; round < ROUNDS; round++) {
            struct event event = event_copy(&original);
            bool applied =
                mutation->apply(&(struct mutation_context){.random = &random, .event = &event});
            bool changed = check_changes(&original, &event, framed);
            assert_true(applied || !changed);
            changes += changed;
            event_free(&event);
        }
        if (changes < ROUNDS / 4)
            fail_msg("%s changed %d events of %d", mutation->name, changes, ROUNDS);
    }
    event_free(&original);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mutations_change_hcal_alone_and_keep_its_framing)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
