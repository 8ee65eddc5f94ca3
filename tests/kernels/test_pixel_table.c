#include "core/bytes.h"
#include "core/file.h"
#include "core/memory.h"
#include "core/random.h"
#include "kernels/detector/pixel_conditions.h"
#include "tests/support/testing.h"

#define AT(array, slot) (4 * ((size_t)(array)*57600 + (slot)))
#define BAD_FLAGS AT(6, 0)
#define LAST_SLOT (BAD_FLAGS + 57600)

enum { FED, LINK, ROC, DETECTOR_ID, ROC_IN_MODULE, MODULE };

static uint8_t table[LAST_SLOT + 4];
static struct pixel_conditions loaded;
static struct conditions_error error;

// Two links of FED 1200: the first has two chips of module 22, the second a bad one of module 1520.
static void make_table(void)
{
    static const uint32_t chips[][4] = {
        {1, 303050780, 12, 22}, {2, 303050780, 13, 22}, {9, 344201220, 0, 1520}};
    memset(table, 0, sizeof table);
    for (uint32_t slot = 1; slot <= 16; slot++) {
        const uint32_t values[] = {1200, (slot + 7) / 8, (slot + 7) % 8 + 1, 9999, 9999, 9999};
        for (int array = FED; array <= MODULE; array++)
            store_le32(table + AT(array, slot), values[array]);
        table[BAD_FLAGS + slot] = slot > 2;
    }
    for (size_t i = 0; i < COUNT_OF(chips); i++)
        for (int array = DETECTOR_ID; array <= MODULE; array++)
            store_le32(table + AT(array, chips[i][0]), chips[i][1 + array - DETECTOR_ID]);
    store_le32(table + LAST_SLOT, 16);
}

static bool load(size_t size, bool *found)
{
    struct error failure;
    assert_done(file_write(scratch_path("any-name"), table, size, &failure), &failure);
    return pixel_load_conditions(scratch_path(""), &loaded, found, &error);
}

static void a_table_replaces_the_cabling(void **state)
{
    bool found;
    make_table();
    assert_done(load(sizeof table, &found), &error);
    assert_true(found);
    struct pixel_slot good = loaded.slots[pixel_slot_index(1200, 1, 2)];
    struct pixel_slot bad = loaded.slots[pixel_slot_index(1200, 2, 1)];
    assert_true(good.module == 22 && good.roc == 13 && !good.bad);
    assert_true(bad.module == 1520 && bad.roc == 0 && bad.bad);
    assert_int_equal(loaded.slots[pixel_slot_index(1201, 1, 1)].module, PIXEL_NO_MODULE);
    assert_int_equal(loaded.channels[22][13].roc, 2);
    assert_int_equal(loaded.channels[0][0].fed, 0);
}

static void other_files_leave_the_defaults(void **state)
{
    bool found;
    memset(table, 0, sizeof table);
    assert_done(load(sizeof table, &found), &error);
    assert_false(found);
    assert_memory_equal(loaded.slots, pixel_default_conditions()->slots, sizeof loaded.slots);
    assert_done(load(0, &found), &error);
    assert_false(found);
}

static void damage_is_named_with_its_offset(void **state)
{
    static const struct {
        size_t offset;
        uint32_t value;
        const char *message;
    } cases[] = {
        {AT(FED, 9), 1201, "offset 36: pixel cabling slot 9 has FED id 1201, not 1200"},
        {AT(LINK, 1), 49, "offset 230404: pixel cabling slot 1 has link 49, not 1"},
        {AT(ROC, 2), 0, "slot 2 has ROC 0, not 2"},
        {AT(DETECTOR_ID, 1), 5, "slot 1 has detector id 5, not 303050780"},
        {AT(ROC_IN_MODULE, 1), 16, "slot 1 has ROC number 16, above the limit of 15"},
        {AT(ROC_IN_MODULE, 2), 12, "slot 2 plugs in ROC 12 of module 22 again"},
        {AT(MODULE, 9), 1856, "slot 9 has module index 1856, above the limit of 1855"},
        {BAD_FLAGS + 1, 2, "slot 1 has bad-ROC flag 2"},
        {LAST_SLOT, 57600, "the last pixel cabling slot cannot be 57600"},
        {LAST_SLOT, 8, "slot 9 is in use, outside 1 to 8"},
        {AT(DETECTOR_ID, 0), 303050780, "slot 0 is in use"},
        {AT(FED, 1), 0, "slot 1 has FED id 0, not 1200"},
    };
    bool found;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        make_table();
        store_le32(table + cases[i].offset, cases[i].value);
        assert_false(load(sizeof table, &found));
        assert_contains(error.message, "any-name: offset ");
        assert_contains(error.message, cases[i].message);
    }
    make_table();
    assert_false(load(sizeof table - 1, &found));
    assert_contains(error.message, "offset 1440003: the pixel cabling table ends");
}

static void whatever_loads_is_consistent(void **state)
{
    struct random random = {1};
    int accepted = 0;
    for (int trial = 0; trial < 100; trial++) {
        bool found;
        make_table();
        uint32_t array = random_below(&random, MODULE + 1), slot = random_below(&random, 18);
        table[AT(array, slot)] ^= (uint8_t)(1U << random_below(&random, 8));
        if (!load(sizeof table, &found))
            continue;
        accepted++;
        for (uint32_t i = 0; i < PIXEL_SLOTS; i++) {
            struct pixel_slot chip = loaded.slots[i];
            if (chip.module == PIXEL_NO_MODULE)
                continue;
            assert_true(chip.module < PIXEL_MODULES && chip.roc < PIXEL_MODULE_ROCS);
            struct pixel_channel channel = loaded.channels[chip.module][chip.roc];
            assert_int_equal(pixel_slot_index(channel.fed, channel.link, channel.roc), i);
        }
    }
    assert_in_range(accepted, 10, 90);
}

static void a_second_table_is_refused(void **state)
{
    bool found;
    struct error failure;
    make_table();
    assert_done(file_write(scratch_path("other"), table, sizeof table, &failure), &failure);
    assert_false(load(sizeof table, &found));
    assert_contains(error.message, "other: a second pixel cabling table");
    assert_done(file_remove(scratch_path("other"), &failure), &failure);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_table_replaces_the_cabling),
        cmocka_unit_test(other_files_leave_the_defaults),
        cmocka_unit_test(damage_is_named_with_its_offset),
        cmocka_unit_test(whatever_loads_is_consistent),
        cmocka_unit_test(a_second_table_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
