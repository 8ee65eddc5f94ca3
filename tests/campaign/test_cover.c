#include "campaign/cover.h"
#include "core/memory.h"
#include "core/random.h"
#include "tests/support/testing.h"

#define CASES 400
#define FEATURES 64

static void add(struct cover *cover, uint64_t id, size_t size, uint64_t bits)
{
    uint32_t items[FEATURES];
    struct feature_list list = {items, 0};
    for (uint32_t i = 0; i < FEATURES; i++)
        if (bits >> i & 1)
            items[list.count++] = i;
    cover_add(cover, id, size, &list);
}

static void sweep(struct cover *cover)
{
    for (size_t i = cover->count; i--;)
        if (cover_is_spare(cover, i))
            cover_remove(cover, i);
}

static void no_feature_is_ever_lost(void **state)
{
    for (uint64_t seed = 0; seed < 50; seed++) {
        struct random random = {seed};
        struct cover cover = {0};
        uint64_t features[CASES], all = 0;
        for (size_t id = 0; id < CASES; id++) {
            features[id] = UINT64_MAX;
            for (int i = 0; i < 5; i++)
                features[id] &= random_next(&random);
            all |= features[id];
            add(&cover, id, random_magnitude(&random, 1 << 20), features[id]);
            if (id + 1 < CASES && !random_chance(&random, 0.1))
                continue;
            sweep(&cover);
            uint64_t kept = 0;
            for (size_t i = 0; i < cover.count; i++)
                kept |= features[cover.holders[i].id];
            assert_int_equal(kept, all);
            assert_true(cover.count <= FEATURES);
        }
        cover_free(&cover);
    }
}

static void a_small_case_never_gives_way_to_a_large_one(void **state)
{
    struct cover cover = {0};
    add(&cover, 1, 100000, 0x3);
    add(&cover, 2, 100, 0x1);
    add(&cover, 3, 100, 0x1);
    sweep(&cover);
    assert_int_equal(cover.count, 2);
    add(&cover, 4, 100, 0x2);
    sweep(&cover);
    assert_int_equal(cover.count, 2);
    assert_int_equal(cover.holders[0].id, 2);
    assert_int_equal(cover.holders[1].id, 4);
    cover_free(&cover);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_feature_is_ever_lost),
        cmocka_unit_test(a_small_case_never_gives_way_to_a_large_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
