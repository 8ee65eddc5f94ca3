#include "core/crowding.h"

#include "core/file.h"
#include "core/memory.h"
#include "core/process.h"
#include "core/text.h"

#include <stdlib.h>

#define LOOK_SECONDS 0.25

static struct crowding look(int process)
{
    struct crowding now = {.process = process, .at = monotonic_seconds()};
    struct path_list threads = {0};
    char *folder = text_format("/proc/%d/task", process);
    file_list(folder, &threads, &(struct error){0});
    for (size_t i = 0; i < threads.count; i++) {
        char *path = path_join(threads.paths[i], "schedstat");
        char *nanoseconds = file_read_tail(path, 128), *next;
        now.ran += (double)strtoull(nanoseconds, &next, 10) / 1e9;
        now.waited += (double)strtoull(next, NULL, 10) / 1e9;
        free(nanoseconds);
        free(path);
    }
    path_list_free(&threads);
    free(folder);
    return now;
}

// Threads that only wait for each other's core lose nothing.
double crowding_take(struct crowding *crowding, int process)
{
    const struct crowding last = *crowding;
    if (monotonic_seconds() - last.at < LOOK_SECONDS)
        return 0;
    *crowding = look(process);
    double passed = crowding->at - last.at;
    double spare = passed - MAX(crowding->ran - last.ran, passed / MOST_STRETCH);
    return last.process == process ? MAX(MIN(crowding->waited - last.waited, spare), 0) : 0;
}
