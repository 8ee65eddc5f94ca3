#include "corpus/case.h"

#include "core/file.h"
#include "core/memory.h"
#include "core/text.h"
#include "corpus/wire.h"

#include <case.pb-c.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define MAGIC "quench-case"
#define ORIGIN_VERSION 1
#define ARENA_BLOCK_SIZE ((size_t)32 << 10)

// The magic's tag and length, the magic, and the version's tag.
static const char opening[] = "\x0a\x0b" MAGIC "\x10";
#define OPENING_SIZE (sizeof opening - 1)

bool case_recognise(const uint8_t *bytes, size_t size)
{
    return size && memcmp(bytes, opening, MIN(size, OPENING_SIZE)) == 0;
}

// Comes before all else, because nothing is known about the rest of a later version's file.
static bool check_opening(const uint8_t *bytes, size_t size, struct error *error)
{
    if (!case_recognise(bytes, size))
        return fail(error, "offset 0: %s", size ? "not a case" : "the file is empty");
    size_t offset = OPENING_SIZE;
    uint64_t version;
    if (!wire_varint(bytes, &offset, size, &version))
        return fail(error, "offset %zu: truncated before the case's version", MIN(offset, size));
    if (version > CASE_VERSION)
        return fail_unsupported(
            error, "offset %zu: a case of version %" PRIu64 "; this Quench reads up to version %d",
            OPENING_SIZE, version, CASE_VERSION);
    return version > 0 || fail(error, "offset %zu: there is no case version 0", OPENING_SIZE);
}

static bool check_size(size_t size, struct error *error)
{
    return size <= CASE_MAX_SIZE ||
           fail(error, "a case of %zu bytes; the limit is %zu", size, CASE_MAX_SIZE);
}

static size_t count_feds(const struct fuzz_case *input)
{
    size_t count = 0;
    for (size_t i = 0; i < input->event_count; i++)
        count += input->events[i].fed_count;
    return count;
}

bool case_check_limits(const struct fuzz_case *input, size_t size, struct error *error)
{
    if (input->event_count < 1 || input->event_count > CASE_MAX_EVENTS)
        return fail(error, "a case of %zu events; it must have 1 to %d", input->event_count,
                    CASE_MAX_EVENTS);
    if (count_feds(input) > CASE_MAX_FEDS)
        return fail(error, "a case of %zu FEDs; the limit is %d", count_feds(input), CASE_MAX_FEDS);
    return check_size(size, error);
}

static bool check_known(const char *name, uint32_t value, uint32_t last, struct error *error)
{
    return value <= last ||
           fail_unsupported(error, "%s %u is unknown to this version of Quench", name, value);
}

static bool take_environment(const Stored__Environment *stored, struct environment *environment,
                             struct error *error)
{
    if (!stored)
        return true;
    *environment = (struct environment){.schedule_seed = stored->schedule_seed,
                                        .scheduler_version = stored->scheduler_version,
                                        .fill = stored->fill,
                                        .fusing = stored->fusing,
                                        .capacity_shift = stored->capacity_shift};
    for (size_t i = 0; i < stored->n_faults; i++)
        if (!environment_add_stored_fault(environment, stored->faults[i], error))
            return false;
    return check_known("capacity_shift", stored->capacity_shift, MAX_CAPACITY_SHIFT, error) &&
           check_known("scheduler_version", stored->scheduler_version, SCHEDULER_VERSION, error) &&
           check_known("fill", stored->fill, FILL_COUNT - 1, error) &&
           check_known("fusing", stored->fusing, FUSING_COUNT - 1, error);
}

static bool take_origin(const Stored__Origin *stored, struct origin *origin, struct error *error)
{
    if (stored && !check_known("origin version", stored->version, ORIGIN_VERSION, error))
        return false;
    if (stored && origin) {
        const char *file = stored->file.len ? (const char *)stored->file.data : "";
        *origin = origin_of(text_format("%.*s", (int)stored->file.len, file), stored->index);
    }
    return true;
}

static bool take_case(const Stored__Case *stored, struct fuzz_case *decoded, struct error *error)
{
    if (stored->event_count != stored->n_events)
        return fail(error, "the case holds %zu events but counts %u", stored->n_events,
                    stored->event_count);
    for (size_t i = 0; i < stored->n_events; i++) {
        const Stored__Event *from = stored->events[i];
        struct event *event = APPEND(decoded->events, decoded->event_count);
        *event = (struct event){.run = from->run, .lumi = from->lumi, .number = from->number};
        for (size_t k = 0; k < from->n_feds; k++) {
            const Stored__Fed *fed = from->feds[k];
            buffer_append(&event_add_fed(event, fed->id)->block, fed->block.data, fed->block.len);
        }
    }
    return take_environment(stored->environment, &decoded->environment, error);
}

// protobuf-c allocates twice for each FED. Under ASan that was most of the time of decoding, which
// a campaign pays at each run, so it draws on a few large blocks that are freed together.
struct arena {
    uint8_t **blocks;
    size_t block_count;
    size_t left; // at the start of the last block
};

static void *arena_allocate(void *data, size_t size)
{
    struct arena *arena = data;
    size += -size % _Alignof(max_align_t);
    if (size >= arena->left) {
        arena->left = MAX(size, ARENA_BLOCK_SIZE);
        *APPEND(arena->blocks, arena->block_count) = memory_resize(NULL, arena->left, 1);
    }
    arena->left -= size;
    return arena->blocks[arena->block_count - 1] + arena->left;
}

static void arena_ignore_free(void *data, void *memory)
{
    (void)data, (void)memory;
}

static bool unpack(const uint8_t *bytes, size_t size, struct fuzz_case *decoded,
                   struct origin *origin, struct error *error)
{
    struct arena arena = {0};
    ProtobufCAllocator allocator = {arena_allocate, arena_ignore_free, &arena};
    const Stored__Case *stored = stored__case__unpack(&allocator, size, bytes);
    bool good = stored ? take_case(stored, decoded, error) &&
                             case_check_limits(decoded, size, error) &&
                             take_origin(stored->origin, origin, error)
                       : fail(error, "malformed protobuf");
    for (size_t i = 0; i < arena.block_count; i++)
        free(arena.blocks[i]);
    free(arena.blocks);
    return good;
}

bool case_decode_noted(const uint8_t *bytes, size_t size, struct fuzz_case *decoded,
                       struct origin *origin, struct error *error)
{
    if (origin)
        *origin = (struct origin){0};
    *decoded = (struct fuzz_case){0};
    if (!check_opening(bytes, size, error) || !check_size(size, error) ||
        !wire_check(&stored__case__descriptor, bytes, size, CASE_MAX_FEDS + CASE_MAX_EVENTS + 2,
                    error))
        return false;
    if (unpack(bytes, size, decoded, origin, error))
        return true;
    case_free(decoded);
    return fail_within(error, "offset 0");
}

bool case_decode(const uint8_t *bytes, size_t size, struct fuzz_case *decoded, struct error *error)
{
    return case_decode_noted(bytes, size, decoded, NULL, error);
}

// `faults` gets the texts, to free().
static Stored__Environment store_environment(const struct environment *environment,
                                             char *faults[MAX_FAULTS])
{
    Stored__Environment stored = STORED__ENVIRONMENT__INIT;
#define STORE(field) (stored.field = environment->field, stored.has_##field = stored.field != 0)
    STORE(schedule_seed);
    STORE(scheduler_version);
    STORE(fill);
    STORE(fusing);
    STORE(capacity_shift);
#undef STORE
    stored.faults = faults;
    for (; stored.n_faults < environment->fault_count; stored.n_faults++)
        faults[stored.n_faults] = fault_text(&environment->faults[stored.n_faults]);
    return stored;
}

// Lends the event's bytes. `feds` and `pointers` have room for its FEDs.
static Stored__Event store_event(const struct event *event, Stored__Fed *feds,
                                 Stored__Fed **pointers)
{
    Stored__Event stored = STORED__EVENT__INIT;
    stored.run = event->run;
    stored.lumi = event->lumi;
    stored.number = event->number;
    stored.n_feds = event->fed_count;
    stored.feds = pointers;
    for (size_t i = 0; i < event->fed_count; i++) {
        const struct buffer *block = &event->feds[i].block;
        stored__fed__init(pointers[i] = &feds[i]);
        feds[i].id = event->feds[i].id;
        feds[i].block = (ProtobufCBinaryData){block->size, (uint8_t *)buffer_text(block)};
    }
    return stored;
}

static Stored__Origin store_origin(const struct origin *origin)
{
    Stored__Origin stored = STORED__ORIGIN__INIT;
    stored.version = ORIGIN_VERSION;
    stored.file = (ProtobufCBinaryData){strlen(origin->file), (uint8_t *)origin->file};
    stored.index = origin->index;
    return stored;
}

void case_encode_noted(const struct fuzz_case *input, const struct origin *origin,
                       struct buffer *bytes)
{
    Stored__Fed *feds = memory_allocate(count_feds(input), sizeof *feds);
    Stored__Fed **fed_pointers = memory_allocate(count_feds(input), sizeof(Stored__Fed *));
    Stored__Event *events = memory_allocate(input->event_count, sizeof *events);
    char *faults[MAX_FAULTS];
    Stored__Environment environment = store_environment(&input->environment, faults);

    Stored__Case stored = STORED__CASE__INIT;
    stored.magic = MAGIC;
    stored.version = CASE_VERSION;
    stored.environment = &environment;
    Stored__Origin note;
    if (origin) {
        note = store_origin(origin);
        stored.origin = &note;
    }
    stored.events = memory_allocate(input->event_count, sizeof(Stored__Event *));
    stored.n_events = input->event_count;
    stored.event_count = (uint32_t)input->event_count;
    for (size_t i = 0, first = 0; i < input->event_count; first += events[i++].n_feds) {
        events[i] = store_event(&input->events[i], feds + first, fed_pointers + first);
        stored.events[i] = &events[i];
    }
    buffer_resize(bytes, stored__case__get_packed_size(&stored));
    stored__case__pack(&stored, bytes->bytes);

    for (size_t i = 0; i < environment.n_faults; i++)
        free(faults[i]);
    free(stored.events);
    free(events);
    free(fed_pointers);
    free(feds);
}

void case_encode(const struct fuzz_case *input, struct buffer *bytes)
{
    case_encode_noted(input, NULL, bytes);
}

bool case_read(const char *path, struct fuzz_case *decoded, struct error *error)
{
    *decoded = (struct fuzz_case){0};
    struct buffer bytes = {0};
    bool good =
        file_read(path, CASE_MAX_SIZE, &bytes, error) &&
        (case_decode(bytes.bytes, bytes.size, decoded, error) || fail_within(error, "%s", path));
    buffer_free(&bytes);
    return good;
}

bool case_write(const char *path, const struct fuzz_case *input, struct error *error)
{
    struct buffer bytes = {0};
    case_encode(input, &bytes);
    bool done = case_check_limits(input, bytes.size, error)
                    ? file_write(path, bytes.bytes, bytes.size, error)
                    : fail_within(error, "%s", path);
    buffer_free(&bytes);
    return done;
}

void case_remove_event(struct fuzz_case *input, size_t index)
{
    struct event *event = &input->events[index];
    event_free(event);
    memmove(event, event + 1, (--input->event_count - index) * sizeof *event);
}

void case_free(struct fuzz_case *input)
{
    for (size_t i = 0; i < input->event_count; i++)
        event_free(&input->events[i]);
    free(input->events);
    *input = (struct fuzz_case){0};
}
