#include "corpus/description.h"

#include "core/json.h"
#include "core/memory.h"
#include "core/text.h"
#include "corpus/case.h"
#include "corpus/oddities.h"

#include <limits.h>
#include <stdlib.h>

// Clusters are on a line if none is further from it than this, and it is at least so long; in cm.
#define LINE_WIDTH PIXEL_ROW_PITCH
#define LEAST_LINE_LENGTH 2.0

#define MOST_BYTES_QUOTED 32

static void add_phrase(json_t *phrases, struct buffer *text)
{
    json_array_append_new(phrases, json_text(buffer_text(text)));
    buffer_free(text);
}

struct span {
    int low, high;
};

#define NO_SPAN ((struct span){INT_MAX, INT_MIN})

static void widen(struct span *span, int value)
{
    *span = (struct span){MIN(span->low, value), MAX(span->high, value)};
}

static void print_span(const char *before, struct span span, struct buffer *text)
{
    buffer_print(text, "%s%d", before, span.low);
    if (span.high != span.low)
        buffer_print(text, " to %d", span.high);
}

// Calorimeters

// Clears the cells that are joined to this one, and counts them.
static size_t clear_patch(const struct hcal_conditions *conditions, bool *lit, uint32_t start)
{
    uint16_t members[HCAL_CELLS];
    size_t count = 0;
    members[count++] = (uint16_t)start;
    lit[start] = false;
    for (size_t i = 0; i < count; i++)
        for (uint32_t side = 0; side < HCAL_NEIGHBOURS; side++) {
            uint16_t neighbour = conditions->cells[members[i]].neighbours[side];
            if (neighbour != HCAL_NONE && lit[neighbour]) {
                lit[neighbour] = false;
                members[count++] = neighbour;
            }
        }
    return count;
}

static void describe_cells(const struct occupancy *occupancy, const struct cabling *cabling,
                           json_t *phrases)
{
    bool lit[HCAL_CELLS] = {0};
    size_t count = 0, barrel = 0, patches = 0, largest = 0;
    struct span ieta = NO_SPAN, iphi = NO_SPAN, depth = NO_SPAN;
    double least = INFINITY, most = -INFINITY;
    for (size_t i = 0; i < occupancy->cell_count; i++) {
        const struct lit_cell *cell = &occupancy->cells[i];
        count += !lit[cell->number];
        barrel += !lit[cell->number] && cell->number < HCAL_BARREL_CELLS;
        lit[cell->number] = true;
        widen(&ieta, cell->ieta), widen(&iphi, cell->iphi), widen(&depth, cell->depth);
        least = fmin(least, cell->energy), most = fmax(most, cell->energy);
    }
    for (uint32_t number = 0; number < HCAL_CELLS; number++)
        if (lit[number]) {
            size_t size = clear_patch(cabling->hcal, lit, number);
            largest = MAX(largest, size);
            patches++;
        }
    struct buffer text = {0};
    buffer_print(&text, "%zu %s%s cell%s", count, count > 1 && patches == 1 ? "adjacent " : "",
                 barrel == count ? "HB"
                 : barrel        ? "HB and HE"
                                 : "HE",
                 count == 1 ? "" : "s");
    if (count > 1 && least == most)
        buffer_print(&text, " of equal energy");
    if (patches > 1)
        buffer_print(&text, " in %zu patches, the largest of %zu", patches, largest);
    buffer_print(&text, " (%s%.1f GeV", least == most ? "" : "up to ", most);
    print_span("; ieta ", ieta, &text);
    print_span(", iphi ", iphi, &text);
    print_span(", depth ", depth, &text);
    buffer_print(&text, ")");
    add_phrase(phrases, &text);
}

static void describe_crystals(const struct occupancy *occupancy, json_t *phrases)
{
    size_t count = occupancy->crystal_count, barrel = 0;
    struct span ieta = NO_SPAN, iphi = NO_SPAN;
    double most = 0;
    for (size_t i = 0; i < count; i++) {
        const struct lit_crystal *crystal = &occupancy->crystals[i];
        barrel += crystal->region == ECAL_BARREL;
        widen(&ieta, crystal->place.ieta), widen(&iphi, crystal->place.iphi);
        most = fmax(most, crystal->energy);
    }
    struct buffer text = {0};
    buffer_print(&text, "%zu %s %s%.1f GeV", count,
                 barrel == count ? "EB"
                 : barrel        ? "EB and EE"
                                 : "EE",
                 count == 1 ? "crystal (" : "crystals (up to ", most);
    print_span("; ieta ", ieta, &text);
    print_span(", iphi ", iphi, &text);
    buffer_print(&text, ")");
    add_phrase(phrases, &text);
}

// Pixels

struct cluster {
    double x, y; // the mean of its pixels
};

struct clustering {
    struct cluster *clusters;
    size_t count;
    size_t repeats, modules;
    struct span barrel_layers;
    bool in_disks;
};

// Holds each pixel of one module that has no cluster yet, with a margin all round.
typedef const struct lit_pixel *module_map[PIXEL_ROWS + 2][PIXEL_COLUMNS + 2];

static struct cluster clear_cluster(module_map map, const struct lit_pixel *start)
{
    const struct lit_pixel **members = NULL;
    size_t count = 0;
    struct cluster sum = {0};
    *APPEND(members, count) = start;
    map[start->pixel.row + 1][start->pixel.column + 1] = NULL;
    for (size_t i = 0; i < count; i++) {
        struct pixel pixel = members[i]->pixel;
        sum.x += members[i]->position[0];
        sum.y += members[i]->position[1];
        for (int step = 0; step < 9; step++) {
            const struct lit_pixel **near = &map[pixel.row + step / 3][pixel.column + step % 3];
            if (*near)
                *APPEND(members, count) = *near;
            *near = NULL;
        }
    }
    free((void *)members);
    return (struct cluster){sum.x / (double)count, sum.y / (double)count};
}

static void cluster_module(struct clustering *clustering, module_map map,
                           const struct lit_pixel *first, const struct lit_pixel *end)
{
    for (const struct lit_pixel *lit = first; lit < end; lit++) {
        clustering->repeats += map[lit->pixel.row + 1][lit->pixel.column + 1] != NULL;
        map[lit->pixel.row + 1][lit->pixel.column + 1] = lit;
    }
    for (const struct lit_pixel *lit = first; lit < end; lit++)
        if (map[lit->pixel.row + 1][lit->pixel.column + 1])
            *APPEND(clustering->clusters, clustering->count) = clear_cluster(map, lit);
    uint32_t layer = pixel_layer_of(first->pixel.module);
    if (layer < PIXEL_BARREL_LAYERS)
        widen(&clustering->barrel_layers, (int)layer + 1);
    clustering->in_disks |= layer >= PIXEL_BARREL_LAYERS;
    clustering->modules++;
}

static int compare_modules(const void *first, const void *second)
{
    const struct lit_pixel *a = first, *b = second;
    return a->pixel.module - b->pixel.module;
}

static struct clustering find_clusters(struct lit_pixel *pixels, size_t count)
{
    struct clustering clustering = {.barrel_layers = NO_SPAN};
    module_map *map = memory_allocate(1, sizeof *map);
    qsort(pixels, count, sizeof *pixels, compare_modules);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && pixels[end].pixel.module == pixels[first].pixel.module)
            end++;
        cluster_module(&clustering, *map, pixels + first, pixels + end);
    }
    free((void *)map);
    return clustering;
}

static struct cluster furthest_from(const struct clustering *clustering, struct cluster from)
{
    struct cluster furthest = from;
    for (size_t i = 0; i < clustering->count; i++) {
        struct cluster other = clustering->clusters[i];
        if (hypot(other.x - from.x, other.y - from.y) >
            hypot(furthest.x - from.x, furthest.y - from.y))
            furthest = other;
    }
    return furthest;
}

static bool is_on_a_line(const struct clustering *clustering)
{
    if (clustering->count < 3 || clustering->modules < 3)
        return false;
    struct cluster a = furthest_from(clustering, clustering->clusters[0]);
    struct cluster b = furthest_from(clustering, a);
    double length = hypot(b.x - a.x, b.y - a.y);
    for (size_t i = 0; i < clustering->count; i++) {
        struct cluster c = clustering->clusters[i];
        if (fabs((b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x)) > LINE_WIDTH * length)
            return false;
    }
    return length >= LEAST_LINE_LENGTH;
}

// Gives the number of clusters.
static size_t describe_pixels(struct occupancy *occupancy, json_t *phrases)
{
    struct clustering found = find_clusters(occupancy->pixels, occupancy->pixel_count);
    struct span layers = found.barrel_layers;
    struct buffer text = {0};
    buffer_print(&text, "%zu pixel cluster%s%s (%zu pixel%s in %zu module%s of ",
                 COUNTED(found.count),
                 is_on_a_line(&found) ? " on a line in the transverse plane" : "",
                 COUNTED(occupancy->pixel_count), COUNTED(found.modules));
    if (layers.low <= layers.high)
        print_span(layers.low == layers.high ? "barrel layer " : "barrel layers ", layers, &text);
    if (found.in_disks)
        buffer_print(&text, "%sthe disks", layers.low <= layers.high ? " and " : "");
    buffer_print(&text, ")");
    add_phrase(phrases, &text);
    if (found.repeats)
        json_array_append_new(
            phrases, json_sprintf("%zu pixel word%s repeating a pixel", COUNTED(found.repeats)));
    free(found.clusters);
    return found.count;
}

// Events and inputs

static void describe_bare_feds(const struct event *event, json_t *phrases)
{
    const char *what = "with no hit, cell or crystal";
    if (event->fed_count == 1)
        json_array_append_new(phrases, json_sprintf("FED %u, of %zu byte%s, %s", event->feds[0].id,
                                                    COUNTED(event_size(event)), what));
    else if (event->fed_count)
        json_array_append_new(phrases, json_sprintf("%zu FEDs %s", event->fed_count, what));
    else
        json_array_append_new(phrases, json_string("no FEDs at all"));
}

json_t *describe_event(const struct event *event, const struct cabling *cabling)
{
    json_t *phrases = json_array();
    struct occupancy occupancy = {0};
    occupancy_add(&occupancy, event, cabling);
    size_t clusters = occupancy.pixel_count ? describe_pixels(&occupancy, phrases) : 0;
    if (occupancy.cell_count)
        describe_cells(&occupancy, cabling, phrases);
    if (occupancy.crystal_count)
        describe_crystals(&occupancy, phrases);
    oddities_describe(event, cabling, phrases);
    if (!json_array_size(phrases))
        describe_bare_feds(event, phrases);
    json_t *json = json_pack(
        "{so s{sI sI sI sI sI sI}}", "description", phrases, "contents", "feds",
        (json_int_t)event->fed_count, "bytes", (json_int_t)event_size(event), "hcal_cells",
        (json_int_t)occupancy.cell_count, "ecal_crystals", (json_int_t)occupancy.crystal_count,
        "pixels", (json_int_t)occupancy.pixel_count, "pixel_clusters", (json_int_t)clusters);
    occupancy_free(&occupancy);
    return json;
}

static void add_event(const struct fuzz_case *input, size_t index, const struct cabling *cabling,
                      json_t *phrases, json_t *contents)
{
    json_t *part = describe_event(&input->events[index], cabling), *value;
    const char *key;
    size_t i;
    json_array_foreach (json_object_get(part, "description"), i, value)
        json_array_append_new(
            phrases, input->event_count == 1
                         ? json_incref(value)
                         : json_sprintf("event %zu: %s", index + 1, json_string_value(value)));
    json_object_foreach (json_object_get(part, "contents"), key, value)
        json_object_set_new(
            contents, key,
            json_integer((json_int_t)json_get_count(contents, key) + json_integer_value(value)));
    json_decref(part);
}

static void describe_bytes(const struct buffer *bytes, json_t *phrases)
{
    struct buffer text = {0};
    buffer_print(&text, "%zu byte%s", COUNTED(bytes->size));
    if (bytes->size && bytes->size <= MOST_BYTES_QUOTED) {
        buffer_print(&text, ": \"");
        for (size_t i = 0; i < bytes->size; i++) {
            uint8_t byte = bytes->bytes[i];
            bool plain = byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\';
            buffer_print(&text, plain ? "%c" : "\\x%02x", byte);
        }
        buffer_print(&text, "\"");
    }
    add_phrase(phrases, &text);
}

static void describe_environment(const struct environment *environment, json_t *phrases)
{
    struct buffer text = {0};
    char *faults = environment_words(environment, (1U << environment->fault_count) - 1);
    if (environment->schedule_seed)
        buffer_print(&text, ", schedule %" PRIu64, environment->schedule_seed);
    if (environment->fill != FILL_ZERO)
        buffer_print(&text, ", the fill %s", fill_names[environment->fill]);
    if (environment->fusing != FUSING_LEFT)
        buffer_print(&text, ", the fusing %s", fusing_names[environment->fusing]);
    if (environment->capacity_shift)
        buffer_print(&text, ", 1/%u of the capacities", 1U << environment->capacity_shift);
    if (faults)
        buffer_print(&text, ", injected %s", faults);
    if (text.size)
        json_array_append_new(phrases, json_sprintf("under%s", buffer_text(&text) + 1));
    buffer_free(&text);
    free(faults);
}

json_t *describe_input(const struct input *input, const struct cabling *cabling)
{
    json_t *phrases = json_array(), *contents = json_object();
    struct fuzz_case decoded = {0};
    if (input->is_case &&
        case_decode(input->bytes.bytes, input->bytes.size, &decoded, &(struct error){0})) {
        json_object_set_new(contents, "events", json_integer((json_int_t)decoded.event_count));
        for (size_t i = 0; i < decoded.event_count; i++)
            add_event(&decoded, i, cabling, phrases, contents);
    } else {
        json_object_set_new(contents, "bytes", json_integer((json_int_t)input->bytes.size));
        describe_bytes(&input->bytes, phrases);
    }
    describe_environment(input->is_case ? &decoded.environment : &input->environment, phrases);
    case_free(&decoded);
    return json_pack("{so so}", "description", phrases, "contents", contents);
}

void description_print(const json_t *described, const char *indent, struct buffer *text)
{
    const json_t *phrases = json_object_get(described, "description");
    for (size_t i = 0; i < json_array_size(phrases); i++)
        if (json_is_string(json_array_get(phrases, i)))
            buffer_print(text, "%s%s\n", indent, json_string_value(json_array_get(phrases, i)));
}
