#include "campaign/engine.h"
#include "core/memory.h"

#include <stdlib.h>
#include <string.h>

#define QUEUE "queue"
#define EDGES_MARK " cov: "
#define LOG_TAIL 4096

static const char *const options[] = {
    // Inputs differ a hundredfold in cost, and the cheap ones teach as much.
    "-entropic=1",
    "-entropic_scale_per_exec_time=1",
    // The command watches memory itself, and has the input of every crash.
    "-rss_limit_mb=0",
    "-report_slow_units=1000000",
    "-detect_leaks=0",
    "-print_funcs=0",
    "-reload=1",
    "-create_missing_dirs=1",
};

static bool prepare(struct engine_launch *launch, struct error *error)
{
    if (launch->target->program.count)
        return fail_unsupported(error, "libFuzzer calls a function again and again in one process, "
                                       "and a plain program has only main; use --engine afl");
    struct path_list *arguments = &launch->arguments;
    path_list_add(arguments, "%s", launch->command.paths[0]);
    for (size_t i = 0; i < COUNT_OF(options); i++)
        path_list_add(arguments, "%s", options[i]);
    // An event is large from the start, and filling a detector is the point. The mutator stacks
    // changes itself: going on from a mutant would repeat its fault or its cost. Bytes get the
    // values that libFuzzer has without a custom mutator.
    path_list_add(arguments, "-len_control=%d", launch->detectors ? 0 : 100);
    path_list_add(arguments, "-mutate_depth=%d", launch->detectors ? 1 : 5);
    path_list_add(arguments, "-seed=%u", MAX(launch->seed, 1));
    path_list_add(arguments, "-max_len=%zu", FUZZ_INPUT_LIMIT);
    path_list_add(arguments, "-timeout=%.0f", engine_seconds(launch->target));
    path_list_add(arguments, "-exact_artifact_path=%s/last-crash", launch->scratch);
    path_list_add(arguments, "%s/" QUEUE, launch->scratch);
    path_list_add(arguments, "%s/" ENGINE_INPUTS, launch->scratch);
    return true;
}

// "#4096  NEW    cov: 1530 ft: 7042 corp: ..."
static uint64_t count_edges(const char *log)
{
    char *tail = file_read_tail(log, LOG_TAIL);
    uint64_t edges = 0;
    for (char *mark = tail; (mark = strstr(mark, EDGES_MARK));) {
        uint64_t count = strtoull(mark + strlen(EDGES_MARK), &mark, 10);
        edges = MAX(edges, count);
    }
    free(tail);
    return edges;
}

const struct engine libfuzzer_engine = {
    .name = "libfuzzer",
    .queue = QUEUE,
    .forgets_queue = true,
    .inbox = QUEUE,
    .offer_mark = ENGINE_OFFER,
    .crash_folders = (const char *const[]){NULL},
    .prepare = prepare,
    .count_edges = count_edges,
};
