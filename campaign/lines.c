#include "campaign/lines.h"

#include "core/memory.h"
#include "core/process.h"
#include "triage/coverage/stored.h"
#include "triage/document.h"

#include <time.h>

// Between two saves lie this many times what the last one took, within limits.
#define REST_FACTOR 200
#define LEAST_REST_SECONDS 1
#define MOST_REST_SECONDS 60

bool lines_open(struct lines *lines, const struct store *store, const char *build,
                struct error *error)
{
    struct timespec now;
    // A chip counts no lines.
    if (store->target.placement.venue != VENUE_VIRTUAL)
        return true;
    clock_gettime(CLOCK_REALTIME, &now);
    if (!coverage_read_home(store->home, &lines->earlier, error))
        return false;
    lines->store = store;
    lines->heading = json_pack("{si ss sf}", "version", COVERAGE_VERSION, "build", build, "since",
                               (double)now.tv_sec + (double)now.tv_nsec / 1e9);
    return true;
}

static bool save(struct lines *lines, struct error *error)
{
    json_t *present = counting_read(&lines->counting, error), *coverage = json_copy(lines->heading);
    bool done = json_object_update_new(coverage, present) == 0;
    coverage_add_if_same_build(coverage, lines->earlier);
    done = done && document_write(lines->store->home, COVERAGE_FILE, json_incref(coverage), error);
    json_decref(coverage);
    return done;
}

bool lines_tend(struct lines *lines, struct error *error)
{
    double start = monotonic_seconds();
    if (!lines->store || start < lines->due)
        return true;
    bool done = save(lines, error);
    double rest = (monotonic_seconds() - start) * REST_FACTOR;
    lines->due = start + MIN(MAX(rest, LEAST_REST_SECONDS), MOST_REST_SECONDS);
    return done;
}

bool lines_finish(struct lines *lines, struct error *error)
{
    return !lines->store || (save(lines, error) && coverage_publish(lines->store, error));
}

void lines_close(struct lines *lines)
{
    counting_close(&lines->counting);
    json_decref(lines->heading);
    json_decref(lines->earlier);
    *lines = (struct lines){0};
}
