// Reads the FEDRawDataCollection and the EventAuxiliary of each event in a CMSSW ROOT file.
#include "core/memory.h"
#include "core/text.h"
#include "corpus/case.h"
#include "corpus/root/body.h"
#include "corpus/tcds.h"

#define MEMBER_WISE_FLAG 0x4000
#define USUAL_LABEL "rawDataCollector"

struct root_reading {
    struct survey survey;
    struct branch *collection;
    struct body raw, identities;
    size_t next_basket;    // of the collection
    size_t next_in_basket; // in the one before that
    uint64_t next_entry;   // of the tree, after that basket
    size_t identity_basket;
    bool out_of_step; // a key has miscounted, so no entry is known any more
    bool skipped;     // some entry of the current basket
    bool guessing;    // the last event had no identity
};

static bool recognise(const uint8_t *head, size_t size)
{
    // The version that follows starts with a zero byte, which text such as "root:x:0" lacks.
    return memcmp(head, "root", 4) == 0 && (size == 4 || head[4] == 0);
}

// A name goes on with label, instance and process, so more than the label may be given.
static struct branch *find_collection(const struct survey *survey, const char *label)
{
    for (size_t i = 0; i < survey->collection_count; i++) {
        const char *rest = survey->collections[i].name + strlen(COLLECTION_PREFIX);
        if (text_starts_with(rest, label) && strchr("_.", rest[strlen(label)]))
            return &survey->collections[i];
    }
    return NULL;
}

static uint64_t unpacked_size(const struct branch *branch)
{
    uint64_t size = 0;
    for (size_t i = 0; i < branch->basket_count; i++)
        size += MIN(branch->baskets[i].body_size, MAX_BASKET_SIZE);
    return size;
}

// The others tend to hold a selection of its FEDs.
static struct branch *largest_collection(const struct survey *survey)
{
    struct branch *largest = survey->collections;
    for (size_t i = 1; i < survey->collection_count; i++)
        if (unpacked_size(&survey->collections[i]) > unpacked_size(largest))
            largest = &survey->collections[i];
    return largest;
}

static bool choose_collection(struct reader *reader, struct error *error)
{
    struct root_reading *reading = reader->state;
    const struct survey *survey = &reading->survey;
    const char *label = reader->options.collection;
    struct branch *chosen = find_collection(survey, label ? label : USUAL_LABEL);
    reading->collection = chosen || label ? chosen : largest_collection(survey);
    struct buffer others = {0};
    for (size_t i = 0; i < survey->collection_count; i++)
        if (&survey->collections[i] != reading->collection)
            buffer_print(&others, "%s%s", others.size ? ", " : "", survey->collections[i].name);
    if (!reading->collection)
        reader_refuse(reader, error, 0, "no raw collection is labelled %s; there is %s", label,
                      buffer_text(&others));
    else if (others.size && !label)
        reader_warn(
            reader, 0,
            "only %s is read, not %s; seed, show and replay take another with --collection LABEL",
            reading->collection->name, buffer_text(&others));
    buffer_free(&others);
    return reading->collection != NULL;
}

static bool open_root(struct reader *reader, struct error *error)
{
    struct root_reading *reading = reader->state;
    struct survey *survey = &reading->survey;
    if (reader->window.packing)
        return fail_unsupported(error, "offset 0: a ROOT file within %s; unpack it first",
                                reader->window.packing);
    if (!survey_file(reader, survey, error))
        return false;
    if (!survey->collection_count) {
        reader->foreign = !reader->failed;
        return fail_at(error, reader->size,
                       "the ROOT file ends with no FEDRawDataCollection in it");
    }
    if (!choose_collection(reader, error))
        return false;
    branches_align(survey, reading->collection);
    return reader_check_unpacked(
        reader, unpacked_size(reading->collection) + unpacked_size(&survey->identities),
        reader->size, error);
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

static bool read_identity(struct reader *reader, uint64_t entry_number, struct event *event)
{
    struct root_reading *reading = reader->state;
    const struct branch *branch = &reading->survey.identities;
    for (; reading->identity_basket < branch->basket_count; reading->identity_basket++) {
        const struct basket *basket = &branch->baskets[reading->identity_basket];
        if (basket->first_entry == ENTRY_UNKNOWN)
            continue;
        if (entry_number == ENTRY_UNKNOWN || entry_number < basket->first_entry)
            return false;
        if (reading->identities.basket != basket) {
            body_load(reader, basket, &reading->identities);
            reading->out_of_step |= reading->identities.miscounted;
            reader->refused = false; // It costs no event.
        }
        struct scan entry;
        uint64_t index = entry_number - basket->first_entry;
        if (index < basket->entry_count)
            return !reading->out_of_step && reading->identities.has_table &&
                   body_entry(&reading->identities, index, &entry) && parse_identity(entry, event);
    }
    return false;
}

// ROOT writes small branches last, so a cut-off file tends to keep raw data and lose the numbers.
static void identify(struct reader *reader, size_t index, struct event *event)
{
    struct root_reading *reading = reader->state;
    const struct basket *basket = reading->raw.basket;
    bool was_guessing = reading->guessing, known = basket->first_entry != ENTRY_UNKNOWN;
    reading->guessing =
        !read_identity(reader, known ? basket->first_entry + index : ENTRY_UNKNOWN, event);
    if (!reading->guessing)
        return;
    struct event_id id = tcds_identity(event);
    struct origin named = origin_of(reader->path, 0);
    event->run = named.run ? named.run : id.run;
    event->lumi = id.lumi ? id.lumi : named.lumi;
    event->number = id.number;
    if (!was_guessing)
        reader_warn(reader, basket->offset,
                    "EventAuxiliary is lost at index %" PRIu64
                    "; until it resumes, events are numbered by their TCDS record and the file's "
                    "name, or as 0",
                    reader->event_count);
}

static void skip_entries(struct reader *reader, const struct error *cause, uint64_t first,
                         uint64_t count)
{
    const struct root_reading *reading = reader->state;
    const char *name = reading->collection->name;
    if (first >= ENTRY_LIMIT || reading->out_of_step)
        reader_skip(reader, cause, "%" PRIu64 " entr%s of %s", count, count == 1 ? "y" : "ies",
                    name);
    else if (count == 1)
        reader_skip(reader, cause, "entry %" PRIu64 " of %s", first, name);
    else
        reader_skip(reader, cause, "entries %" PRIu64 " to %" PRIu64 " of %s", first,
                    first + count - 1, name);
}

// The collection goes on with this entry of the tree, so those before it must have come.
static void expect_entry(struct reader *reader, uint64_t offset, uint64_t entry)
{
    const struct root_reading *reading = reader->state;
    if (reading->next_entry >= ENTRY_LIMIT || entry <= reading->next_entry)
        return;
    struct error cause;
    if (entry < ENTRY_LIMIT) {
        fail_at(&cause, offset, "raw data that belongs before this is missing");
        skip_entries(reader, &cause, reading->next_entry, entry - reading->next_entry);
    } else {
        fail_at(&cause, offset, "raw data that belongs before this may be missing");
        reader_skip(reader, &cause, "an unknown number of entries from entry %" PRIu64,
                    reading->next_entry);
    }
}

static bool load_next_basket(struct reader *reader)
{
    struct root_reading *reading = reader->state;
    if (reading->raw.basket && reading->raw.lost_to && !reading->skipped)
        reader_warn(reader, reading->raw.basket->offset,
                    "no entry of this basket is lost, despite %s", reading->raw.cause.message);
    if (reading->next_basket == reading->collection->basket_count)
        return false;
    const struct basket *basket = &reading->collection->baskets[reading->next_basket++];
    uint64_t first = basket->first_entry;
    expect_entry(reader, basket->offset, first);
    reading->next_entry = first == ENTRY_UNKNOWN ? first : first + basket->entry_count;
    reading->next_in_basket = 0;
    reading->skipped = false;
    body_load(reader, basket, &reading->raw);
    reading->out_of_step |= reading->raw.miscounted;
    return true;
}

// The next sound entry of the current basket.
static bool take_entry(struct reader *reader, struct event *event)
{
    struct root_reading *reading = reader->state;
    struct body *body = &reading->raw;
    const struct basket *basket = body->basket;
    size_t first = reading->next_in_basket, index = first;
    for (; index < basket->entry_count; index++) {
        struct scan entry;
        bool found = body_entry(body, index, &entry);
        if (entry.size > READER_MAX_EVENT_SIZE)
            reader_refuse(reader, &body->cause, basket->offset,
                          "an event of %zu bytes; the limit is %zu", entry.size,
                          READER_MAX_EVENT_SIZE);
        else if (found && parse_collection(entry, event))
            break;
        event_free(event);
        if (!found && !body->has_table)
            index = basket->entry_count - 1;
    }
    reading->skipped |= index > first;
    if (index > first)
        skip_entries(reader, &body->cause,
                     basket->first_entry == ENTRY_UNKNOWN ? ENTRY_UNKNOWN
                                                          : basket->first_entry + first,
                     index - first);
    reading->next_in_basket = index + 1;
    if (index >= basket->entry_count)
        return false;
    identify(reader, index, event);
    return true;
}

static enum step next_of_root(struct reader *reader, struct event *event, struct error *error)
{
    (void)error;
    struct root_reading *reading = reader->state;
    do {
        if (reading->raw.basket && take_entry(reader, event))
            return STEP_ITEM;
    } while (load_next_basket(reader));

    // Baskets that were never written as records of their own would otherwise go missing unseen.
    expect_entry(reader, reader->size, reading->survey.identities.entry_count);
    return STEP_END;
}

static void close_root(void *state)
{
    struct root_reading *reading = state;
    buffer_free(&reading->raw.bytes);
    buffer_free(&reading->identities.bytes);
    survey_free(&reading->survey);
}

const struct format root_format = {
    "root", sizeof(struct root_reading), recognise, open_root, next_of_root, close_root};
