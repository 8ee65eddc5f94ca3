#include "corpus/origin.h"

#include "core/file.h"
#include "core/json.h"
#include "core/memory.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

// Moves past a label and its number, if they stand at *text.
static bool take_number(const char **text, const char *label, uint32_t *number)
{
    size_t length = strlen(label);
    if (strncasecmp(*text, label, length) != 0 || !isdigit((unsigned char)(*text)[length]))
        return false;
    char *end;
    unsigned long long value = strtoull(*text + length, &end, 10);
    if (value > UINT32_MAX)
        return false;
    *number = (uint32_t)value;
    *text = end;
    return true;
}

struct origin origin_of(const char *file, uint64_t index)
{
    struct origin origin = {.file = file, .index = index};
    const char *rest = path_name(file);
    uint32_t file_index;
    if (!take_number(&rest, "run", &origin.run) || !take_number(&rest, "_ls", &origin.lumi) ||
        !take_number(&rest, "_index", &file_index))
        return origin;

    // The last match counts, since the name of a host may hold anything.
    for (const char *mark = rest; (mark = strchr(mark, '_')); mark++) {
        const char *number = mark;
        if (take_number(&number, "_pid", &origin.process_id) && *rest == '_' && mark > rest)
            snprintf(origin.host, sizeof origin.host, "%.*s", (int)(mark - rest - 1), rest + 1);
    }
    return origin;
}

bool origin_has_ending(const char *file, const char *ending)
{
    static const char *const packings[] = {"", ".gz", ".zst", ".zstd", ".xz", ".lz4"};
    for (const char *found = path_name(file); (found = strcasestr(found, ending)); found++)
        for (size_t i = 0; i < COUNT_OF(packings); i++)
            if (strcasecmp(found + strlen(ending), packings[i]) == 0)
                return true;
    return false;
}

static json_t *json_known(uint32_t number)
{
    return number ? json_integer(number) : json_null();
}

json_t *origin_to_json(const struct origin *origin)
{
    return json_pack("{so so so so so}", "file", json_text(origin->file), "index",
                     json_unsigned(origin->index), "run", json_known(origin->run), "host",
                     json_text(*origin->host ? origin->host : NULL), "pid",
                     json_known(origin->process_id));
}
