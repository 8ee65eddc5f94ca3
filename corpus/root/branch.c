#include "corpus/root/branch.h"

#include "core/memory.h"
#include "corpus/root/compression.h"

#define FILE_HEADER_SIZE 20 // as much of it as we read
#define LARGE_FILE_VERSION 1000000
#define LARGE_KEY_VERSION 1000
#define KEY_FIXED_SIZE 18 // up to the file offsets
#define MAX_BASKET_SIZE (2 * READER_MAX_EVENT_SIZE)

bool basket_walk_begin(const struct reader *reader, struct basket_walk *walk, struct error *error)
{
    struct buffer header = {0};
    if (!reader_fetch(reader, 0, FILE_HEADER_SIZE, "the file header", &header, error)) {
        buffer_free(&header);
        return false;
    }
    bool large = load_be32(header.bytes + 4) >= LARGE_FILE_VERSION;
    uint64_t end = large ? load_be64(header.bytes + 12) : load_be32(header.bytes + 12);
    // A writer that died has left records beyond the end that its header gives.
    *walk =
        (struct basket_walk){.next = load_be32(header.bytes + 8), .end = MAX(end, reader->size)};
    buffer_free(&header);
    return (walk->next >= FILE_HEADER_SIZE && walk->next <= walk->end) ||
           fail_at(error, 8, "the first record cannot lie at offset %" PRIu64, walk->next);
}

static struct scan scan_text(struct scan *scan)
{
    size_t length = scan_number(scan, 1);
    return scan_take(scan, length == 255 ? scan_number(scan, 4) : length);
}

static bool text_is(struct scan text, const char *wanted)
{
    return text.size == strlen(wanted) && memcmp(text.bytes, wanted, text.size) == 0;
}

// Leaves the branch's name empty unless the record is a basket of Events.
static bool parse_key(struct basket_walk *walk, struct error *error)
{
    struct scan key = {walk->key.bytes, walk->key.size, false};
    scan_take(&key, KEY_FIXED_SIZE + (load_be16(key.bytes + 4) > LARGE_KEY_VERSION ? 16 : 8));
    struct scan class = scan_text(&key);
    struct scan name = scan_text(&key);
    if (text_is(scan_text(&key), "Events") && text_is(class, "TBasket")) {
        scan_take(&key, 10); // version, buffer size, size of the table of entries
        walk->entry_count = scan_number(&key, 4);
        walk->entries_end = scan_number(&key, 4);
        walk->body_size = load_be32(walk->key.bytes + 6);
        buffer_append(&walk->branch_name, name.bytes, name.size);
    }
    return !key.overrun || fail_at(error, walk->offset, "a record's key overruns its length");
}

static bool read_record(const struct reader *reader, struct basket_walk *walk, struct error *error)
{
    walk->offset = walk->next;
    if (!reader_fetch(reader, walk->offset, 4, "a record's length", &walk->key, error))
        return false;
    int64_t length = (int32_t)load_be32(walk->key.bytes);
    bool is_gap = length <= -4;
    size_t size = (size_t)(is_gap ? -length : length);
    if (!is_gap && length < KEY_FIXED_SIZE)
        return fail_at(error, walk->offset, "a record cannot have the length %" PRId64, length);
    if (!reader_require(reader, walk->offset, size, is_gap ? "a free gap" : "a record", error))
        return false;
    walk->next += size;
    if (is_gap)
        return true;

    if (!reader_fetch(reader, walk->offset, KEY_FIXED_SIZE, "a key", &walk->key, error))
        return false;
    size_t key_size = load_be16(walk->key.bytes + 14);
    if (key_size < KEY_FIXED_SIZE || key_size > size)
        return fail_at(error, walk->offset, "a key of %zu bytes in a record of %zu", key_size,
                       size);
    walk->stored_size = size - key_size;
    return reader_fetch(reader, walk->offset, key_size, "a key", &walk->key, error) &&
           parse_key(walk, error);
}

enum step basket_walk_next(const struct reader *reader, struct basket_walk *walk,
                           struct error *error)
{
    buffer_resize(&walk->branch_name, 0);
    while (walk->branch_name.size == 0) {
        if (walk->next >= walk->end)
            return STEP_END;
        if (!read_record(reader, walk, error))
            return STEP_FAILED;
    }
    return STEP_ITEM;
}

void basket_walk_free(struct basket_walk *walk)
{
    buffer_free(&walk->key);
    buffer_free(&walk->branch_name);
}

static bool load_body(const struct reader *reader, struct branch *branch, struct error *error)
{
    const struct basket_walk *walk = &branch->walk;
    uint64_t start = walk->offset + walk->key.size;
    if (MAX(walk->body_size, walk->stored_size) > MAX_BASKET_SIZE)
        return fail_at(error, walk->offset, "a basket of %zu bytes; the limit is %zu",
                       MAX(walk->body_size, walk->stored_size), MAX_BASKET_SIZE);
    if (walk->stored_size == walk->body_size)
        return reader_fetch(reader, start, walk->stored_size, "a basket", &branch->body, error);
    struct buffer stored = {0};
    bool good = reader_fetch(reader, start, walk->stored_size, "a basket", &stored, error) &&
                root_decompress(&stored, start, walk->body_size, &branch->body, error);
    buffer_free(&stored);
    return good;
}

// After the entries come their count plus one and the start of each, counted from the key's start.
static bool find_entry(const struct branch *branch, size_t index, struct scan *entry)
{
    const struct basket_walk *walk = &branch->walk;
    struct scan table = {branch->body.bytes, branch->body.size, false};
    struct scan entries = scan_take(&table, walk->entries_end - walk->key.size);
    if (scan_number(&table, 4) != walk->entry_count + 1)
        return false;
    scan_take(&table, 4 * index);
    size_t start = scan_number(&table, 4);
    size_t end = index + 1 < walk->entry_count ? scan_number(&table, 4) : walk->entries_end;
    scan_take(&entries, start - walk->key.size);
    *entry = scan_take(&entries, end - start);
    return !table.overrun && !entry->overrun;
}

enum step branch_next(const struct reader *reader, struct branch *branch, struct scan *entry,
                      struct error *error)
{
    struct basket_walk *walk = &branch->walk;
    while (branch->entries_left == 0) {
        enum step step = basket_walk_next(reader, walk, error);
        if (step != STEP_ITEM)
            return step;
        if (strcmp(buffer_text(&walk->branch_name), branch->name) != 0)
            continue;
        if (!load_body(reader, branch, error))
            return STEP_FAILED;
        branch->entries_left = walk->entry_count;
    }
    if (find_entry(branch, walk->entry_count - branch->entries_left--, entry))
        return STEP_ITEM;
    fail_at(error, walk->offset, "the table of entries in a basket of %s is damaged", branch->name);
    return STEP_FAILED;
}

void branch_free(struct branch *branch)
{
    basket_walk_free(&branch->walk);
    buffer_free(&branch->body);
}
