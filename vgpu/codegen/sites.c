// The tables that turn a site back into a function, a line and a statement. PTX holds no source
// text, so it is read here, while the source still matches the program.
#include "vgpu/codegen/translator.h"

#include "core/file.h"
#include "core/memory.h"
#include "core/signature.h"
#include "core/source_files.h"
#include "core/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#define STATEMENT_LIMIT 300

struct source_file {
    uint32_t number;
    const char *path;
    bool of_toolkit;
    struct buffer text;
    const char **lines;
    size_t line_count;
};

// The toolkit that built a program may be gone, so its usual homes count as well.
bool is_toolkit_header(const char *path)
{
    bool found = text_starts_with(path, "/usr/include/") || strstr(path, "-linux/include/") ||
                 strstr(path, "/usr/local/cuda") || strstr(path, "/nvidia/cu1");
    for (const char *slash = path; !found && (slash = strstr(slash, "/include/")); slash++) {
        char *landmark = text_format("%.*s/include/cuda_runtime_api.h", (int)(slash - path), path);
        found = file_exists(landmark);
        free(landmark);
    }
    return found;
}

static const struct source_file *source_of(struct translator *translator, uint32_t number)
{
    for (size_t i = 0; i < translator->source_count; i++)
        if (translator->sources[i].number == number)
            return &translator->sources[i];
    struct source_file *source = APPEND(translator->sources, translator->source_count);
    source->number = number;
    source->path = ptx_file_path(translator->module, number);
    source->of_toolkit = !source->path || is_toolkit_header(source->path);
    if (source->path && source_file_read(source->path, &source->text))
        for (char *rest = (char *)source->text.bytes; rest;)
            *APPEND(source->lines, source->line_count) = strsep(&rest, "\n");
    return source;
}

void free_sources(struct translator *translator)
{
    for (size_t i = 0; i < translator->source_count; i++) {
        buffer_free(&translator->sources[i].text);
        free(translator->sources[i].lines);
    }
    free(translator->sources);
}

// The code on a line, without its indentation and its comment.
static const char *statement_at(struct translator *translator, const struct source_file *source,
                                uint32_t line)
{
    if (line == 0 || line > source->line_count)
        return NULL;
    const char *start = source->lines[line - 1] + strspn(source->lines[line - 1], " \t");
    const char *end = start;
    for (bool in_string = false; *end && (in_string || !text_starts_with(end, "//")); end++)
        in_string ^= *end == '"';
    while (end > start && isspace((unsigned char)end[-1]))
        end--;
    return end > start ? scratch(translator, "%.*s", (int)MIN(end - start, STATEMENT_LIMIT), start)
                       : NULL;
}

const char *quoted(struct translator *translator, const char *text)
{
    if (!text)
        return "0";
    struct buffer escaped = {0};
    for (const unsigned char *next = (const unsigned char *)text; *next; next++)
        buffer_print(&escaped,
                     *next < ' ' || *next > '~' || strchr("\"\\?", *next) ? "\\%03o" : "%c", *next);
    const char *literal = scratch(translator, "\"%s\"", buffer_text(&escaped));
    buffer_free(&escaped);
    return literal;
}

// A hundred faults go through one operator[]: the caller tells them apart.
static bool is_accessor(const char *name)
{
    return text_ends_with(name, "operator[]") || text_ends_with(name, "operator*") ||
           text_ends_with(name, "operator->") || text_ends_with(name, "::at") ||
           strcmp(name, "at") == 0;
}

// The lines from the first to the last that hold code of the same function as `place`.
static void find_extent(const struct ptx_function *function, const struct ptx_place *place,
                        uint32_t *first, uint32_t *last)
{
    *first = *last = place->line;
    for (size_t i = 0; i < function->place_count; i++) {
        const struct ptx_place *other = &function->places[i];
        if (other->file != place->file || !other->line ||
            strcmp(other->function ?: "", place->function ?: "") != 0)
            continue;
        *first = MIN(*first, other->line);
        *last = MAX(*last, other->line);
    }
}

// The toolkit wraps each warp operation in a function that ends by returning its result.
bool may_return_around(struct translator *translator, const struct ptx_instruction *instruction)
{
    const struct ptx_function *function = translator->function;
    for (uint32_t index = instruction->place, first, last; index != PTX_NONE;) {
        const struct ptx_place *place = &function->places[index];
        const struct source_file *source = source_of(translator, place->file);
        find_extent(function, place, &first, &last);
        if (!first || last > source->line_count)
            return true;
        for (uint32_t line = first; line < (source->of_toolkit ? place->line : last + 1); line++)
            if (strstr(statement_at(translator, source, line) ?: "", "return"))
                return true;
        index = place->inlined_at;
    }
    return instruction->place == PTX_NONE;
}

static uint32_t trail_of(const struct ptx_function *function, uint32_t index)
{
    uint64_t hash = 0;
    for (; index != PTX_NONE; index = function->places[index].inlined_at) {
        const struct ptx_place *place = &function->places[index];
        uint32_t position[] = {place->file, place->line, place->column};
        if (!place->line)
            return 0;
        hash = XXH3_64bits_withSeed(position, sizeof position, hash) | 1;
    }
    return (uint32_t)hash;
}

// Adds the innermost of the nested places at `index` that is the user's own, or else the outermost.
static void add_place(struct translator *translator, uint32_t index)
{
    const struct ptx_function *function = translator->function;
    struct place found = {0};
    uint32_t trail = trail_of(function, index);
    char *name = NULL;
    for (; index != PTX_NONE && !found.own; index = function->places[index].inlined_at) {
        const struct ptx_place *place = &function->places[index];
        const struct source_file *source = source_of(translator, place->file);
        free(name);
        name = signature_function_name(place->function ? place->function : function->name);
        found = (struct place){.file = source->path,
                               .line = place->line,
                               .statement = statement_at(translator, source, place->line),
                               .own = !source->of_toolkit && !is_accessor(name)};
    }
    name = name ? name : signature_function_name(function->name);
    found.identity = signature_place(name, found.statement, found.line);
    *APPEND(translator->place_identities, translator->place_count) = found.identity;
    buffer_print(&translator->places, "{%s, %s, %s, %u, %u, %u, %d},\n", quoted(translator, name),
                 quoted(translator, found.file), quoted(translator, found.statement), found.line,
                 found.identity, trail, found.own);
    free(name);
}

static uint32_t place_of(struct translator *translator, const struct ptx_instruction *instruction)
{
    uint32_t *number = &translator->place_numbers[instruction->place + 1]; // PTX_NONE wraps to 0
    if (!*number) {
        add_place(translator, instruction->place);
        *number = (uint32_t)translator->place_count;
    }
    return *number - 1;
}

uint32_t place_identity(struct translator *translator)
{
    uint32_t place = place_of(translator, translator->instruction);
    return translator->place_identities[place];
}

struct spot spot_at(const struct translator *translator, uint32_t instruction, enum gate gate)
{
    return (struct spot){translator->function->index, instruction, gate};
}

uint32_t add_site(struct translator *translator, const struct ptx_instruction *instruction,
                  struct site site)
{
    uint32_t index = (uint32_t)(instruction - translator->function->instructions);
    buffer_print(&translator->sites, "{%u, %u, %u, %u, %u, %u, %u, %d, %d, %d, %d, %u},\n",
                 place_of(translator, instruction), site.loop, site.access, site.space, site.size,
                 site.alignment, site.strength, site.acquires, site.releases, site.polls,
                 site.swaps, translator->sequels[index].next);
    *APPEND(translator->site_spots, translator->site_count) =
        spot_at(translator, index, GATE_AFTER);
    return translator->site_count - 1;
}

uint32_t site_here(struct translator *translator)
{
    return add_site(translator, translator->instruction, (struct site){0});
}
