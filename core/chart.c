#include "core/chart.h"

#include "core/file.h"
#include "core/memory.h"

#include <stdlib.h>
#include <string.h>

#define CHART_VERSION 1
#define CHART_LIMIT ((size_t)4 << 30)
#define REGISTER_LIMIT (1U << 28)

// A file has the sizes, and then these arrays.
#define ARRAYS(X) X(functions) X(lines) X(steps) X(assertions) X(registers) X(text)

bool chart_write(const char *path, const struct chart *chart, struct error *error)
{
    struct buffer bytes = {0};
    struct chart_sizes sizes = chart->count;
    sizes.version = CHART_VERSION;
    buffer_append(&bytes, &sizes, sizeof sizes);
#define PUT(name) buffer_append(&bytes, chart->name, sizes.name * sizeof *chart->name);
    ARRAYS(PUT)
    bool done = file_write(path, bytes.bytes, bytes.size, error);
    buffer_free(&bytes);
    return done;
}

static bool unpack(const struct buffer *bytes, struct chart *chart)
{
    struct chart_sizes sizes;
    size_t offset = sizeof sizes, total = offset;
    if (bytes->size < offset)
        return false;
    memcpy(&sizes, bytes->bytes, offset);
#define MEASURE(name) total += sizes.name * sizeof *chart->name;
    ARRAYS(MEASURE)
    if (sizes.version != CHART_VERSION || total != bytes->size)
        return false;
#define TAKE(name)                                                                      \
    chart->name = memory_copy(bytes->bytes + offset, sizes.name * sizeof *chart->name); \
    offset += sizes.name * sizeof *chart->name;
    ARRAYS(TAKE)
    chart->count = sizes;
    return offset == total;
}

static bool is_none_or_below(uint32_t index, uint32_t limit)
{
    return index == CHART_NONE || index < limit;
}

static bool is_sound(const struct chart *chart)
{
    const struct chart_sizes count = chart->count;
    bool sound =
        count.text && !chart->text[count.text - 1] && count.register_limit < REGISTER_LIMIT;
    for (uint32_t i = 0; i < count.functions; i++)
        sound &= chart->functions[i].name < count.text &&
                 is_none_or_below(chart->functions[i].line, count.lines) &&
                 is_none_or_below(chart->functions[i].first_step, count.steps);
    for (uint32_t i = 0; i < count.lines; i++)
        sound &= chart->lines[i].file < count.text && is_none_or_below(chart->lines[i].caller, i);
    for (uint32_t i = 0; i < count.steps; i++) {
        const struct chart_step *step = &chart->steps[i];
        sound &= is_none_or_below(step->next, count.steps) &&
                 is_none_or_below(step->line, count.lines) &&
                 is_none_or_below(step->condition, count.register_limit) &&
                 (uint64_t)step->first_register + step->written + step->read <= count.registers;
    }
    for (uint32_t i = 0; i < count.assertions; i++)
        sound &= chart->assertions[i].step < count.steps &&
                 chart->assertions[i].line < count.lines && chart->assertions[i].text < count.text;
    for (uint32_t i = 0; i < count.registers; i++)
        sound &= is_none_or_below(chart->registers[i], count.register_limit);
    return sound;
}

bool chart_read(const char *path, struct chart *chart, struct error *error)
{
    struct buffer bytes = {0};
    *chart = (struct chart){0};
    bool done = file_read(path, CHART_LIMIT, &bytes, error) &&
                ((unpack(&bytes, chart) && is_sound(chart)) ||
                 fail(error, "%s: the chart is damaged, or of another version", path));
    buffer_free(&bytes);
    return done;
}

void chart_free(struct chart *chart)
{
#define RELEASE(name) free(chart->name);
    ARRAYS(RELEASE)
    *chart = (struct chart){0};
}

size_t chart_counts_size(const struct chart *chart)
{
    return (chart->count.functions + (size_t)chart->count.steps * CHART_GATES) * sizeof(int64_t);
}
