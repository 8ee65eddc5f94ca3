#include "corpus/seeding.h"

#include "core/file.h"
#include "core/memory.h"
#include "core/text.h"
#include "corpus/receipt.h"

#include <stdlib.h>
#include <xxhash.h>

struct pass {
    struct seeding *seeding;
    char *file; // the current one, as an absolute path
    struct receipt receipt;
    bool damaged;
};

static bool keep(struct seeding *seeding, const struct fuzz_case *input,
                 const struct origin *origin, struct receipt *receipt, struct error *error)
{
    struct buffer bytes = {0};
    case_encode(input, &bytes);
    char *path = text_format("%s/run%06u-ls%04u-event%" PRIu64 "-%016" PRIx64 ".case",
                             seeding->folder, EVENT_ID(&input->events[input->event_count - 1]),
                             XXH3_64bits(bytes.bytes, bytes.size));
    // A machine that went down may have left a case with its name and without its bytes.
    bool is_new = file_size(path) < bytes.size, good = true;
    if (is_new) {
        case_encode_noted(input, origin, &bytes);
        good = file_write(path, bytes.bytes, bytes.size, error);
    }
    seeding->new_count += is_new && good;
    seeding->old_count += !is_new;
    if (receipt)
        receipt_add(receipt, path);
    free(path);
    buffer_free(&bytes);
    return good;
}

bool seeding_keep(struct seeding *seeding, const struct fuzz_case *input,
                  const struct origin *origin, struct error *error)
{
    return keep(seeding, input, origin, NULL, error);
}

static bool is_wanted(struct seeding *seeding, const struct reader *reader,
                      const struct event *event)
{
    bool found = seeding->wanted_count == 0;
    for (size_t i = 0; i < seeding->wanted_count; i++) {
        struct wanted_event *wanted = &seeding->wanted[i];
        if (wanted->id.run != event->run || (wanted->id.lumi && wanted->id.lumi != event->lumi))
            continue;
        if (wanted->id.number == event->number)
            found = wanted->found = true;
        else if (reader->header_number && wanted->id.number == reader->header_number)
            wanted->near = (struct event_id){EVENT_ID(event)};
    }
    return found;
}

static bool visit(void *context, const struct reader *reader, struct event *event,
                  struct error *error)
{
    struct pass *pass = context;
    struct seeding *seeding = pass->seeding;
    if (!is_wanted(seeding, reader, event))
        return true;
    struct fuzz_case single = {event, 1, reader->environment};
    struct origin origin =
        reader->noted.file ? reader->noted : origin_of(pass->file, reader->event_count - 1);
    return seeding->choose ? seeding->choose(seeding->chooser, seeding, &single, &origin, error)
                           : keep(seeding, &single, &origin, &pass->receipt, error);
}

static bool begin(void *context, const char *path)
{
    struct pass *pass = context;
    struct seeding *seeding = pass->seeding;
    free(pass->file);
    pass->file = path_absolute(path);
    receipt_free(&pass->receipt);
    pass->damaged = false;
    if (seeding->choose || seeding->wanted_count)
        return true;
    pass->receipt = receipt_for(seeding->folder, pass->file, seeding->collection);
    uint64_t count;
    if (!receipt_holds(&pass->receipt, &count))
        return true;
    seeding->unchanged_count++;
    seeding->file_count++;
    seeding->event_count += count;
    seeding->old_count += count;
    return false;
}

// A file with damage or a warning is read each time, so that each run tells of it. A case is as
// quick to read.
static bool end(void *context, const struct reader *reader, struct error *error)
{
    (void)error;
    struct pass *pass = context;
    if (reader->event_count > 1)
        receipt_save(&pass->receipt);
    return true;
}

static void hear(void *context, const char *path, enum notice notice, const struct error *what)
{
    (void)path, (void)what;
    struct pass *pass = context;
    receipt_free(&pass->receipt);
    if (!pass->damaged && (notice == NOTICE_DAMAGE || notice == NOTICE_REFUSAL)) {
        pass->damaged = true;
        pass->seeding->damaged_count++;
    }
}

bool seeding_add(struct seeding *seeding, const char *const *paths, size_t path_count,
                 struct error *error)
{
    struct pass pass = {.seeding = seeding};
    struct walk walk = {visit,
                        begin,
                        end,
                        hear,
                        &pass,
                        seeding->collection,
                        seeding->folder,
                        .notices = seeding->notices,
                        .shows_progress = true};
    bool good = true;
    for (size_t i = 0; good && i < path_count; i++)
        good = walk_path(&walk, paths[i], error);
    seeding->file_count += walk.file_count;
    seeding->event_count += walk.event_count;
    seeding->status = MAX(seeding->status, walk.status);
    receipt_free(&pass.receipt);
    free(pass.file);
    return good;
}

bool seeding_check_wanted(const struct seeding *seeding, struct error *error)
{
    struct buffer missing = {0};
    for (size_t i = 0; i < seeding->wanted_count; i++) {
        const struct wanted_event *wanted = &seeding->wanted[i];
        if (wanted->found)
            continue;
        buffer_print(&missing, "%s" EVENT_ID_FORMAT, missing.size ? ", " : "",
                     EVENT_ID(&wanted->id));
        if (wanted->near.number)
            buffer_print(&missing,
                         " (the event with that Level-1 id is " EVENT_ID_FORMAT
                         " to TCDS and in logs)",
                         EVENT_ID(&wanted->near));
    }
    bool good = !missing.size || fail(error, "no event matches %s", buffer_text(&missing));
    buffer_free(&missing);
    return good;
}
