#include "campaign/batch/offers.h"

#include "core/bytes.h"
#include "core/file.h"
#include "core/memory.h"
#include "core/text.h"

#include <stdlib.h>
#include <xxhash.h>

// The last character is the version.
#define OFFERS_MAGIC "QOFFERS1"

#define HEADER_SIZE 16
#define CHECKSUM_SIZE 8
#define FILE_LIMIT ((size_t)256 << 20)

struct cursor {
    const uint8_t *next, *end;
};

// It becomes one step of a path.
static bool take_name(struct cursor *cursor, char **name)
{
    const char *text = (const char *)cursor->next;
    const uint8_t *end = memchr(text, 0, (size_t)(cursor->end - cursor->next));
    if (!end || !*text || *text == '.' || strchr(text, '/'))
        return false;
    *name = text_copy(text);
    cursor->next = end + 1;
    return true;
}

static bool take_number(struct cursor *cursor, uint32_t *number)
{
    if ((size_t)(cursor->end - cursor->next) < sizeof *number)
        return false;
    *number = load_le32(cursor->next);
    cursor->next += sizeof *number;
    return true;
}

static bool take_offer(struct cursor *cursor, struct offer *offer)
{
    uint32_t count, feature;
    if (!take_name(cursor, &offer->holder) || !take_name(cursor, &offer->name) ||
        !take_number(cursor, &count))
        return false;
    while (count--) {
        if (!take_number(cursor, &feature) || feature >= OFFERED_FEATURES)
            return false;
        *APPEND(offer->features.items, offer->features.count) = feature;
    }
    return true;
}

static bool decode(const struct buffer *content, uint64_t build, struct offer_list *list)
{
    if (content->size < HEADER_SIZE + CHECKSUM_SIZE)
        return false;
    const uint8_t *bytes = content->bytes;
    size_t size = content->size - CHECKSUM_SIZE;
    struct cursor cursor = {bytes + HEADER_SIZE, bytes + size};
    bool good = load_le64(bytes) == load_le64(OFFERS_MAGIC) &&
                (build == ANY_BUILD || load_le64(bytes + 8) == build) &&
                load_le64(cursor.end) == XXH3_64bits(bytes, size);
    while (good && cursor.next < cursor.end)
        good = take_offer(&cursor, APPEND(list->offers, list->count));
    return good;
}

bool offers_read(const char *path, uint64_t build, struct offer_list *list)
{
    struct buffer content = {0};
    *list = (struct offer_list){0};
    bool good =
        file_read(path, FILE_LIMIT, &content, &(struct error){0}) && decode(&content, build, list);
    if (!good)
        offers_free(list);
    buffer_free(&content);
    return good;
}

bool offers_write(const char *path, uint64_t build, const struct offer_list *list,
                  struct error *error)
{
    struct buffer content = {0};
    buffer_print(&content, OFFERS_MAGIC);
    store_le64(buffer_extend(&content, sizeof build), build);
    for (size_t i = 0; i < list->count; i++) {
        const struct offer *offer = &list->offers[i];
        buffer_append(&content, offer->holder, strlen(offer->holder) + 1);
        buffer_append(&content, offer->name, strlen(offer->name) + 1);
        store_le32(buffer_extend(&content, sizeof(uint32_t)), (uint32_t)offer->features.count);
        buffer_append(&content, offer->features.items, offer->features.count * sizeof(uint32_t));
    }
    uint64_t checksum = XXH3_64bits(content.bytes, content.size);
    store_le64(buffer_extend(&content, CHECKSUM_SIZE), checksum);
    bool done = file_write(path, content.bytes, content.size, error);
    buffer_free(&content);
    return done;
}

void offers_free(struct offer_list *list)
{
    for (size_t i = 0; i < list->count; i++) {
        free(list->offers[i].holder);
        free(list->offers[i].name);
        free(list->offers[i].features.items);
    }
    free(list->offers);
    *list = (struct offer_list){0};
}
