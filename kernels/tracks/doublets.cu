// Hits are binned in phi, and each is paired with those of inner layers that a track could join.
#include "kernels/runtime/scan.h"
#include "kernels/tracks/steps.h"

#define PHI_BINS 128U
#define PI 3.14159265F

// A doublet leads outwards by at least this, so no two hits of a tuplet coincide in x and y.
#define LEAST_RADIAL_STEP 0.3F

#define LAYER(number) (1U << (number))

// Some pairs skip a layer, so that a gap between modules does not end a track. Their long steps
// would make most of all doublets, so they are for stiffer tracks only.
#define SKIPPING_CURVATURE (GEV_PER_CM_OF_RADIUS / 1.0F)

static __device__ const struct {
    uint32_t adjacent, skipping; // the inner layers that it is paired with
    float least_radius;
} layers[PIXEL_LAYERS] = {
    {0, 0, 2.5F},
    {LAYER(0), 0, 6.2F},
    {LAYER(1), LAYER(0), 10.3F},
    {LAYER(2), LAYER(1), 15.4F},
    {LAYER(0) | LAYER(1) | LAYER(2), 0, 4},
    {LAYER(4), LAYER(0) | LAYER(1), 4},
    {LAYER(5), LAYER(4), 4},
    {LAYER(0) | LAYER(1) | LAYER(2), 0, 4},
    {LAYER(7), LAYER(0) | LAYER(1), 4},
    {LAYER(8), LAYER(7), 4},
};

// Counted on from -pi over any number of turns; the bin proper is this modulo PHI_BINS.
DEVICE uint32_t unwrapped_bin(float phi)
{
    return (uint32_t)((phi + 3 * PI) * (PHI_BINS / (2 * PI)));
}

// One block for each layer. `first_node` gets the start of each bin of each layer, and the total.
KERNEL bin_hits(struct pixel_hits input, uint32_t most, float *phis, struct node *nodes,
                uint32_t *first_node, uint32_t *overflows)
{
    __shared__ uint32_t starts[PHI_BINS];
    uint32_t layer = blockIdx.x, base = 0, count = 0;
    for (uint32_t inner = 0; inner <= layer; inner++) {
        base += count;
        count = input.layer_start[inner + 1] - input.layer_start[inner];
        if (count > most && threadIdx.x == 0)
            atomicOr(overflows, OVERFLOW_LAYER_HITS);
        count = min(count, most);
    }
    uint32_t first_hit = input.layer_start[layer];
    const struct pixel_hit *hits = input.hits + first_hit;

    FOR_EACH_IN_BLOCK (bin, PHI_BINS)
        starts[bin] = 0;
    __syncthreads();
    FOR_EACH_IN_BLOCK (i, count) {
        phis[base + i] = atan2f(hits[i].y - BEAM_Y, hits[i].x - BEAM_X);
        atomicAdd(&starts[unwrapped_bin(phis[base + i]) % PHI_BINS], 1);
    }
    block_scan(starts, PHI_BINS);

    // Each bin collects its own hits, which keeps them in order.
    FOR_EACH_IN_BLOCK (bin, PHI_BINS) {
        uint32_t next = starts[bin], end = bin + 1 < PHI_BINS ? starts[bin + 1] : count;
        first_node[layer * PHI_BINS + bin] = base + next;
        for (uint32_t i = 0; next < end; i++) {
            assert(i < count);
            if (unwrapped_bin(phis[base + i]) % PHI_BINS != bin)
                continue;
            float x = hits[i].x - BEAM_X, y = hits[i].y - BEAM_Y, r = sqrtf(x * x + y * y);
            struct node node = {x, y, hits[i].z, r, phis[base + i], first_hit + i};
            nodes[base + next++] = node;
        }
    }
    if (layer == PIXEL_LAYERS - 1 && threadIdx.x == 0)
        first_node[PIXEL_LAYERS * PHI_BINS] = base + count;
}

// The most that a wanted track turns in azimuth between two radii.
DEVICE float phi_reach(float inner, float outer, float curvature)
{
    return (outer - inner) * (curvature / 2 + MOST_IMPACT / (inner * outer));
}

DEVICE bool may_join(const struct node *inner, const struct node *outer, float curvature)
{
    float step = outer->r - inner->r, turn = fabsf(outer->phi - inner->phi);
    return step > LEAST_RADIAL_STEP &&
           fabsf(inner->z * outer->r - outer->z * inner->r) < MOST_Z * step &&
           fminf(turn, 2 * PI - turn) < phi_reach(inner->r, outer->r, curvature);
}

struct pairing {
    const struct node *nodes;
    const uint32_t *first_node;
    uint32_t outer, most_partners;
    uint32_t count, most;
    struct doublet *found; // NULL only counts
    uint32_t overflows;
};

DEVICE void pair_with_layer(struct pairing *pairing, uint32_t layer, float curvature)
{
    struct node outer = pairing->nodes[pairing->outer];
    float reach = phi_reach(layers[layer].least_radius, outer.r, curvature);
    uint32_t tried = 0, last = unwrapped_bin(outer.phi + reach);
    for (uint32_t bin = unwrapped_bin(outer.phi - reach); bin <= last; bin++) {
        const uint32_t *range = &pairing->first_node[layer * PHI_BINS + bin % PHI_BINS];
        for (uint32_t inner = range[0], end = range[1]; inner < end; inner++) {
            if (tried++ == pairing->most_partners) {
                pairing->overflows |= OVERFLOW_PARTNERS;
                return;
            }
            if (!may_join(&pairing->nodes[inner], &outer, curvature))
                continue;
            if (pairing->count == pairing->most) {
                pairing->overflows |= OVERFLOW_HIT_DOUBLETS;
                return;
            }
            struct doublet doublet = {inner, pairing->outer};
            if (pairing->found)
                pairing->found[pairing->count] = doublet;
            pairing->count++;
        }
    }
}

// Runs twice: to count into `first_doublet` while there are no doublets yet, and then to fill.
KERNEL pair_hits(struct track_work work, const uint32_t *first_node)
{
    FOR_EACH_IN_GRID (outer, work.node_count) {
        struct pairing pairing = {
            work.nodes, first_node, outer, work.most.partners, 0, work.most.doublets_per_hit,
            NULL,       0};
        if (work.doublets) {
            uint32_t first = min(work.first_doublet[outer], work.doublet_count);
            pairing.most = min(work.first_doublet[outer + 1], work.doublet_count) - first;
            pairing.found = work.doublets + first;
        }
        // The nearest layer first, so that a full list keeps the pairs that matter most.
        uint32_t own = pixel_layer_of(work.hits[work.nodes[outer].hit].module);
        for (uint32_t layer = own; layer-- > 0 && pairing.most > 0;) {
            bool skips = layers[own].skipping & LAYER(layer);
            if (skips || layers[own].adjacent & LAYER(layer))
                pair_with_layer(&pairing, layer, skips ? SKIPPING_CURVATURE : MOST_CURVATURE);
        }

        if (work.doublets) {
            assert(pairing.count == pairing.most);
            continue;
        }
        work.first_doublet[outer] = pairing.count;
        if (pairing.overflows)
            atomicOr(work.overflows, pairing.overflows);
    }
}

void find_doublets(struct track_work *work, struct queue *queue, const struct pixel_hits *hits)
{
    for (uint32_t layer = 0; layer < PIXEL_LAYERS; layer++)
        work->node_count +=
            min(hits->layer_start[layer + 1] - hits->layer_start[layer], work->most.hits_per_layer);
    uint32_t count = work->node_count, blocks = blocks_for(count, TRACK_THREADS);
    float *phis = QUEUE_ARRAY(queue, float, count);
    uint32_t *first_node = QUEUE_ARRAY(queue, uint32_t, PIXEL_LAYERS * PHI_BINS + 1);
    work->nodes = QUEUE_ARRAY(queue, struct node, count);
    work->first_doublet = QUEUE_ARRAY(queue, uint32_t, count + 1);
    LAUNCH(queue, bin_hits, PIXEL_LAYERS, threads_for(count / PIXEL_LAYERS / 4, PHI_BINS), *hits,
           work->most.hits_per_layer, phis, work->nodes, first_node, work->overflows);
    LAUNCH(queue, pair_hits, blocks, TRACK_THREADS, *work, first_node);

    work->doublet_count = wait_for_room(work, queue, work->first_doublet, count,
                                        work->most.doublets, OVERFLOW_DOUBLETS);
    if (work->doublet_count == 0)
        return;
    work->doublets = QUEUE_ARRAY(queue, struct doublet, work->doublet_count);
    LAUNCH(queue, pair_hits, blocks, TRACK_THREADS, *work, first_node);
}
