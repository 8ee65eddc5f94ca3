// What the steps of the HCAL stage hand to one another. All arrays are on the device.
#pragma once

#include "kernels/hcal/hcal.h"
#include "kernels/runtime/raw.h"

BEGIN_C_DECLARATIONS

// The cells that have a usable channel. The samples stay where they are in the raw data.
struct hcal_digis {
    const uint16_t *words;
    uint32_t *first_sample; // by cell: index into the words
    uint16_t *cells;        // hcal_counts.channels of them
    uint32_t capacity;
};

// A hit's place in its group.
struct hcal_member {
    uint32_t group; // the index of the group's first hit
    uint32_t rank;  // among the group's seeds, or among its other hits
    uint32_t seed;  // 1 or 0
};

// A topological cluster: hits that touch by side or corner.
struct hcal_group {
    uint32_t seeds, others;
    uint32_t first_cluster, first_other;
};

struct hcal_totals {
    uint32_t others;
    uint32_t large_rounds; // the most that any large group gets
};

// The arrays have a place for each hit. A group's entries are those of its first hit.
struct hcal_topology {
    struct hcal_member *members;
    struct hcal_group *groups;
    uint32_t *first_fraction;
    uint32_t *seeded; // hcal_counts.groups of them: the groups that have a seed
    struct hcal_totals *totals;
};

#define HCAL_THREADS 64U

// A round of sharing costs seeds times hits. So that the work grows only as the hits do, a group
// gets HCAL_SHARES_PER_HIT / seeds rounds, within these limits.
#define HCAL_SHARES_PER_HIT 1000U
#define HCAL_LEAST_ROUNDS 2U
#define HCAL_MOST_ROUNDS 50U

// A group with more fractions than this is too much for one block.
#define HCAL_BLOCK_FRACTIONS 32768U

HOST_DEVICE uint32_t hcal_group_hits(const struct hcal_group *group)
{
    return group->seeds + group->others;
}

HOST_DEVICE bool hcal_group_is_large(const struct hcal_group *group)
{
    return group->seeds * hcal_group_hits(group) > HCAL_BLOCK_FRACTIONS;
}

HOST_DEVICE uint32_t hcal_group_rounds(const struct hcal_group *group)
{
    uint32_t rounds = HCAL_SHARES_PER_HIT / group->seeds;
    return rounds < HCAL_LEAST_ROUNDS  ? HCAL_LEAST_ROUNDS
           : rounds > HCAL_MOST_ROUNDS ? HCAL_MOST_ROUNDS
                                       : rounds;
}

// Each queues its kernels on the stage's queue. The last two need the counts of those before them.
struct hcal_digis hcal_unpack(const struct hcal_stage *stage, const struct raw_data *raw);
void hcal_make_hits(struct hcal_stage *stage, const struct hcal_digis *digis);
struct hcal_topology hcal_find_groups(const struct hcal_stage *stage);
struct hcal_cluster *hcal_make_clusters(const struct hcal_stage *stage,
                                        const struct hcal_topology *topology,
                                        struct hcal_totals totals);

END_C_DECLARATIONS
