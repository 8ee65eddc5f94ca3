#include "core/tally.h"

#include <string.h>
#include <xxhash.h>

struct tally *tally_find(struct tally table[TALLY_SLOTS], const struct finding *finding)
{
    uint64_t hash =
        XXH3_64bits_withSeed(finding->signature, strlen(finding->signature), finding->severity);
    uint64_t key = hash ? hash : 1;
    for (uint64_t step = 0; step < TALLY_SLOTS; step++) {
        struct tally *tally = &table[(key + step) % TALLY_SLOTS];
        uint64_t present = 0;
        if (atomic_compare_exchange_strong(&tally->key, &present, key) || present == key)
            return tally;
    }
    return NULL;
}

bool tally_sighting(struct tally table[TALLY_SLOTS], const struct finding *finding, uint64_t size)
{
    struct tally *tally = tally_find(table, finding);
    if (!tally)
        return true;
    bool smaller = !tally->smallest || size < tally->smallest * 3 / 4;
    if (smaller)
        tally->smallest = size + 1;
    bool told = atomic_exchange(&tally->wanted, false) || smaller;
    tally->untold += !told;
    return told;
}
