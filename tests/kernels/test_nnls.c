// The solver is one thread's arithmetic, so these tests call it as plain C.
#include "core/memory.h"
#include "core/random.h"
#include "kernels/runtime/nnls.h"
#include "tests/support/testing.h"

#define MOST NNLS_MOST_UNKNOWNS

struct problem {
    uint32_t count;
    float gram[MOST * MOST], projection[MOST], solution[MOST];
};

// With fewer rows than unknowns, the normal equations are singular.
static struct problem random_problem(struct random *random, uint32_t count, uint32_t rows)
{
    struct problem problem = {.count = count};
    while (rows--) {
        float row[MOST], sample = (float)random_normal(random, 0, 1);
        for (uint32_t i = 0; i < count; i++)
            row[i] = (float)random_normal(random, 0, 1);
        for (uint32_t i = 0; i < count; i++) {
            problem.projection[i] += row[i] * sample;
            for (uint32_t k = 0; k < count; k++)
                problem.gram[i * count + k] += row[i] * row[k];
        }
    }
    return problem;
}

static void no_allowed_step_improves_the_solution(void **state)
{
    struct random random = {1};
    for (uint32_t round = 0; round < 3000; round++) {
        uint32_t count = round % (MOST + 1);
        struct problem fit = random_problem(&random, count, count + 3);
        assert_true(nnls_solve(count, fit.gram, fit.projection, fit.solution));
        for (uint32_t i = 0; i < count; i++) {
            float gradient = fit.projection[i];
            for (uint32_t k = 0; k < count; k++)
                gradient -= fit.gram[i * count + k] * fit.solution[k];
            assert_true(fit.solution[i] >= 0);
            assert_true((fit.solution[i] > 0 ? fabsf(gradient) : gradient) < 1e-3F);
        }
    }
}

static void any_input_gives_finite_values(void **state)
{
    static const float extremes[] = {0, -1, 1e-42F, 3e38F, -3e38F, INFINITY, -INFINITY, NAN};
    struct random random = {2};
    for (uint32_t round = 0; round < 20000; round++) {
        struct problem fit = random_problem(&random, MOST, round % 12);
        for (uint32_t left = round % 7; left > 0; left--) {
            float *place = left % 2 ? &fit.gram[random_below(&random, COUNT_OF(fit.gram))]
                                    : &fit.projection[random_below(&random, MOST)];
            *place = extremes[random_below(&random, COUNT_OF(extremes))];
        }
        nnls_solve(MOST, fit.gram, fit.projection, fit.solution);
        for (uint32_t i = 0; i < MOST; i++)
            assert_true(isfinite(fit.solution[i]) && fit.solution[i] >= 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(no_allowed_step_improves_the_solution),
                                       cmocka_unit_test(any_input_gives_finite_values)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
