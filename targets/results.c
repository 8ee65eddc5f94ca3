#include "targets/results.h"

#include "core/file.h"
#include "core/result.h"
#include "targets/flight.h"

#include <stdlib.h>
#include <string.h>

// A longer table of counts would crowd all else out of the engine's map.
#define COUNTED_ROWS 64

static struct result result;
static bool has_stage;

static _Noreturn void refuse(const char *misuse)
{
    struct error error;
    fail(&error, "quench_target_results: %s", misuse);
    flight_give_up(&error);
}

static void add_stage(const char *name, const struct quench_column *columns, size_t column_count,
                      double stray_share)
{
    _Static_assert(RESULT_MAX_COLUMNS == 32, "the public header states it");
    if (!name || !columns || !column_count || column_count > RESULT_MAX_COLUMNS)
        refuse("a stage needs a name, and from 1 to 32 columns");
    struct result_stage stage = {.stray_share = stray_share, .column_count = column_count};
    snprintf(stage.name, sizeof stage.name, "%s", name);
    memcpy(stage.event, flight.state->event, sizeof stage.event);
    for (size_t i = 0; i < column_count; i++) {
        struct result_column *column = &stage.columns[i];
        if (!columns[i].name || !(columns[i].absolute >= 0 && columns[i].relative >= 0))
            refuse("a column needs a name, and tolerances of 0 or more");
        snprintf(column->name, sizeof column->name, "%s", columns[i].name);
        column->absolute = columns[i].absolute;
        column->relative = columns[i].relative;
    }
    result_add_stage(&result, &stage);
    has_stage = true;
}

static void add_row(const double *values)
{
    if (!has_stage)
        refuse("a row comes before any stage");
    result_add_row(&result, values);
}

// On a chip, a stage guides the engine by its number of rows, and by each value of a column that is
// called "count".
static struct {
    char name[64];
    uint64_t rows;
    size_t count_column; // from 1; or 0
} counted;

static void count_stage(const char *name, const struct quench_column *columns, size_t column_count,
                        double stray_share)
{
    (void)stray_share;
    if (*counted.name)
        flight_reach(feature_of_count(counted.name, 0, counted.rows));
    counted = (__typeof__(counted)){0};
    snprintf(counted.name, sizeof counted.name, "%s", name ?: "");
    for (size_t i = 0; columns && i < column_count; i++)
        if (strcmp(columns[i].name ?: "", "count") == 0)
            counted.count_column = i + 1;
}

static void count_row(const double *values)
{
    counted.rows++;
    double count = counted.count_column ? values[counted.count_column - 1] : -1;
    if (count >= 0 && count <= UINT32_MAX && counted.rows <= COUNTED_ROWS)
        flight_reach(feature_of_count(counted.name, counted.rows, (uint64_t)count));
}

void results_collect(const struct library *library)
{
    bool is_wanted = flight.state->wants_result;
    if (!library->results || flight.outcome > OUTCOME_WARNING ||
        (!is_wanted && flight.venue == VENUE_VIRTUAL))
        return;
    has_stage = false;
    library->results(is_wanted ? &(struct quench_results){add_stage, add_row}
                               : &(struct quench_results){count_stage, count_row});
    count_stage(NULL, NULL, 0, 0);
    flight_drain();
}

void results_send(void)
{
    if (!result.bytes.size)
        return;
    struct error error;
    char *path = path_join(flight.channel->folder, CHANNEL_RESULT);
    if (!file_write(path, result.bytes.bytes, result.bytes.size, &error))
        flight_give_up(&error);
    free(path);
    result_free(&result);
}
