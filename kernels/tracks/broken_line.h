// The broken-line fit (V. Blobel, Nucl. Instrum. Meth. A 566 (2006) 14), in one projection.
//
// The unknowns are the track's offsets from a reference curve at each hit and, where it may bend,
// a correction to the curvature. Each hit measures its offset, and each inner hit measures the
// kink there as zero, to within the scattering angle.
#pragma once

#include "kernels/runtime/portable.h"
#include "kernels/tracks/tracks.h"

#define MOST_UNKNOWNS (TRACK_MOST_HITS + 1)

struct broken_line {
    uint32_t count;
    bool bends;
    float arc[TRACK_MOST_HITS]; // along the reference, from 0 and strictly rising
    float offset[TRACK_MOST_HITS];
    float variance[TRACK_MOST_HITS];
    float kink_variance[TRACK_MOST_HITS];
};

// What to add to the reference at the first hit, and how well the track is known at `target`.
struct line_fit {
    float offset, slope, curvature;
    float variance_at_target, variance_curvature;
    float chi2;
};

// Stiff tracks make the kinks far heavier than the hits, hence doubles. The matrix is a packed
// lower triangle.
struct normal_equations {
    uint32_t size;
    double matrix[MOST_UNKNOWNS * (MOST_UNKNOWNS + 1) / 2];
    double right[MOST_UNKNOWNS];
};

DEVICE double *matrix_row(struct normal_equations *equations, uint32_t row)
{
    return &equations->matrix[row * (row + 1) / 2];
}

// The kink at an inner hit, as factors of the offsets before, at and after it and of the curvature.
DEVICE void kink_factors(const struct broken_line *line, uint32_t hit, double factors[4])
{
    double before = line->arc[hit] - line->arc[hit - 1],
           after = line->arc[hit + 1] - line->arc[hit];
    factors[0] = 1 / before;
    factors[2] = 1 / after;
    factors[1] = -factors[0] - factors[2];
    factors[3] = -(before + after) / 2;
}

DEVICE void build_equations(const struct broken_line *line, struct normal_equations *equations)
{
    equations->size = line->count + line->bends;
    ROLLED
    for (uint32_t i = 0; i < equations->size; i++) {
        double *row = matrix_row(equations, i);
        ROLLED
        for (uint32_t column = 0; column < i; column++)
            row[column] = 0;
        row[i] = i < line->count ? 1 / line->variance[i] : 0;
        equations->right[i] = i < line->count ? row[i] * line->offset[i] : 0;
    }
    ROLLED
    for (uint32_t hit = 1; hit + 1 < line->count; hit++) {
        double factors[4], weight = 1 / line->kink_variance[hit];
        uint32_t unknowns[4] = {hit - 1, hit, hit + 1, line->count};
        kink_factors(line, hit, factors);
        ROLLED
        for (uint32_t i = 0; i < 3U + line->bends; i++) {
            ROLLED
            for (uint32_t k = 0; k <= i; k++)
                matrix_row(equations, unknowns[i])[unknowns[k]] += weight * factors[i] * factors[k];
        }
    }
}

// Divides the first `size` values by the Cholesky factor, and gives their sum of squares.
DEVICE double substitute_forward(struct normal_equations *equations, double *values, uint32_t size)
{
    double squares = 0;
    ROLLED
    for (uint32_t i = 0; i < size; i++) {
        const double *row = matrix_row(equations, i);
        double value = values[i];
        ROLLED
        for (uint32_t k = 0; k < i; k++)
            value -= row[k] * values[k];
        values[i] = value /= row[i];
        squares += value * value;
    }
    return squares;
}

// Leaves the Cholesky factor in `matrix` and the solution in `right`. Gives the fall in chi-square.
DEVICE double solve_equations(struct normal_equations *equations)
{
    ROLLED
    for (uint32_t i = 0; i < equations->size; i++) {
        double *row = matrix_row(equations, i);
        double pivot = row[i] - substitute_forward(equations, row, i);
        assert(pivot > 0);
        row[i] = sqrt(pivot);
    }
    double fall = substitute_forward(equations, equations->right, equations->size);
    ROLLED
    for (uint32_t i = equations->size; i-- > 0;) {
        const double *row = matrix_row(equations, i);
        equations->right[i] /= row[i];
        ROLLED
        for (uint32_t k = 0; k < i; k++)
            equations->right[k] -= row[k] * equations->right[i];
    }
    return fall;
}

// `target` is an arc before the first hit.
DEVICE struct line_fit fit_broken_line(const struct broken_line *line, float target)
{
    struct normal_equations equations;
    build_equations(line, &equations);
    double chi2 = 0;
    ROLLED
    for (uint32_t hit = 0; hit < line->count; hit++)
        chi2 += equations.right[hit] * line->offset[hit];
    chi2 -= solve_equations(&equations);

    // The offset at the target is linear in the unknowns; scattering in the first layer adds to
    // its variance.
    double step = line->arc[1], factors[MOST_UNKNOWNS] = {1 - target / step, target / step};
    factors[line->count] = target * (target - step) / 2;
    double variance = substitute_forward(&equations, factors, equations.size);

    const double *solution = equations.right;
    double curvature = line->bends ? solution[line->count] : 0;
    double root = line->bends ? 1 / matrix_row(&equations, line->count)[line->count] : 0;
    struct line_fit fit = {
        .offset = (float)solution[0],
        .slope = (float)((solution[1] - solution[0]) / step - curvature * step / 2),
        .curvature = (float)curvature,
        .variance_at_target = (float)variance + target * target * line->kink_variance[0],
        .variance_curvature = (float)(root * root),
        .chi2 = fmaxf((float)chi2, 0),
    };
    return fit;
}
