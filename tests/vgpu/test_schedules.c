#include "tests/vgpu/rig.h"

#include "core/signature.h"

#include <xxhash.h>

kernel jostle;

// Cases store their seeds. If these orders change, SCHEDULER_VERSION must rise with them.
static void stored_seeds_keep_their_orders(void **state)
{
    static const struct {
        uint32_t number;
        bool holds;
        uint32_t order; // a hash
    } seeds[] = {{0, false, 0xd0629285},  {1, false, 0x2e126789},
                 {77, false, 0x87b6e1af}, {5, true, 0x5c22693f},
                 {6, true, 0xd2ea26c9},   {SCHEDULE_ONLY_HOLDS | 7, true, 0xc0f0f686}};
    uint32_t place = signature_place(
        "jostle", "asm volatile(JOSTLE::\"r\"(self), \"l\"(next), \"l\"(order) : \"memory\");", 0);
    for (size_t i = 0; i < COUNT_OF(seeds); i++) {
        rig_begin(
            (struct environment){schedule_holding(seeds[i].holds ? place : 0, seeds[i].number)});
        int *next = rig_managed(sizeof *next), *order = rig_managed(5 * 100 * 18 * sizeof *order);
        LAUNCH(jostle, 5, 100, &next, &order);
        assert_clean();
        assert_int_equal(XXH32(order, *next * sizeof *order, 0), seeds[i].order);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(stored_seeds_keep_their_orders)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
