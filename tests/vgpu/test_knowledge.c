#include "vgpu/checks/knowledge.h"

#include "core/memory.h"
#include "core/random.h"
#include "tests/support/testing.h"

// Against clocks with an entry for every thread.
static void clocks_agree_with_plain_vectors(void **state)
{
    enum { CLOCKS = 6, LEVELS = 3, THREADS = 3 << 10 };
    static uint32_t plain[CLOCKS][THREADS];
    struct knowledge *clocks[CLOCKS] = {0};
    struct random random = {7};
    for (uint32_t step = 1; step < 600; step++) {
        uint32_t a = random_below(&random, CLOCKS), b = random_below(&random, CLOCKS);
        uint32_t thread = random_below(&random, THREADS), era = 1 + random_below(&random, step);
        uint32_t choice = random_below(&random, 6), lanes = (uint32_t)random_next(&random);
        if (choice <= SPREAD_BLOCK)
            knowledge_add(&clocks[a], LEVELS, thread, choice, era);
        else if (choice == 3)
            knowledge_add_lanes(&clocks[a], LEVELS, thread, lanes, era);
        else
            knowledge_join(&clocks[a], clocks[b]);
        for (uint32_t other = 0; other < THREADS; other++) {
            bool meant = choice == 3 ? other / 32 == thread / 32 && lanes >> other % 32 & 1
                                     : other >> 5 * choice == thread >> 5 * choice;
            uint32_t *own = &plain[a][other];
            *own = MAX(*own, choice > 3 ? plain[b][other] : meant ? era : 0);
            assert_false(knowledge_has(clocks[a], LEVELS, other, *own));
            assert_true(!*own || knowledge_has(clocks[a], LEVELS, other, *own - 1));
        }
    }
    for (size_t i = 0; i < CLOCKS; i++)
        knowledge_clear(&clocks[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(clocks_agree_with_plain_vectors)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
