// Non-negative least squares for one thread, by the active-set method of Lawson and Hanson:
// the x >= 0 that minimises |Ax - y|, from the normal equations A'A and A'y.
#pragma once

#include "kernels/runtime/portable.h"

#define NNLS_MOST_UNKNOWNS 10

// Rounding can make the method cycle, so its steps are counted.
#define NNLS_STEPS_PER_UNKNOWN 4

// What is left of a pivot or a gradient below this share of its first value is rounding.
#define NNLS_TOLERANCE 1e-5F

// Anything larger, like a NaN, counts as a failed solve.
#define NNLS_LARGEST 1e30F

struct nnls {
    uint32_t count;
    const float *gram;
    const float *projection;
    float *solution;
    uint32_t positive; // one bit for each unknown that is free to leave zero
    uint32_t barred;   // those that added nothing to the others, and stay at zero
};

// Solves for the positive unknowns alone, by Cholesky's method. False if they are not independent.
DEVICE bool nnls_solve_positive(const struct nnls *fit, float *trial)
{
    float lower[NNLS_MOST_UNKNOWNS * (NNLS_MOST_UNKNOWNS + 1) / 2], values[NNLS_MOST_UNKNOWNS];
    uint32_t unknowns[NNLS_MOST_UNKNOWNS], size = 0;
    ROLLED
    for (uint32_t unknown = 0; unknown < fit->count; unknown++) {
        trial[unknown] = 0;
        if (!(fit->positive >> unknown & 1))
            continue;
        unknowns[size] = unknown;
        const float *gram = fit->gram + unknown * fit->count;
        float *row = lower + size * (size + 1) / 2;
        float pivot = gram[unknown], value = fit->projection[unknown];
        ROLLED
        for (uint32_t column = 0; column < size; column++) {
            const float *above = lower + column * (column + 1) / 2;
            float entry = gram[unknowns[column]];
            ROLLED
            for (uint32_t k = 0; k < column; k++)
                entry -= row[k] * above[k];
            row[column] = entry / above[column];
            pivot -= row[column] * row[column];
            value -= row[column] * values[column];
        }
        if (!(pivot > NNLS_TOLERANCE * fabsf(gram[unknown])))
            return false;
        row[size] = sqrtf(pivot);
        values[size] = value / row[size];
        size++;
    }
    ROLLED
    while (size--) {
        const float *row = lower + size * (size + 1) / 2;
        float value = values[size] / row[size];
        if (!(fabsf(value) < NNLS_LARGEST))
            return false;
        trial[unknowns[size]] = value;
        ROLLED
        for (uint32_t k = 0; k < size; k++)
            values[k] -= row[k] * value;
    }
    return true;
}

// The unknown at zero whose rise would help most; `count` if none would.
DEVICE uint32_t nnls_steepest(const struct nnls *fit)
{
    uint32_t best = fit->count;
    float steepest = 0;
    ROLLED
    for (uint32_t unknown = 0; unknown < fit->count; unknown++) {
        if ((fit->positive | fit->barred) >> unknown & 1)
            continue;
        float gradient = fit->projection[unknown];
        ROLLED
        for (uint32_t k = 0; k < fit->count; k++)
            gradient -= fit->gram[unknown * fit->count + k] * fit->solution[k];
        if (gradient > steepest && gradient > NNLS_TOLERANCE * fabsf(fit->projection[unknown])) {
            steepest = gradient;
            best = unknown;
        }
    }
    return best;
}

// Moves toward `trial` until an unknown meets zero, and holds that one there. True on arrival.
DEVICE bool nnls_advance(struct nnls *fit, const float *trial)
{
    uint32_t blocking = fit->count;
    float reach = 1;
    ROLLED
    for (uint32_t unknown = 0; unknown < fit->count; unknown++) {
        float now = fit->solution[unknown];
        if (trial[unknown] < 0 && now <= reach * (now - trial[unknown])) {
            reach = now / (now - trial[unknown]);
            blocking = unknown;
        }
    }
    ROLLED
    for (uint32_t unknown = 0; unknown < fit->count; unknown++) {
        float value = (1 - reach) * fit->solution[unknown] + reach * trial[unknown];
        fit->solution[unknown] = unknown != blocking && value > 0 ? value : 0;
    }
    fit->positive &= ~(1U << blocking);
    return blocking == fit->count;
}

// `gram` is A'A, whole, in `count` rows of `count`; `projection` is A'y. Whatever they hold, the
// solution is finite and not negative. False if the steps ran out before the minimum was reached.
DEVICE bool nnls_solve(uint32_t count, const float *gram, const float *projection, float *solution)
{
    assert(count <= NNLS_MOST_UNKNOWNS);
    struct nnls fit = {count, gram, projection, solution, 0, 0};
    ROLLED
    for (uint32_t unknown = 0; unknown < count; unknown++)
        solution[unknown] = 0;

    bool arrived = true;
    ROLLED
    for (uint32_t step = 0; step <= NNLS_STEPS_PER_UNKNOWN * count; step++) {
        uint32_t entering = arrived ? nnls_steepest(&fit) : count;
        if (arrived && entering == count)
            return true;
        float trial[NNLS_MOST_UNKNOWNS];
        fit.positive |= arrived ? 1U << entering : 0;
        if (nnls_solve_positive(&fit, trial) && (!arrived || trial[entering] > 0)) {
            arrived = nnls_advance(&fit, trial);
        } else if (arrived) {
            fit.positive &= ~(1U << entering);
            fit.barred |= 1U << entering;
        } else {
            return false;
        }
    }
    return false;
}
