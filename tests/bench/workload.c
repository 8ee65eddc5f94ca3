// workload NAME COUNT: the microseconds of CPU that one piece of work takes, the process's peak of
// memory in kB, and a sum of the results. NAME is a scenario, of which COUNT events are
// reconstructed, or a shape of kernel, which gets COUNT values. It is built against each way of
// running kernels. Settings: OCCUPANCY, for a scenario with a laser; ONCE, for a single round.
#include "core/memory.h"
#include "corpus/simulator/simulate.h"
#include "kernels/pipeline.h"
#include "tests/bench/shapes.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

// The fastest round counts, since the first compiles and other work can only slow one down.
#define LEAST_ROUNDS 2
#define LEAST_SECONDS 0.5

static const struct shape {
    const char *name;
    void (*queue)(struct queue *queue, const uint32_t *values, uint32_t *results, uint32_t count);
} shapes[] = {{"divergent", queue_divergent},
              {"barrier-heavy", queue_barrier_heavy},
              {"memory-bound", queue_memory_bound}};

struct rounds {
    unsigned count;
    double started, best, total;
};

static double cpu_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static bool next_round(struct rounds *rounds)
{
    double seconds = cpu_seconds() - rounds->started;
    if (rounds->count == 1 || seconds < rounds->best)
        rounds->best = seconds;
    if (rounds->count > 1)
        rounds->total += seconds;
    rounds->started = cpu_seconds();
    if (getenv("ONCE"))
        return !rounds->count++;
    return rounds->count++ < LEAST_ROUNDS || rounds->total < LEAST_SECONDS;
}

static void report(double seconds, uint64_t sum)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%.0f %ld %" PRIu64 "\n", seconds * 1e6, usage.ru_maxrss, sum);
}

static void require(bool good, const char *message)
{
    if (good)
        return;
    fprintf(stderr, "workload: %s\n", message);
    exit(EXIT_FAILURE);
}

static void time_shape(const struct shape *shape, uint32_t count)
{
    require(count % 1024 == 0, "a shape takes a multiple of 1,024 values");
    struct allocator allocator = {0};
    struct queue queue;
    queue_open(&queue, &allocator);
    uint32_t *host = memory_allocate(count, sizeof *host);
    struct random random = {1};
    for (uint32_t i = 0; i < count; i++)
        host[i] = (uint32_t)random_next(&random);
    const uint32_t *values = QUEUE_UPLOAD(&queue, uint32_t, host, count);
    uint32_t *results = QUEUE_ARRAY(&queue, uint32_t, count);

    struct rounds rounds = {0};
    while (next_round(&rounds)) {
        shape->queue(&queue, values, results, count);
        require(queue_wait(&queue), queue.failure);
    }
    const uint32_t *back = QUEUE_DOWNLOAD(&queue, uint32_t, results, count);
    require(queue_wait(&queue), queue.failure);
    uint64_t sum = 0;
    for (uint32_t i = 0; i < count; i++)
        sum = sum * 31 + back[i];
    report(rounds.best, sum);
    free(host);
    queue_close(&queue);
    allocator_trim(&allocator);
}

static void time_scenario(const struct scenario *scenario, uint32_t count)
{
    struct pipeline_error error;
    struct pipeline *pipeline =
        pipeline_open(&(struct pipeline_settings){.detectors = PIPELINE_ALL}, &error);
    require(pipeline, error.message);
    struct event *events = memory_allocate(count, sizeof *events);
    struct simulation_settings settings = DEFAULT_SIMULATION_SETTINGS;
    const char *occupancy = getenv("OCCUPANCY");
    if (occupancy)
        settings.occupancy = strtod(occupancy, NULL);
    for (uint32_t i = 0; i < count; i++)
        simulate(scenario, &settings, 1, i + 1, &events[i], NULL);

    struct rounds rounds = {0};
    uint64_t sum = 0;
    while (next_round(&rounds)) {
        sum = 0;
        for (uint32_t i = 0; i < count; i++) {
            struct quench_event view = event_view(&events[i]);
            require(pipeline_run(pipeline, &view, &error), error.message);
            const struct pipeline_results *results = pipeline_results(pipeline);
            sum += results->pixel.counts.digis + results->hcal.counts.clusters;
            event_view_free(&view);
        }
    }
    report(rounds.best / count, sum);
    for (uint32_t i = 0; i < count; i++)
        event_free(&events[i]);
    free(events);
    pipeline_close(pipeline);
}

int main(int argument_count, char **arguments)
{
    uint32_t count = argument_count == 3 ? (uint32_t)strtoul(arguments[2], NULL, 10) : 0;
    require(count, "give a scenario or a shape, and a count");
    for (const struct shape *shape = shapes; shape < shapes + COUNT_OF(shapes); shape++)
        if (strcmp(shape->name, arguments[1]) == 0) {
            time_shape(shape, count);
            return EXIT_SUCCESS;
        }
    const struct scenario *scenario = scenario_find(arguments[1]);
    require(scenario, "there is no such scenario or shape");
    time_scenario(scenario, count);
    return EXIT_SUCCESS;
}
