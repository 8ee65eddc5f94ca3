// The hits as a graph, for the kernels that group and cluster them.
#pragma once

#include "kernels/hcal/steps.h"
#include "kernels/runtime/portable.h"

struct hcal_graph {
    const struct hcal_cell *cells;
    const struct hcal_hit *hits;
    const uint16_t *hit_of_cell;
    uint32_t hit_count;
};

static inline struct hcal_graph hcal_graph_of(const struct hcal_stage *stage)
{
    struct hcal_graph graph = {stage->conditions.cells, stage->device_hits, stage->hit_of_cell,
                               stage->counts.hits};
    return graph;
}

DEVICE const struct hcal_cell *hcal_cell_of(const struct hcal_graph *graph, uint32_t hit)
{
    return &graph->cells[graph->hits[hit].cell];
}

// The hit on one side of `cell`, or HCAL_NONE.
DEVICE uint32_t hcal_neighbour(const struct hcal_graph *graph, const struct hcal_cell *cell,
                               uint32_t side)
{
    uint32_t neighbour = cell->neighbours[side];
    return neighbour == HCAL_NONE ? HCAL_NONE : graph->hit_of_cell[neighbour];
}
