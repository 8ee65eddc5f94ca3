// PF clusters. Each seed starts one. Then, in rounds, the other hits of a group are shared among
// its clusters by energy and distance, and the clusters are measured again from their shares.
//
// A cluster's fractions are a row with a slot for every hit of the group. The first is for its own
// seed, and the next are for the hits that are no seeds; a seed belongs to no other cluster.
#include "kernels/hcal/neighbours.h"

#define SHOWER_WIDTH 10.0F  // cm
#define SETTLED_SHIFT 0.01F // cm
#define LEAST_FRACTION 1e-7F

// A shower's tail that is this many powers of e below the nearest shower's is nothing.
#define NEGLIGIBLE_EXPONENT 30.0F

// The rule that the pf-fractions defect restores.
#define FIXED_FRACTIONS_PER_HIT 250U
#define LEAST_FIXED_FRACTIONS_PER_HIT 2U

struct sharing {
    struct hcal_graph graph;
    struct hcal_topology topology;
    struct hcal_cluster *clusters;
    uint32_t *others; // the hits that are no seeds, group by group
    float *fractions;
    uint32_t fraction_capacity;
    struct hcal_counts *counts;
};

// One group's part of those arrays.
struct workspace {
    struct hcal_group group;
    struct hcal_cluster *clusters;
    uint32_t *others;
    float *fractions;
};

DEVICE struct workspace workspace_of(const struct sharing *sharing, uint32_t group)
{
    struct workspace space;
    space.group = sharing->topology.groups[group];
    space.clusters = sharing->clusters + space.group.first_cluster;
    space.others = sharing->others + space.group.first_other;
    space.fractions = sharing->fractions + sharing->topology.first_fraction[group];
    return space;
}

DEVICE float *row_of(const struct workspace *space, uint32_t seed)
{
    return space->fractions + seed * hcal_group_hits(&space->group);
}

DEVICE float squared_distance(const float *from, const float *to)
{
    float x = to[0] - from[0], y = to[1] - from[1], z = to[2] - from[2];
    return x * x + y * y + z * z;
}

KERNEL hcal_reserve_fractions(struct sharing sharing)
{
    FOR_EACH_IN_GRID (hit, sharing.graph.hit_count) {
        struct hcal_member member = sharing.topology.members[hit];
        const struct hcal_group *group = &sharing.topology.groups[member.group];
        if (!member.seed) {
            if (group->seeds)
                sharing.others[group->first_other + member.rank] = hit;
            continue;
        }
        uint32_t slots = hcal_group_hits(group);
        uint32_t row = sharing.topology.first_fraction[member.group] + member.rank * slots;
        assert(row + slots <= sharing.fraction_capacity);
        sharing.fractions[row] = 1;

        struct hcal_cluster *cluster = &sharing.clusters[group->first_cluster + member.rank];
        cluster->seed = hit;
        cluster->energy = sharing.graph.hits[hit].energy;
        for (uint32_t axis = 0; axis < 3; axis++)
            cluster->position[axis] = hcal_cell_of(&sharing.graph, hit)->position[axis];
    }
}

DEVICE float tail(float exponent)
{
    return exponent < NEGLIGIBLE_EXPONENT ? __expf(-exponent) : 0;
}

// Tails are taken relative to the nearest cluster's, so that a hit far from all is still shared.
DEVICE void share_hit(const struct hcal_graph *graph, const struct workspace *space, uint32_t other)
{
    const float *centre = hcal_cell_of(graph, space->others[other])->position;
    float position[3] = {centre[0], centre[1], centre[2]}, nearest = INFINITY, total = 0;
    ROLLED
    for (uint32_t seed = 0; seed < space->group.seeds; seed++) {
        const struct hcal_cluster *cluster = &space->clusters[seed];
        float exponent =
            squared_distance(position, cluster->position) * (0.5F / (SHOWER_WIDTH * SHOWER_WIDTH));
        if (exponent < nearest) {
            total *= tail(nearest - exponent);
            nearest = exponent;
        }
        total += cluster->energy * tail(exponent - nearest);
        row_of(space, seed)[1 + other] = exponent;
    }
    assert(total > 0);
    ROLLED
    for (uint32_t seed = 0; seed < space->group.seeds; seed++) {
        float *slot = &row_of(space, seed)[1 + other];
        float weight = space->clusters[seed].energy * tail(*slot - nearest);
        *slot = weight < LEAST_FRACTION * total ? 0 : weight / total;
    }
}

// The mean over the seed and the hits at its sides, weighted by the logarithm of their shares.
DEVICE void locate_cluster(const struct sharing *sharing, uint32_t seed_hit, const float *row,
                           float *position)
{
    const struct hcal_graph *graph = &sharing->graph;
    float total = 0;
    ROLLED
    for (uint32_t side = 0; side <= HCAL_SIDE_NEIGHBOURS; side++) {
        uint32_t hit = seed_hit, slot = 0;
        if (side < HCAL_SIDE_NEIGHBOURS) {
            hit = hcal_neighbour(graph, hcal_cell_of(graph, seed_hit), side);
            if (hit == HCAL_NONE || sharing->topology.members[hit].seed)
                continue;
            slot = 1 + sharing->topology.members[hit].rank;
        }
        const struct hcal_cell *cell = hcal_cell_of(graph, hit);
        float share = row[slot] * graph->hits[hit].energy;
        float weight = logf(fmaxf(share / cell->gathering_threshold, 1));
        total += weight;
        for (uint32_t axis = 0; axis < 3; axis++)
            position[axis] += weight * cell->position[axis];
    }
    assert(total > 0);
    for (uint32_t axis = 0; axis < 3; axis++)
        position[axis] /= total;
}

// True if the cluster moved.
DEVICE bool measure_cluster(const struct sharing *sharing, const struct workspace *space,
                            uint32_t seed, uint32_t round)
{
    struct hcal_cluster *cluster = &space->clusters[seed];
    const struct hcal_hit *hits = sharing->graph.hits;
    const float *row = row_of(space, seed);
    float energy = row[0] * hits[cluster->seed].energy, position[3] = {0, 0, 0};
    ROLLED
    for (uint32_t other = 0; other < space->group.others; other++)
        if (row[1 + other] > 0)
            energy += row[1 + other] * hits[space->others[other]].energy;
    assert(isfinite(energy));
    cluster->energy = energy;

    locate_cluster(sharing, cluster->seed, row, position);
    bool moved = squared_distance(position, cluster->position) > SETTLED_SHIFT * SETTLED_SHIFT;
    for (uint32_t axis = 0; axis < 3; axis++)
        cluster->position[axis] = position[axis];
    if (moved && round + 1 == hcal_group_rounds(&space->group))
        atomicAdd(&sharing->counts->unsettled_clusters, 1U);
    return moved;
}

// One block takes a small group through all its rounds.
KERNEL hcal_cluster_small_groups(struct sharing sharing)
{
    struct workspace space = workspace_of(&sharing, sharing.topology.seeded[blockIdx.x]);
    if (hcal_group_is_large(&space.group))
        return;
    for (uint32_t round = 0; round < hcal_group_rounds(&space.group); round++) {
        FOR_EACH_IN_BLOCK (other, space.group.others)
            share_hit(&sharing.graph, &space, other);
        __syncthreads();
        bool moved = false;
        FOR_EACH_IN_BLOCK (seed, space.group.seeds)
            moved |= measure_cluster(&sharing, &space, seed, round);
        if (!__syncthreads_or(moved) || space.group.seeds == 1)
            break;
    }
}

// The whole grid takes the large groups through half a round: their seeds, or their other hits.
KERNEL hcal_cluster_large_groups(struct sharing sharing, uint32_t round, uint32_t seeds)
{
    FOR_EACH_IN_GRID (hit, sharing.graph.hit_count) {
        struct hcal_member member = sharing.topology.members[hit];
        const struct hcal_group *group = &sharing.topology.groups[member.group];
        if (member.seed != seeds || !hcal_group_is_large(group) ||
            round >= hcal_group_rounds(group))
            continue;
        struct workspace space = workspace_of(&sharing, member.group);
        if (seeds)
            measure_cluster(&sharing, &space, member.rank, round);
        else
            share_hit(&sharing.graph, &space, member.rank);
    }
}

struct hcal_cluster *hcal_make_clusters(const struct hcal_stage *stage,
                                        const struct hcal_topology *topology,
                                        struct hcal_totals totals)
{
    struct queue *queue = stage->queue;
    struct sharing sharing;
    sharing.graph = hcal_graph_of(stage);
    sharing.topology = *topology;
    sharing.counts = stage->device_counts;
    sharing.fraction_capacity = stage->counts.fractions;
    if (defect_on(stage->variant.defects, DEFECT_PF_FRACTIONS))
        sharing.fraction_capacity =
            stage->counts.hits * capacity_shrunk(FIXED_FRACTIONS_PER_HIT,
                                                 LEAST_FIXED_FRACTIONS_PER_HIT,
                                                 stage->variant.capacity_shift);
    sharing.fractions = QUEUE_ARRAY(queue, float, sharing.fraction_capacity);
    sharing.clusters = QUEUE_ARRAY(queue, struct hcal_cluster, stage->counts.clusters);
    sharing.others = QUEUE_ARRAY(queue, uint32_t, totals.others);

    uint32_t blocks = blocks_for(stage->counts.hits, HCAL_THREADS);
    LAUNCH(queue, hcal_reserve_fractions, blocks, HCAL_THREADS, sharing);
    LAUNCH(queue, hcal_cluster_small_groups, stage->counts.groups,
           threads_for(stage->counts.hits / stage->counts.groups, 256), sharing);
    for (uint32_t half = 0; half < 2 * totals.large_rounds; half++)
        LAUNCH(queue, hcal_cluster_large_groups, blocks, HCAL_THREADS, sharing, half / 2, half % 2);
    return sharing.clusters;
}
