// A fast fit gives each tuplet a reference helix, and broken lines across and along the beam
// correct it for the hits' errors and for scattering.
#include "kernels/tracks/broken_line.h"
#include "kernels/tracks/circle.h"
#include "kernels/tracks/steps.h"

// The angle, times the momentum in GeV, by which one layer scatters a track that meets it squarely:
// Highland's formula for a little under 2% of a radiation length.
#define SCATTERING 0.0015F

// Stiffer tracks are given the scattering of this pt, so that a kink never has infinite weight.
#define STIFFEST_PT 50.0F

// Added to each hit's variances: 5 um for the placing of its module.
#define ALIGNMENT_VARIANCE 25e-8F

struct fast_fit {
    float curvature;
    float slope; // z against the arc in the transverse plane
};

DEVICE struct point hit_point(const struct pixel_hit *hit)
{
    return point_at(hit->x, hit->y);
}

// The defect. Hits on a line put the centre at infinity, and the arc is then infinity times zero.
DEVICE struct fast_fit fit_by_centre(struct point a, struct point b, struct point c, float rise)
{
    b = point_minus(b, a);
    c = point_minus(c, a);
    float scale = 0.5F / point_cross(b, c), bb = point_dot(b, b), cc = point_dot(c, c);
    struct point centre = point_at((c.y * bb - b.y * cc) * scale, (b.x * cc - c.x * bb) * scale);
    float radius = sqrtf(point_dot(centre, centre));
    float arc = 2 * radius * asinf(fminf(sqrtf(cc) / (2 * radius), 1));
    struct fast_fit fit = {copysignf(1 / radius, scale), rise / arc};
    return fit;
}

DEVICE struct fast_fit fit_by_curvature(struct point a, struct point b, struct point c, float rise)
{
    float curvature = curvature_through(a, b, c);
    struct fast_fit fit = {curvature, rise / arc_over(point_distance(a, c), curvature)};
    return fit;
}

// The helix through the first, middle and last hits.
KERNEL fit_fast(struct track_work work, struct fast_fit *fits)
{
    FOR_EACH_IN_GRID (index, work.tuplet_count) {
        const struct tuplet *tuplet = &work.tuplets[index];
        assert(tuplet->count >= 3 && tuplet->count <= TRACK_MOST_HITS);
        const struct pixel_hit *first = &work.hits[tuplet->hits[0]];
        const struct pixel_hit *last = &work.hits[tuplet->hits[tuplet->count - 1]];
        struct point a = hit_point(first), c = hit_point(last);
        struct point b = hit_point(&work.hits[tuplet->hits[tuplet->count / 2]]);
        struct fast_fit fit = defect_on(work.variant.defects, DEFECT_FIT_NAN)
                                  ? fit_by_centre(a, b, c, last->z - first->z)
                                  : fit_by_curvature(a, b, c, last->z - first->z);
        assert(!isnan(fit.slope));
        fits[index] = fit;
    }
}

// Fills in both projections from the hits, against the fast fit.
DEVICE void project_hits(const struct pixel_hit *hits, const struct tuplet *tuplet,
                         struct circle circle, float slope, struct broken_line *across,
                         struct broken_line *along)
{
    float secant2 = 1 + slope * slope; // 1 / sin^2 theta
    float angle = SCATTERING / track_pt(circle.curvature, STIFFEST_PT), arc = 0;
    struct point previous = circle.start;
    across->count = along->count = tuplet->count;
    across->bends = true;
    along->bends = false;
    ROLLED
    for (uint32_t i = 0; i < tuplet->count; i++) {
        const struct pixel_hit *hit = &hits[tuplet->hits[i]];
        struct point point = hit_point(hit);
        arc += arc_over(point_distance(previous, point), circle.curvature);
        previous = point;
        across->arc[i] = along->arc[i] = arc;
        across->offset[i] = circle_offset(circle, point);
        along->offset[i] = hit->z - hits[tuplet->hits[0]].z - slope * arc;

        // A disk measures the radius, whose error shows in z and, as the track turns, across it.
        bool disk = pixel_layer_of(hit->module) >= PIXEL_BARREL_LAYERS;
        float turn2 = circle.curvature * circle.curvature * point_dot(point, point) / 4;
        across->variance[i] =
            hit->variance_phi + (disk ? turn2 * hit->variance_along : 0) + ALIGNMENT_VARIANCE;
        along->variance[i] = hit->variance_along * (disk ? slope * slope : 1) + ALIGNMENT_VARIANCE;

        float thickness = sqrtf(disk ? secant2 / fmaxf(slope * slope, 1) : secant2);
        across->kink_variance[i] = angle * angle * thickness;
        along->kink_variance[i] = across->kink_variance[i] * secant2;
    }
}

KERNEL fit_broken_lines(struct track_work work, const struct fast_fit *fits)
{
    FOR_EACH_IN_GRID (index, work.tuplet_count) {
        const struct tuplet *tuplet = &work.tuplets[index];
        const struct pixel_hit *first = &work.hits[tuplet->hits[0]];
        struct point last = hit_point(&work.hits[tuplet->hits[tuplet->count - 1]]);
        struct point beam = point_at(BEAM_X, BEAM_Y);
        struct circle circle = circle_between(hit_point(first), last, fits[index].curvature);

        struct broken_line lines[2];
        struct line_fit results[2];
        project_hits(work.hits, tuplet, circle, fits[index].slope, &lines[0], &lines[1]);
        float arc = circle_arc_to(circle, beam);
        ROLLED
        for (uint32_t view = 0; view < 2; view++)
            results[view] = fit_broken_line(&lines[view], arc);

        const struct line_fit *across = &results[0], *along = &results[1];
        circle.start.x -= across->offset * circle.tangent.y;
        circle.start.y += across->offset * circle.tangent.x;
        circle.tangent = point_turned(circle.tangent, across->slope);
        circle.curvature += across->curvature;

        struct track *track = &work.candidates[index];
        track->tuplet = *tuplet;
        track->curvature = circle.curvature;
        track->phi = circle_heading(circle, beam);
        track->impact = circle_offset(circle, beam);
        track->cot_theta = fits[index].slope + along->slope;
        track->z = first->z + along->offset + track->cot_theta * arc;
        track->variance_curvature = across->variance_curvature;
        track->variance_impact = across->variance_at_target;
        track->variance_z = along->variance_at_target;
        track->chi2 = (across->chi2 + along->chi2) / (float)(2 * tuplet->count - 5);
    }
}

void fit_tuplets(struct track_work *work, struct queue *queue)
{
    uint32_t blocks = blocks_for(work->tuplet_count, TRACK_THREADS);
    struct fast_fit *fits = QUEUE_ARRAY(queue, struct fast_fit, work->tuplet_count);
    work->candidates = QUEUE_ARRAY(queue, struct track, work->tuplet_count);
    LAUNCH(queue, fit_fast, blocks, TRACK_THREADS, *work, fits);
    LAUNCH(queue, fit_broken_lines, blocks, TRACK_THREADS, *work, fits);
}
