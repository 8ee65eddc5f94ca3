// Reads the cabling table of CMS's GPU unpacker, as a dump of its memory: six arrays of 32-bit
// values and one of bytes, each with a place for every slot, then the number of the last slot
// filled. Slots count from 1. Whatever follows is ignored.
#include "kernels/detector/pixel_conditions.h"

#include <string.h>

enum array { FED, LINK, ROC, DETECTOR_ID, ROC_IN_MODULE, MODULE, BAD_FLAG, LAST_SLOT };

static const char *const array_names[] = {
    "FED id", "link", "ROC", "detector id", "ROC number", "module index", "bad-ROC flag",
};

struct loading {
    struct pixel_conditions *conditions;
    bool found;
};

static size_t offset_of(enum array array, uint32_t slot)
{
    size_t places = (size_t)PIXEL_SLOTS;
    if (array == LAST_SLOT)
        return offset_of(BAD_FLAG, 0) + places;
    return 4 * places * array + (array == BAD_FLAG ? slot : 4 * (size_t)slot);
}

static uint32_t entry(const struct conditions_file *file, enum array array, uint32_t slot)
{
    uint32_t value = 0;
    memcpy(&value, file->bytes + offset_of(array, slot), array == BAD_FLAG ? 1 : sizeof value);
    return value;
}

// The dump has no signature, but it opens with an unused slot and then those of the first link.
// Half of them will do, so that damage there is reported and the table not passed over.
static bool is_table(const struct conditions_file *file)
{
    if (file->size < offset_of(FED, PIXEL_LINK_ROCS + 1))
        return false;
    uint32_t matches = 0;
    for (uint32_t slot = 1; slot <= PIXEL_LINK_ROCS; slot++)
        matches += entry(file, FED, slot) == PIXEL_FIRST_FED;
    return matches >= PIXEL_LINK_ROCS / 2;
}

static uint32_t detector_id(uint32_t module)
{
    uint32_t layer = pixel_layer_of(module), index = module - pixel_first_module(layer);
    if (layer < PIXEL_BARREL_LAYERS)
        return 1U << 28 | 1U << 25 | (layer + 1) << 20 | (index / PIXEL_LADDER_MODULES + 1) << 12 |
               (index % PIXEL_LADDER_MODULES + 1) << 2;
    uint32_t disk = layer - PIXEL_BARREL_LAYERS, side = 2 - disk / 3;
    uint32_t blade = index % PIXEL_DISK_BLADES + 1, panel = 2 - index / PIXEL_DISK_BLADES;
    return 1U << 28 | 2U << 25 | side << 23 | (disk % 3 + 1) << 18 | blade << 12 | panel << 10 | 4;
}

// Older and newer releases mark a free slot differently.
static bool is_free(uint32_t id)
{
    return id == 0 || id == 9999 || id == 65534;
}

static bool check_range(const struct conditions_file *file, enum array array, uint32_t slot,
                        uint32_t low, uint32_t high, struct conditions_error *error)
{
    uint32_t value = entry(file, array, slot);
    if (value >= low && value <= high)
        return true;
    return conditions_fail(error, "%s: offset %zu: pixel cabling slot %u has %s %u, %s %u",
                           file->path, offset_of(array, slot), slot, array_names[array], value,
                           low == high ? "not" : "above the limit of", high);
}

static bool read_slot(const struct conditions_file *file, uint32_t slot,
                      struct pixel_conditions *conditions, struct conditions_error *error)
{
    uint32_t links_before = (slot - 1) / PIXEL_LINK_ROCS;
    struct pixel_channel channel = {(uint16_t)(PIXEL_FIRST_FED + links_before / PIXEL_FED_LINKS),
                                    (uint8_t)(links_before % PIXEL_FED_LINKS + 1),
                                    (uint8_t)((slot - 1) % PIXEL_LINK_ROCS + 1)};
    if (!check_range(file, FED, slot, channel.fed, channel.fed, error) ||
        !check_range(file, LINK, slot, channel.link, channel.link, error) ||
        !check_range(file, ROC, slot, channel.roc, channel.roc, error) ||
        !check_range(file, BAD_FLAG, slot, 0, 1, error))
        return false;
    if (is_free(entry(file, DETECTOR_ID, slot)))
        return true;
    if (!check_range(file, MODULE, slot, 0, PIXEL_MODULES - 1, error) ||
        !check_range(file, ROC_IN_MODULE, slot, 0, PIXEL_MODULE_ROCS - 1, error))
        return false;

    struct pixel_slot chip = {(uint16_t)entry(file, MODULE, slot),
                              (uint8_t)entry(file, ROC_IN_MODULE, slot),
                              entry(file, BAD_FLAG, slot)};
    uint32_t id = detector_id(chip.module);
    if (!check_range(file, DETECTOR_ID, slot, id, id, error))
        return false;
    if (conditions->channels[chip.module][chip.roc].fed)
        return conditions_fail(
            error, "%s: offset %zu: pixel cabling slot %u plugs in ROC %u of module %u again",
            file->path, offset_of(ROC_IN_MODULE, slot), slot, chip.roc, chip.module);
    pixel_plug(conditions, channel, chip);
    return true;
}

static bool read_table(const struct conditions_file *file, void *context,
                       struct conditions_error *error)
{
    struct loading *loading = context;
    if (!is_table(file))
        return true;
    if (loading->found)
        return conditions_fail(error, "%s: a second pixel cabling table in this folder",
                               file->path);
    size_t end = offset_of(LAST_SLOT, 0) + 4;
    if (file->size < end)
        return conditions_fail(error, "%s: offset %zu: the pixel cabling table ends, short of %zu",
                               file->path, file->size, end);
    uint32_t last = entry(file, LAST_SLOT, 0);
    if (last < PIXEL_LINK_ROCS || last >= PIXEL_SLOTS)
        return conditions_fail(error, "%s: offset %zu: the last pixel cabling slot cannot be %u",
                               file->path, offset_of(LAST_SLOT, 0), last);

    loading->found = true;
    pixel_unplug_all(loading->conditions);
    for (uint32_t slot = 0; slot < PIXEL_SLOTS; slot++) {
        bool filled = slot >= 1 && slot <= last;
        if (filled && !read_slot(file, slot, loading->conditions, error))
            return false;
        if (!filled && !is_free(entry(file, DETECTOR_ID, slot)))
            return conditions_fail(
                error, "%s: offset %zu: pixel cabling slot %u is in use, outside 1 to %u",
                file->path, offset_of(DETECTOR_ID, slot), slot, last);
    }
    return true;
}

bool pixel_load_conditions(const char *folder, struct pixel_conditions *conditions, bool *found,
                           struct conditions_error *error)
{
    struct loading loading = {.conditions = conditions};
    *conditions = *pixel_default_conditions();
    bool good = conditions_read_folder(folder, read_table, &loading, error);
    *found = loading.found;
    return good;
}
