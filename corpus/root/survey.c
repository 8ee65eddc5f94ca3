#include "corpus/root/survey.h"

#include "core/memory.h"
#include "core/text.h"
#include "corpus/root/scan.h"

#include <stdlib.h>

#define FILE_HEADER_SIZE 20 // as much of it as we read
#define LARGE_FILE_VERSION 1000000
#define LARGE_KEY_VERSION 1000
#define KEY_FIXED_SIZE 18                   // up to the file offsets
#define SMALL_KEY_SIZE (KEY_FIXED_SIZE + 8) // up to the class
#define LARGE_KEY_SIZE (KEY_FIXED_SIZE + 16)
#define BASKET_CLASS "\7TBasket"
#define SEARCH_STEP ((size_t)256 << 10)
#define MAX_COLLECTIONS 64
#define MAX_BASKETS 1000000

struct record {
    struct basket basket; // a free gap has only an offset and a key of 4 bytes
    uint64_t size;
    struct buffer key;
    struct buffer branch_name; // empty unless it is a basket of Events
};

static struct scan scan_text(struct scan *scan)
{
    size_t length = scan_number(scan, 1);
    return scan_take(scan, length == 255 ? scan_number(scan, 4) : length);
}

static bool text_is(struct scan text, const char *wanted)
{
    return text.size == strlen(wanted) && memcmp(text.bytes, wanted, text.size) == 0;
}

static bool parse_key(struct record *record, struct error *error)
{
    struct basket *basket = &record->basket;
    struct scan key = {record->key.bytes, record->key.size, false};
    scan_take(&key, load_be16(key.bytes + 4) > LARGE_KEY_VERSION ? LARGE_KEY_SIZE : SMALL_KEY_SIZE);
    struct scan class = scan_text(&key);
    struct scan name = scan_text(&key);
    bool is_wanted = text_is(scan_text(&key), "Events") && text_is(class, "TBasket");
    if (is_wanted) {
        scan_take(&key, 10); // version, buffer size, size of the table of entries
        basket->entry_count = (uint32_t)scan_number(&key, 4);
        basket->entries_end = (uint32_t)scan_number(&key, 4);
        basket->body_size = load_be32(record->key.bytes + 6);
        basket->number = load_be16(record->key.bytes + 16);
    }
    if (key.overrun)
        return fail_at(error, basket->offset, "a record's key overruns its length");
    if (is_wanted && (basket->entry_count ? basket->entries_end < basket->key_size
                                          : basket->entries_end != basket->key_size))
        return fail_at(error, basket->offset, "a basket's key is wrong about its entries");
    buffer_append(&record->branch_name, name.bytes, is_wanted ? name.size : 0);
    return true;
}

// The rest of the record may lie beyond the end of the file.
static bool read_key(struct reader *reader, uint64_t offset, struct record *record,
                     struct error *error)
{
    record->basket = (struct basket){.offset = offset, .key_size = 4};
    buffer_resize(&record->branch_name, 0);
    if (!reader_fetch(reader, offset, 4, "a record's length", &record->key, error))
        return false;
    int64_t length = (int32_t)load_be32(record->key.bytes);
    record->size = (uint64_t)llabs(length);
    if (length <= -4)
        return reader_require(reader, offset, record->size, "a free gap", error);
    if (length < KEY_FIXED_SIZE)
        return fail_at(error, offset, "a record cannot have the length %" PRId64, length);
    if (!reader_fetch(reader, offset, KEY_FIXED_SIZE, "a key", &record->key, error))
        return false;
    uint16_t key_size = load_be16(record->key.bytes + 14);
    if (key_size < KEY_FIXED_SIZE || key_size > length)
        return fail_at(error, offset, "a key of %u bytes in a record of %" PRId64, key_size,
                       length);
    record->basket.key_size = key_size;
    record->basket.stored_size = record->basket.present_size = (uint32_t)(length - key_size);
    return reader_fetch(reader, offset, key_size, "a key", &record->key, error) &&
           parse_key(record, error);
}

// The offset of the basket of Events whose class stands here, or 0.
static uint64_t basket_around(struct reader *reader, uint64_t class_offset, uint64_t from)
{
    static const uint64_t distances[] = {LARGE_KEY_SIZE, SMALL_KEY_SIZE};
    struct record record = {0};
    struct error ignored;
    uint64_t found = 0;
    for (size_t i = 0; !found && i < COUNT_OF(distances); i++)
        if (class_offset >= from + distances[i] &&
            read_key(reader, class_offset - distances[i], &record, &ignored) &&
            record.branch_name.size)
            found = record.basket.offset;
    buffer_free(&record.key);
    buffer_free(&record.branch_name);
    return found;
}

// The offset of the first basket of Events from here on, or the size of the file.
static uint64_t find_basket(struct reader *reader, uint64_t from)
{
    const size_t length = strlen(BASKET_CLASS);
    struct buffer part = {0};
    struct error ignored;
    uint64_t found = 0;
    for (uint64_t start = from; !found && start < reader->size; start += SEARCH_STEP) {
        if (!reader_fetch(reader, start, MIN(SEARCH_STEP + length - 1, reader->size - start), "it",
                          &part, &ignored))
            break;
        const uint8_t *end = part.bytes + part.size;
        for (const uint8_t *hit = part.bytes;
             !found && (hit = memmem(hit, (size_t)(end - hit), BASKET_CLASS, length)); hit++)
            found = basket_around(reader, start + (uint64_t)(hit - part.bytes), from);
    }
    buffer_free(&part);
    return found ? found : reader->size;
}

// NULL if the branch is of no interest.
static struct branch *branch_named(struct survey *survey, const char *name)
{
    if (strcmp(name, survey->identities.name) == 0)
        return &survey->identities;
    if (!text_starts_with(name, COLLECTION_PREFIX) || !text_ends_with(name, ".obj"))
        return NULL;
    for (size_t i = 0; i < survey->collection_count; i++)
        if (strcmp(name, survey->collections[i].name) == 0)
            return &survey->collections[i];
    struct branch *branch = APPEND(survey->collections, survey->collection_count);
    branch->name = text_copy(name);
    return branch;
}

// Gives the basket, if the record is one of interest.
static struct basket *add_record(struct survey *survey, const struct record *record)
{
    if (record->branch_name.size)
        *(record->basket.number ? &survey->has_later_basket : &survey->has_first_basket) = true;
    struct branch *branch = branch_named(survey, buffer_text(&record->branch_name));
    if (!branch)
        return NULL;
    struct basket *basket = APPEND(branch->baskets, branch->basket_count);
    *basket = record->basket;
    basket->gaps_before = survey->gap_count;
    branch->entry_count += basket->entry_count;
    return basket;
}

// The last record whose key made sense.
struct foothold {
    uint64_t body;         // its offset
    struct basket *basket; // if it is of interest
};

// The search starts within the last record, whose length may be what is wrong.
static uint64_t cross_gap(struct reader *reader, struct survey *survey, struct foothold last,
                          uint64_t offset, const struct error *cause)
{
    uint64_t found = find_basket(reader, last.body);
    if (last.basket)
        last.basket->present_size = (uint32_t)MIN(last.basket->present_size, found - last.body);
    survey->gap_count++;
    if (found <= offset)
        reader_skip(reader, cause, "back to offset %" PRIu64, found);
    else
        reader_skip(reader, cause, "%sbytes %" PRIu64 " to %" PRIu64,
                    last.basket && last.body > offset ? "what is not whole in " : "", offset,
                    found - 1);
    return found;
}

static bool walk_records(struct reader *reader, struct survey *survey, uint64_t offset,
                         struct record *record, struct error *error)
{
    struct foothold last = {FILE_HEADER_SIZE, NULL};
    for (size_t basket_count = 0; offset != reader->size;) {
        bool sound = read_key(reader, offset, record, error);
        if (sound) {
            last = (struct foothold){offset + record->basket.key_size, add_record(survey, record)};
            basket_count += last.basket != NULL;
            sound = reader_require(reader, offset, record->size, "a record", error);
        }
        if (reader->refused)
            return false;
        if (basket_count > MAX_BASKETS || survey->collection_count > MAX_COLLECTIONS)
            return reader_refuse(reader, error, offset,
                                 "past the limit of %d baskets in %d raw collections", MAX_BASKETS,
                                 MAX_COLLECTIONS);
        offset = sound ? offset + record->size : cross_gap(reader, survey, last, offset, error);
    }
    return true;
}

bool survey_file(struct reader *reader, struct survey *survey, struct error *error)
{
    *survey = (struct survey){.identities.name = text_copy("EventAuxiliary")};
    struct record record = {0};
    bool good = reader_fetch(reader, 0, FILE_HEADER_SIZE, "the file header", &record.key, error);
    uint64_t end = 0;
    if (good) {
        const uint8_t *header = record.key.bytes;
        end = load_be32(header + 4) >= LARGE_FILE_VERSION ? load_be64(header + 12)
                                                          : load_be32(header + 12);
        good = walk_records(reader, survey, MAX(load_be32(header + 8), FILE_HEADER_SIZE), &record,
                            error);
    }
    buffer_free(&record.key);
    buffer_free(&record.branch_name);
    survey->closed = end == reader->size;
    if (good && end < reader->size)
        reader_warn(reader, end,
                    "the file goes on past the end that its header gives, as when it "
                    "was never closed; events that its writer still held are not in it");
    if (good && end > reader->size && !reader->failed) {
        fail_at(error, reader->size, "truncated: the file header promises %" PRIu64 " bytes", end);
        reader_skip(reader, error, "what is missing");
    }
    return good;
}

static void branch_free(struct branch *branch)
{
    free(branch->name);
    free(branch->baskets);
}

void survey_free(struct survey *survey)
{
    branch_free(&survey->identities);
    for (size_t i = 0; i < survey->collection_count; i++)
        branch_free(&survey->collections[i]);
    free(survey->collections);
}
