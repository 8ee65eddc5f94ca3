#include "core/result.h"

#include "core/file.h"
#include "core/json.h"
#include "core/memory.h"
#include "core/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define RESULT_LIMIT ((size_t)4 << 30)

static struct result_stage *stage_at(const struct result *result, size_t offset)
{
    return offset < result->bytes.size ? (struct result_stage *)(result->bytes.bytes + offset)
                                       : NULL;
}

static double *row_at(const struct result_stage *stage, uint64_t row)
{
    return (double *)(stage + 1) + row * stage->column_count;
}

static size_t stage_size(const struct result_stage *stage)
{
    return sizeof *stage + stage->row_count * stage->column_count * sizeof(double);
}

void result_add_stage(struct result *result, const struct result_stage *stage)
{
    result->last_stage = result->bytes.size;
    buffer_append(&result->bytes, stage, sizeof *stage);
}

void result_add_row(struct result *result, const double *values)
{
    struct result_stage *stage = stage_at(result, result->last_stage);
    stage->row_count++;
    buffer_append(&result->bytes, values, stage->column_count * sizeof *values);
}

// NaN comes last.
static int compare_values(double a, double b)
{
    return isnan(a) || isnan(b) ? !isnan(b) - !isnan(a) : (a > b) - (a < b);
}

static int compare_rows(const void *first, const void *second, void *context)
{
    const struct result_stage *stage = context;
    const double *a = first, *b = second;
    int order = 0;
    for (size_t i = 0; !order && i < stage->column_count; i++)
        order = compare_values(a[i], b[i]);
    return order;
}

// A target that has gone wrong may have written anything.
static bool tidy_stage(struct result_stage *stage, size_t room)
{
    if (room < sizeof *stage || !stage->column_count || stage->column_count > RESULT_MAX_COLUMNS)
        return false;
    size_t row_size = stage->column_count * sizeof(double);
    if (stage->row_count > (room - sizeof *stage) / row_size)
        return false;
    stage->name[sizeof stage->name - 1] = stage->event[sizeof stage->event - 1] = 0;
    for (size_t i = 0; i < stage->column_count; i++)
        stage->columns[i].name[sizeof stage->columns[i].name - 1] = 0;
    qsort_r(row_at(stage, 0), stage->row_count, row_size, compare_rows, stage);
    return true;
}

bool result_read(const char *path, struct result *result, struct error *error)
{
    *result = (struct result){0};
    if (file_exists(path) && !file_read(path, RESULT_LIMIT, &result->bytes, error))
        return false;
    struct result_stage *stage;
    for (size_t offset = 0; (stage = stage_at(result, offset)); offset += stage_size(stage))
        if (!tidy_stage(stage, result->bytes.size - offset))
            return fail(error, "%s: the stage at byte %zu is damaged", path, offset);
    return true;
}

static bool values_agree(const struct result_column *column, double a, double b)
{
    return compare_values(a, b) == 0 ||
           (isfinite(a) && isfinite(b) &&
            fabs(a - b) <= column->absolute + column->relative * fmax(fabs(a), fabs(b)));
}

// 0 if the rows agree; else the order of the first values that do not.
static int match_rows(const struct result_stage *stage, const double *a, const double *b)
{
    for (size_t i = 0; i < stage->column_count; i++)
        if (!values_agree(&stage->columns[i], a[i], b[i]))
            return compare_values(a[i], b[i]);
    return 0;
}

// The rows of one side that the other lacks.
struct strays {
    uint64_t count;
    const double *first;
};

static void add_stray(struct strays *strays, const double *row)
{
    if (!strays->count++)
        strays->first = row;
}

static void describe_strays(const struct result_stage *stage, const struct strays *strays,
                            const char *state, struct buffer *text)
{
    buffer_print(text, "%s %" PRIu64 " of %" PRIu64 " row%s", state, strays->count,
                 COUNTED(stage->row_count));
    for (size_t i = 0; strays->first && i < stage->column_count; i++)
        buffer_print(text, "%s%s %.10g", i ? ", " : " (", stage->columns[i].name, strays->first[i]);
    buffer_print(text, "%s", strays->count > 1 ? "; ...)" : strays->count ? ")" : "");
}

// Gives the count of the side that has more.
static uint64_t find_strays(const struct result_stage *ours, const struct result_stage *theirs,
                            struct strays *gained, struct strays *lost)
{
    for (uint64_t i = 0, j = 0; i < ours->row_count || j < theirs->row_count;) {
        const double *a = row_at(ours, i), *b = row_at(theirs, j);
        int order = i == ours->row_count ? 1 : j == theirs->row_count ? -1 : match_rows(ours, a, b);
        if (order < 0)
            add_stray(gained, a);
        if (order > 0)
            add_stray(lost, b);
        i += order <= 0;
        j += order >= 0;
    }
    return MAX(gained->count, lost->count);
}

static bool stages_agree(const struct result_stage *ours, const struct result_stage *theirs,
                         bool loosely, struct buffer *text)
{
    struct strays gained = {0}, lost = {0};
    uint64_t strays = find_strays(ours, theirs, &gained, &lost);
    double allowance = ours->stray_share * (double)MAX(theirs->row_count, loosely);
    if (!strays || (loosely ? (double)(strays - 1) < allowance : (double)strays <= allowance))
        return true;
    describe_strays(theirs, &lost, "it loses", text);
    describe_strays(ours, &gained, " and gains", text);
    return false;
}

static const struct result_stage *compare(const struct result *result,
                                          const struct result *reference, bool loosely,
                                          struct buffer *text)
{
    for (size_t i = 0, j = 0; stage_at(result, i) || stage_at(reference, j);) {
        const struct result_stage *ours = stage_at(result, i), *theirs = stage_at(reference, j);
        if (!ours || !theirs || strcmp(ours->name, theirs->name) != 0 ||
            ours->column_count != theirs->column_count) {
            buffer_print(text, "only one of the runs has this stage");
            return theirs ? theirs : ours;
        }
        if (!stages_agree(ours, theirs, loosely, text))
            return ours;
        i += stage_size(ours);
        j += stage_size(theirs);
    }
    return NULL;
}

const struct result_stage *result_compare(const struct result *result,
                                          const struct result *reference, struct buffer *text)
{
    return compare(result, reference, false, text);
}

const struct result_stage *result_compare_loosely(const struct result *result,
                                                  const struct result *reference,
                                                  struct buffer *text)
{
    return compare(result, reference, true, text);
}

void result_tally(const struct result *result, const struct result *reference, json_t *stages)
{
    const struct result_stage *ours, *theirs;
    for (size_t i = 0, j = 0; (ours = stage_at(result, i)) && (theirs = stage_at(reference, j));
         i += stage_size(ours), j += stage_size(theirs)) {
        char *name = text_printable(ours->name);
        const json_t *earlier = json_object_get(stages, name);
        uint64_t rows = json_get_count(earlier, "rows") + theirs->row_count;
        uint64_t strays = json_get_count(earlier, "strays") +
                          find_strays(ours, theirs, &(struct strays){0}, &(struct strays){0});
        json_object_set_new(
            stages, name,
            json_pack("{sI sI}", "rows", (json_int_t)rows, "strays", (json_int_t)strays));
        free(name);
    }
}

struct result result_of_same_events(const struct result *result, const struct result *other)
{
    struct result part = {0};
    const struct result_stage *stage, *match;
    for (size_t i = 0; (stage = stage_at(result, i)); i += stage_size(stage)) {
        for (size_t j = 0; (match = stage_at(other, j)) && strcmp(match->event, stage->event) != 0;)
            j += stage_size(match);
        if (match)
            buffer_append(&part.bytes, stage, stage_size(stage));
    }
    return part;
}

void result_free(struct result *result)
{
    buffer_free(&result->bytes);
    *result = (struct result){0};
}
