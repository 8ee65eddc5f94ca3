// Reads the FEDRawDataCollection and the EventAuxiliary of each event in a CMSSW ROOT file.
#include "core/text.h"
#include "corpus/case.h"
#include "corpus/root/branch.h"

#include <stdlib.h>

#define BYTE_COUNT_FLAG 0x40000000
#define MEMBER_WISE_FLAG 0x4000
#define USUAL_COLLECTION "FEDRawDataCollection_rawDataCollector_"

struct root_reading {
    char *collection_name;
    char *other_name; // of a collection that is passed over, until that has been said
    struct branch collection, identities;

    // ROOT writes small branches last, so a cut-off file tends to keep raw data and lose these.
    bool identities_lost;
    struct error loss;
};

static bool recognise(const uint8_t *head, size_t size)
{
    // The version that follows starts with a zero byte, which text such as "root:x:0" lacks.
    return memcmp(head, "root", 4) == 0 && (size == 4 || head[4] == 0);
}

static void consider_collection(struct root_reading *reading, const char *name)
{
    if (!text_starts_with(name, "FEDRawDataCollection_") || !text_ends_with(name, ".obj"))
        return;
    if (!reading->collection_name) {
        reading->collection_name = text_copy(name);
    } else if (text_starts_with(name, USUAL_COLLECTION) &&
               !text_starts_with(reading->collection_name, USUAL_COLLECTION)) {
        free(reading->other_name);
        reading->other_name = reading->collection_name;
        reading->collection_name = text_copy(name);
    } else if (!reading->other_name && strcmp(name, reading->collection_name) != 0) {
        reading->other_name = text_copy(name);
    }
}

static bool open_root(struct reader *reader, struct error *error)
{
    struct root_reading *reading = reader->state;
    struct basket_walk walk;
    if (!basket_walk_begin(reader, &walk, error))
        return false;
    reading->collection.walk = reading->identities.walk = walk;
    enum step step;
    while ((step = basket_walk_next(reader, &walk, error)) == STEP_ITEM)
        consider_collection(reading, buffer_text(&walk.branch_name));
    basket_walk_free(&walk);

    // Damage behind a collection is met again, once the events before it have been given.
    reading->collection.name = reading->collection_name;
    reading->identities.name = "EventAuxiliary";
    if (reading->collection_name || step == STEP_FAILED)
        return reading->collection_name != NULL;
    reader->foreign = true;
    return fail_at(error, reader->size, "the ROOT file ends with no FEDRawDataCollection in it");
}

// A class version of 0 is followed by a checksum of the class's layout.
static uint64_t scan_version(struct scan *scan)
{
    uint64_t version = scan_number(scan, 2);
    if (version == 0)
        scan_take(scan, 4);
    return version;
}

// The members of the next object, which opens with a byte count and a class version.
static struct scan scan_object(struct scan *scan, uint64_t *version)
{
    struct scan object = scan_take(scan, scan_number(scan, 4) ^ BYTE_COUNT_FLAG);
    *version = scan_version(&object);
    return object;
}

static bool parse_collection(struct scan entry, struct event *event)
{
    uint64_t version;
    struct scan collection = scan_object(&entry, &version), vector;
    do // past the empty base class
        vector = scan_object(&collection, &version);
    while (!(version & MEMBER_WISE_FLAG) && !vector.overrun);
    scan_version(&vector);
    uint64_t slot_count = scan_number(&vector, 4);
    if (slot_count == 0 || slot_count > CASE_MAX_FEDS)
        return slot_count == 0 && !vector.overrun;

    struct scan slots = scan_object(&vector, &version);
    for (uint32_t id = 0; id < slot_count && !slots.overrun; id++) {
        struct scan block = scan_take(&slots, scan_number(&slots, 4));
        if (block.size)
            buffer_append(&event_add_fed(event, id)->block, block.bytes, block.size);
    }
    return !slots.overrun && slots.size == 0;
}

static bool parse_identity(struct scan entry, struct event *event)
{
    uint64_t version;
    scan_object(&entry, &version); // the process history
    struct scan id = scan_object(&entry, &version);
    if (id.size != 12 && id.size != 16) // Old files have an event number of 32 bits.
        return false;
    event->run = (uint32_t)scan_number(&id, 4);
    event->lumi = (uint32_t)scan_number(&id, 4);
    event->number = scan_number(&id, id.size);
    return true;
}

static bool read_identity(struct reader *reader, struct event *event, struct error *error)
{
    struct branch *branch = &((struct root_reading *)reader->state)->identities;
    struct scan entry;
    enum step step = branch_next(reader, branch, &entry, error);
    if (step == STEP_END)
        return fail_at(error, reader->size, "the file ends with too few entries of %s",
                       branch->name);
    return step == STEP_ITEM &&
           (parse_identity(entry, event) ||
            fail_at(error, branch->walk.offset, "an entry of %s is malformed", branch->name));
}

static bool read_event(struct reader *reader, struct scan entry, struct event *event,
                       struct error *error)
{
    struct root_reading *reading = reader->state;
    uint64_t offset = reading->collection.walk.offset;
    if (entry.size > READER_MAX_EVENT_SIZE)
        return fail_at(error, offset, "an event of %zu bytes; the limit is %zu", entry.size,
                       READER_MAX_EVENT_SIZE);
    if (!parse_collection(entry, event))
        return fail_at(error, offset, "an entry of %s is malformed", reading->collection_name);

    if (!reading->identities_lost && !read_identity(reader, event, &reading->loss)) {
        reading->identities_lost = true;
        reader_warn(reader, offset,
                    "run, lumisection and event number are lost from here on, and read as 0");
    } else if (reading->other_name) {
        reader_warn(reader, offset, "only %s is read, not %s", reading->collection_name,
                    reading->other_name);
        free(reading->other_name);
        reading->other_name = NULL;
    }
    return true;
}

// Baskets that were never written as records of their own would otherwise go missing unseen.
static bool check_all_read(struct reader *reader, struct error *error)
{
    struct root_reading *reading = reader->state;
    if (reading->identities_lost) {
        *error = reading->loss;
        return false;
    }
    struct scan entry;
    enum step step = branch_next(reader, &reading->identities, &entry, error);
    if (step == STEP_ITEM)
        fail_at(error, reader->size, "the file ends with too few entries of %s",
                reading->collection_name);
    return step == STEP_END;
}

static enum step next_of_root(struct reader *reader, struct event *event, struct error *error)
{
    struct root_reading *reading = reader->state;
    struct scan entry;
    enum step step = branch_next(reader, &reading->collection, &entry, error);
    if (step == STEP_FAILED)
        return step;
    bool good =
        step == STEP_END ? check_all_read(reader, error) : read_event(reader, entry, event, error);
    return good ? step : STEP_FAILED;
}

static void close_root(void *state)
{
    struct root_reading *reading = state;
    branch_free(&reading->collection);
    branch_free(&reading->identities);
    free(reading->collection_name);
    free(reading->other_name);
}

const struct format root_format = {
    "root", sizeof(struct root_reading), recognise, open_root, next_of_root, close_root};
