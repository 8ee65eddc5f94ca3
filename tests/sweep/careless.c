// A target that reports every failed call. After one of them it leaks, and after another its next
// event is wrong.
#include <cuda_runtime_api.h>
#include <quench/target.h>

static int sum, result;

void quench_target_reset(void)
{
    sum = 0;
}

const char *quench_target_event(const struct quench_event *event)
{
    int *number;
    if (cudaMalloc((void **)&number, sizeof *number))
        return "no memory";
    if (cudaMemset(number, 0, sizeof *number))
        return "cannot clear";
    sum += 5;
    if (cudaFree(number))
        return "cannot free";
    result = sum;
    sum = 0;
    return NULL;
}

void quench_target_results(const struct quench_results *results)
{
    results->stage("total", &(struct quench_column){"sum"}, 1, 0);
    results->row(&(double){result});
}
