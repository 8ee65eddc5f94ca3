#include "kernels/detector/pixel_conditions.h"

#include <assert.h>
#include <string.h>
#include <threads.h>

#define CRATE_IDS 12

// The barrel and the disks each have their own crates of FEDs.
static const struct partition {
    uint32_t first_layer, end_layer;
    uint32_t first_fed, crates, feds_per_crate;
} partitions[2] = {{0, PIXEL_BARREL_LAYERS, 1200, 8, 10},
                   {PIXEL_BARREL_LAYERS, PIXEL_LAYERS, 1296, 4, 7}};

void pixel_unplug_all(struct pixel_conditions *conditions)
{
    memset(conditions->channels, 0, sizeof conditions->channels);
    for (uint32_t slot = 0; slot < PIXEL_SLOTS; slot++)
        conditions->slots[slot] = (struct pixel_slot){.module = PIXEL_NO_MODULE};
}

void pixel_plug(struct pixel_conditions *conditions, struct pixel_channel channel,
                struct pixel_slot chip)
{
    assert(pixel_is_fed(channel.fed) && pixel_is_link(channel.link) && pixel_is_roc(channel.roc));
    conditions->slots[pixel_slot_index(channel.fed, channel.link, channel.roc)] = chip;
    conditions->channels[chip.module][chip.roc] = channel;
}

static uint32_t emptiest_fed(const struct partition *partition, const uint32_t *links_used)
{
    uint32_t best = partition->first_fed;
    for (uint32_t crate = 0; crate < partition->crates; crate++) {
        for (uint32_t place = 0; place < partition->feds_per_crate; place++) {
            uint32_t fed = partition->first_fed + crate * CRATE_IDS + place;
            if (links_used[fed] < links_used[best])
                best = fed;
        }
    }
    return best;
}

// Each module goes whole to one FED. The busier its layer, the fewer chips share a link.
static void cable_partition(struct pixel_conditions *conditions, const struct partition *partition)
{
    uint32_t links_used[PIXEL_LAST_FED + 1] = {0};
    for (uint32_t module = pixel_first_module(partition->first_layer);
         module < pixel_first_module(partition->end_layer); module++) {
        uint32_t layer = pixel_layer_of(module), fed = emptiest_fed(partition, links_used);
        uint32_t per_link = layer == 0 ? 2 : layer == 1 ? 4 : PIXEL_LINK_ROCS;
        for (uint32_t roc = 0; roc < PIXEL_MODULE_ROCS; roc++) {
            links_used[fed] += roc % per_link == 0;
            struct pixel_channel channel = {(uint16_t)fed, (uint8_t)links_used[fed],
                                            (uint8_t)(roc % per_link + 1)};
            pixel_plug(conditions, channel,
                       (struct pixel_slot){.module = (uint16_t)module, .roc = (uint8_t)roc});
        }
    }
}

// The real gains are not public. These differ from chip to chip, so that a wrong look-up shows,
// and put full scale near 34,000 electrons. The step from VCAL to electrons is CMS's for Run 2.
static struct pixel_gain default_gain(uint32_t chip)
{
    float pedestal = (float)(12 + chip % 7), vcal_per_count = 2.85F + 0.03F * (float)(chip % 11);
    bool innermost = pixel_layer_of(chip / PIXEL_MODULE_ROCS) == 0;
    float slope = vcal_per_count * (innermost ? 50.0F : 47.0F);
    return (struct pixel_gain){slope, -pedestal * slope - (innermost ? 670.0F : 60.0F)};
}

static struct pixel_conditions defaults;

static void build_defaults(void)
{
    pixel_place_modules(defaults.frames);
    pixel_unplug_all(&defaults);
    cable_partition(&defaults, &partitions[0]);
    cable_partition(&defaults, &partitions[1]);
    for (uint32_t chip = 0; chip < PIXEL_MODULES * PIXEL_MODULE_ROCS; chip++)
        defaults.gains[chip] = default_gain(chip);
}

const struct pixel_conditions *pixel_default_conditions(void)
{
    static once_flag built = ONCE_FLAG_INIT;
    call_once(&built, build_defaults);
    return &defaults;
}
