// Pictures of an event: the calorimeters as maps of ieta and iphi, the pixels in two views.
#include "core/memory.h"
#include "core/text.h"
#include "core/units.h"
#include "corpus/case.h"
#include "corpus/occupancy.h"
#include "triage/report/pages.h"
#include "triage/report/plot.h"

#include <math.h>
#include <stdlib.h>

#define EVENTS_SHOWN 4

// Each decade of energy has a shade, from below 0.1 GeV to above 1,000.
#define SHADES 6

// A map of so few places also rings them, since one is easily missed.
#define FEW_PLACES 2

// Where the outlines of the pixel detector end, in cm.
#define PIXEL_BARREL_END 26.7
#define PIXEL_DISK_INNER 4.5
#define PIXEL_DISK_OUTER 16.1

// Energy by ieta and iphi, summed over depths. Negative where nothing was read out.
struct map {
    const char *detector, *channel;
    int rings, sectors;
    double barrel_rings;
    double *energies;
};

static double *map_place(const struct map *map, int ieta, int iphi)
{
    return &map->energies[(ieta + map->rings) * map->sectors + iphi - 1];
}

static void map_clear(struct map *map)
{
    size_t places = (size_t)(2 * map->rings + 1) * (size_t)map->sectors;
    map->energies = memory_allocate(places, sizeof *map->energies);
    for (size_t i = 0; i < places; i++)
        map->energies[i] = -1;
}

static void map_add(struct map *map, int ieta, int iphi, double energy)
{
    if (abs(ieta) > map->rings || iphi < 1 || iphi > map->sectors)
        return;
    double *place = map_place(map, ieta, iphi);
    *place = fmax(*place, 0) + fmax(energy, 0);
}

static int shade_of(double energy)
{
    return energy < 0 ? -1 : (int)fmin(fmax(floor(log10(energy)) + 2, 0), SHADES - 1);
}

// Neighbours of one shade are one rectangle, which keeps a full detector small.
static void print_shade(const struct plot *plot, const struct map *map, int shade)
{
    double width = plot->width / map->sectors, height = plot->height / (2 * map->rings + 1);
    markup(plot->page, "<path class=\"shade%d %s\" d=\"", shade, width < 2 ? "fine" : "");
    for (int ieta = -map->rings; ieta <= map->rings; ieta++)
        for (int iphi = 1; iphi <= map->sectors; iphi++) {
            int first = iphi;
            while (iphi <= map->sectors && shade_of(*map_place(map, ieta, iphi)) == shade)
                iphi++;
            if (iphi > first)
                markup(plot->page, "M%.1f %.1fh%.1fv%.1fh%.1fz", plot_x(plot, first - 0.5),
                       plot_y(plot, ieta + 0.5), (iphi - first) * width, height,
                       (first - iphi) * width);
        }
    markup(plot->page, "\"/>\n");
}

static void print_rings(const struct plot *plot, const struct map *map)
{
    for (int ieta = -map->rings; ieta <= map->rings; ieta++)
        for (int iphi = 1; iphi <= map->sectors; iphi++)
            if (*map_place(map, ieta, iphi) >= 0)
                markup(plot->page,
                       "<circle class=\"ring\" cx=\"%.1f\" cy=\"%.1f\" r=\"9\"><title>ieta %d, "
                       "iphi %d: %.3g GeV</title></circle>\n",
                       plot_x(plot, iphi), plot_y(plot, ieta), ieta, iphi,
                       *map_place(map, ieta, iphi));
}

// Frees its energies.
static void print_map(struct buffer *page, struct map *map, size_t channels)
{
    struct plot plot = {page, 504, 295, .x = {"iphi", 0.5, map->sectors + 0.5, .is_whole = true},
                        .y = {"ieta", -map->rings - 0.5, map->rings + 0.5, .is_whole = true}};
    char *caption = text_format("%s: %s %s%s", map->detector, number_text(channels).text,
                                map->channel, channels == 1 ? "" : "s");
    plot_begin(&plot, caption);
    for (int shade = 0; shade < SHADES; shade++)
        print_shade(&plot, map, shade);
    for (int side = -1; side <= 1; side += 2)
        markup(page, "<path class=\"outline\" d=\"M%.1f %.1fh%g\"/>", plot_x(&plot, 0.5),
               plot_y(&plot, side * (map->barrel_rings + 0.5)), plot.width);
    if (channels <= FEW_PLACES)
        print_rings(&plot, map);
    plot_end(&plot);
    markup(page, "<p class=\"legend scale\">");
    for (int shade = 0; shade < SHADES; shade++) {
        markup(page, "<i class=\"shade%d\"></i>", shade);
        if (shade + 1 < SHADES)
            markup(page, "%g", pow(10, shade - 1));
    }
    markup(page, "GeV; the barrel lies between the dashes</p></figure>\n");
    free(caption);
    free(map->energies);
}

static void print_hcal(struct buffer *page, const struct occupancy *occupancy)
{
    struct map map = {"HCAL, summed over depths", "cell", HCAL_IETAS, HCAL_IPHIS,
                      .barrel_rings = 16};
    map_clear(&map);
    for (const struct lit_cell *cell = occupancy->cells;
         cell < occupancy->cells + occupancy->cell_count; cell++)
        map_add(&map, cell->ieta, cell->iphi, cell->energy);
    print_map(page, &map, occupancy->cell_count);
}

static void print_ecal(struct buffer *page, const struct occupancy *occupancy)
{
    struct map map = {"ECAL", "crystal", ECAL_RINGS, 360, .barrel_rings = ECAL_BARREL_RINGS};
    map_clear(&map);
    for (const struct lit_crystal *crystal = occupancy->crystals;
         crystal < occupancy->crystals + occupancy->crystal_count; crystal++)
        map_add(&map, crystal->place.ieta, crystal->place.iphi, crystal->energy);
    print_map(page, &map, occupancy->crystal_count);
}

static void print_layers(const struct plot *plot, bool along_beam)
{
    for (uint32_t layer = 0; layer < PIXEL_LAYERS; layer++) {
        double position = pixel_layer_position(layer);
        bool barrel = layer < PIXEL_BARREL_LAYERS;
        if (along_beam && barrel)
            markup(plot->page, "<circle class=\"outline\" cx=\"%.1f\" cy=\"%.1f\" r=\"%.1f\"/>",
                   plot_x(plot, 0), plot_y(plot, 0), plot_x(plot, position) - plot_x(plot, 0));
        else if (barrel)
            markup(plot->page, "<path class=\"outline\" d=\"M%.1f %.1fH%.1f\"/>",
                   plot_x(plot, -PIXEL_BARREL_END), plot_y(plot, position),
                   plot_x(plot, PIXEL_BARREL_END));
        else if (!along_beam)
            markup(plot->page, "<path class=\"outline\" d=\"M%.1f %.1fV%.1f\"/>",
                   plot_x(plot, position), plot_y(plot, PIXEL_DISK_INNER),
                   plot_y(plot, PIXEL_DISK_OUTER));
    }
}

// Pixels that fall on one point of the picture are drawn once.
static void print_pixels(struct buffer *page, const struct occupancy *occupancy, bool along_beam)
{
    struct plot plot = {page, 295, 295, .x = {"x (cm)", .low = -18, .high = 18},
                        .y = {"y (cm)", .low = -18, .high = 18}};
    if (!along_beam)
        plot = (struct plot){page, 640, 295, .x = {"z (cm)", .low = -58, .high = 58},
                             .y = {"r (cm)", .low = 0, .high = 18}};
    char *caption = along_beam ? text_format("Pixels: %s, seen along the beam",
                                             number_text(occupancy->pixel_count).text)
                               : text_copy("The same from the side");
    plot_begin(&plot, caption);
    print_layers(&plot, along_beam);
    enum { SIDE = 1024 };
    bool *drawn = memory_allocate(SIDE * SIDE, sizeof *drawn);
    markup(page, "<path class=\"hits %s\" d=\"", occupancy->pixel_count > 500 ? "" : "few");
    for (size_t i = 0; i < occupancy->pixel_count; i++) {
        const double *at = occupancy->pixels[i].position;
        long x = lround(plot_x(&plot, at[along_beam ? 0 : 2]));
        long y = lround(plot_y(&plot, along_beam ? at[1] : hypot(at[0], at[1])));
        if (x < 0 || x >= SIDE || y < 0 || y >= SIDE || drawn[y * SIDE + x])
            continue;
        drawn[y * SIDE + x] = true;
        markup(page, "M%d %dh0", (int)x, (int)y);
    }
    markup(page, "\"/>\n");
    plot_end(&plot);
    markup(page, "</figure>\n");
    free(drawn);
    free(caption);
}

static void print_event(struct buffer *page, const struct fuzz_case *input, size_t index,
                        const struct cabling *cabling)
{
    const struct event *event = &input->events[index];
    struct occupancy occupancy = {0};
    occupancy_add(&occupancy, event, cabling);
    markup(page, "<section><h2>The event <span>");
    if (input->event_count > 1)
        markup(page, "number %zu of %zu; ", index + 1, input->event_count);
    markup(page, "%zu FED%s, %s bytes</span></h2><div class=\"plots\">\n",
           COUNTED(event->fed_count), number_text(event_size(event)).text);
    if (occupancy.cell_count)
        print_hcal(page, &occupancy);
    if (occupancy.crystal_count)
        print_ecal(page, &occupancy);
    for (int view = 0; occupancy.pixel_count && view < 2; view++)
        print_pixels(page, &occupancy, !view);
    if (!occupancy.cell_count && !occupancy.crystal_count && !occupancy.pixel_count)
        markup(page, "<p class=\"faint\">No cell, crystal or pixel can be decoded from it.</p>");
    markup(page, "</div></section>\n");
    occupancy_free(&occupancy);
}

void picture_print(struct buffer *page, const struct reproducer *reproducer)
{
    const struct buffer *bytes = &reproducer->input.bytes;
    if (!reproducer->input.is_case)
        return;
    struct fuzz_case input = {0};
    struct cabling cabling;
    struct error error;
    if (cabling_open(&cabling, reproducer->target.conditions, &error) &&
        case_decode(bytes->bytes, bytes->size, &input, &error))
        for (size_t i = 0; i < MIN(input.event_count, EVENTS_SHOWN); i++)
            print_event(page, &input, i, &cabling);
    else
        markup(page, "<p class=\"faint\">The event cannot be drawn: %s</p>\n", error.message);
    case_free(&input);
    cabling_close(&cabling);
}
