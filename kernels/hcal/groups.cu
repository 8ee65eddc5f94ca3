// Seeds, topological clusters ("groups") by lock-free union-find, and the room that they need.
#include "kernels/hcal/neighbours.h"
#include "kernels/runtime/scan.h"

// Only a strictly higher neighbour stops a seed, so on a plateau every hit is one.
KERNEL hcal_find_seeds(struct hcal_graph graph, struct hcal_member *members, uint32_t *parents)
{
    FOR_EACH_IN_GRID (hit, graph.hit_count) {
        const struct hcal_cell *cell = hcal_cell_of(&graph, hit);
        float energy = graph.hits[hit].energy;
        bool seed = energy > cell->seeding_threshold;
        for (uint32_t side = 0; seed && side < HCAL_SIDE_NEIGHBOURS; side++) {
            uint32_t neighbour = hcal_neighbour(&graph, cell, side);
            seed = neighbour == HCAL_NONE || graph.hits[neighbour].energy <= energy;
        }
        members[hit].seed = seed;
        parents[hit] = hit;
    }
}

// A parent is never above its child, so the walk ends. It halves the path as it goes. Other
// threads are changing the parents, so even reading one is atomic.
DEVICE uint32_t find_root(uint32_t *parents, uint32_t hit)
{
    for (;;) {
        uint32_t parent = atomicOr(&parents[hit], 0U);
        if (parent == hit)
            return hit;
        assert(parent < hit);
        uint32_t grandparent = atomicOr(&parents[parent], 0U);
        atomicMin(&parents[hit], grandparent);
        hit = grandparent;
    }
}

DEVICE void join(uint32_t *parents, uint32_t one, uint32_t other)
{
    for (;;) {
        one = find_root(parents, one);
        other = find_root(parents, other);
        uint32_t low = min(one, other), high = max(one, other);
        if (low == high || atomicCAS(&parents[high], high, low) == high)
            return;
    }
}

KERNEL hcal_join_neighbours(struct hcal_graph graph, uint32_t *parents)
{
    FOR_EACH_IN_GRID (hit, graph.hit_count) {
        const struct hcal_cell *cell = hcal_cell_of(&graph, hit);
        for (uint32_t side = 0; side < HCAL_NEIGHBOURS; side++) {
            uint32_t neighbour = hcal_neighbour(&graph, cell, side);
            if (neighbour < hit) // Links are mutual, and HCAL_NONE is above every hit.
                join(parents, hit, neighbour);
        }
    }
}

KERNEL hcal_count_members(uint32_t hit_count, uint32_t *parents, struct hcal_topology topology)
{
    FOR_EACH_IN_GRID (hit, hit_count) {
        struct hcal_member *member = &topology.members[hit];
        member->group = find_root(parents, hit);
        struct hcal_group *group = &topology.groups[member->group];
        member->rank = atomicAdd(member->seed ? &group->seeds : &group->others, 1U);
    }
}

// Each seed reserves a fraction for every hit of its group. A group without one gives no cluster.
KERNEL hcal_measure_groups(uint32_t hit_count, struct hcal_topology topology,
                           struct hcal_counts *counts)
{
    FOR_EACH_IN_GRID (hit, hit_count) {
        struct hcal_group *group = &topology.groups[hit];
        uint32_t fractions = group->seeds * hcal_group_hits(group);
        topology.first_fraction[hit] = fractions;
        if (!fractions)
            continue;
        topology.seeded[atomicAdd(&counts->groups, 1U)] = hit;
        group->first_cluster = atomicAdd(&counts->clusters, group->seeds);
        group->first_other = atomicAdd(&topology.totals->others, group->others);
        atomicAdd(&counts->fractions, fractions);
        if (hcal_group_is_large(group))
            atomicMax(&topology.totals->large_rounds, hcal_group_rounds(group));
    }
}

struct hcal_topology hcal_find_groups(const struct hcal_stage *stage)
{
    struct queue *queue = stage->queue;
    struct hcal_graph graph = hcal_graph_of(stage);
    uint32_t hits = graph.hit_count, blocks = (hits + HCAL_THREADS - 1) / HCAL_THREADS;
    uint32_t *parents = QUEUE_ARRAY(queue, uint32_t, hits);
    struct hcal_topology topology;
    topology.members = QUEUE_ARRAY(queue, struct hcal_member, hits);
    topology.groups = QUEUE_ZEROS(queue, struct hcal_group, hits);
    topology.first_fraction = QUEUE_ARRAY(queue, uint32_t, hits + 1);
    topology.seeded = QUEUE_ARRAY(queue, uint32_t, hits);
    topology.totals = QUEUE_ZEROS(queue, struct hcal_totals, 1);

    LAUNCH(queue, hcal_find_seeds, blocks, HCAL_THREADS, graph, topology.members, parents);
    LAUNCH(queue, hcal_join_neighbours, blocks, HCAL_THREADS, graph, parents);
    LAUNCH(queue, hcal_count_members, blocks, HCAL_THREADS, hits, parents, topology);
    LAUNCH(queue, hcal_measure_groups, blocks, HCAL_THREADS, hits, topology, stage->device_counts);
    queue_scan(queue, topology.first_fraction, hits);
    return topology;
}
