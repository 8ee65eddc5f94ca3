#include "corpus/cuts/cuts.h"

#include "core/memory.h"
#include "corpus/cuts/blocks.h"

#include <ctype.h>
#include <stdlib.h>

static bool takes_key(struct choice *choice, uint64_t key)
{
    if (!choice->end)
        *APPEND(choice->keys, choice->count) = key;
    return key >= choice->first && key < choice->end;
}

bool choice_takes(struct choice *choice, uint32_t rank)
{
    return takes_key(choice, (uint64_t)rank << 32 | choice->turn++);
}

bool choice_takes_group(struct choice *choice, uint32_t rank)
{
    return takes_key(choice, (uint64_t)rank << 32);
}

static void cut_events(struct fuzz_case *input, struct choice *choice)
{
    for (size_t i = input->event_count; i--;)
        if (choice_takes(choice, (uint32_t)i))
            case_remove_event(input, i);
}

static void cut_feds(struct fuzz_case *input, struct choice *choice)
{
    for (struct event *event = input->events; event < input->events + input->event_count; event++)
        for (size_t i = event->fed_count; i--;)
            if (choice_takes(choice, (uint32_t)MIN(event->feds[i].id, FED_MAX_ID)))
                event_remove_fed(event, i);
}

static void cut_bytes(struct buffer *bytes, struct choice *choice)
{
    size_t kept = 0;
    for (size_t i = 0; i < bytes->size; i++)
        if (!choice_takes(choice, 0))
            bytes->bytes[kept++] = bytes->bytes[i];
    buffer_resize(bytes, kept);
}

// Text reads better as it is.
static void cut_byte_values(struct buffer *bytes, struct choice *choice)
{
    bool is_text = true;
    for (size_t i = 0; i < bytes->size; i++)
        is_text &= isprint(bytes->bytes[i]) || isspace(bytes->bytes[i]);
    for (size_t i = 0; !is_text && i < bytes->size; i++)
        if (bytes->bytes[i] && choice_takes(choice, 0))
            bytes->bytes[i] = 0;
}

const struct cut cuts[] = {
    {"events", .of_case = cut_events},
    {"FEDs", .of_case = cut_feds},
    {"damage", .of_fed = cut_damage},
    {"lengths and checksums", .of_fed = cut_bad_seals},
    {"pixel modules", .of_fed = cut_pixel_modules},
    {"pixel words", .of_fed = cut_pixel_words},
    {"HCAL samples", .of_case = cut_hcal_differences, .all_or_none = true},
    {"HCAL channels", .of_fed = cut_hcal_channels},
    {"HCAL boards", .of_fed = cut_hcal_boards},
    {"ECAL towers", .of_fed = cut_ecal_towers},
    {"ECAL crystals", .of_fed = cut_ecal_crystals},
    {"words", .of_fed = cut_words},
    {"bytes", .of_bytes = cut_bytes},
    {"values of bytes", .of_bytes = cut_byte_values},
    {0},
};

static bool edit(const struct cut *cut, const struct input *input, struct choice *choice,
                 struct input *result)
{
    *result = (struct input){.is_case = input->is_case, .environment = input->environment};
    if (input->is_case == (cut->of_bytes != NULL))
        return false;
    if (cut->of_bytes) {
        buffer_append(&result->bytes, input->bytes.bytes, input->bytes.size);
        cut->of_bytes(&result->bytes, choice);
        return true;
    }
    struct fuzz_case decoded;
    if (!case_decode(input->bytes.bytes, input->bytes.size, &decoded, &(struct error){0}))
        return false;
    if (cut->of_case)
        cut->of_case(&decoded, choice);
    for (size_t i = 0; cut->of_fed && i < decoded.event_count; i++)
        for (size_t j = 0; j < decoded.events[i].fed_count; j++)
            cut->of_fed(&decoded.events[i].feds[j], choice);
    bool valid = decoded.event_count;
    case_encode(&decoded, &result->bytes);
    case_free(&decoded);
    return valid;
}

static int compare_keys(const void *first, const void *second)
{
    uint64_t a = *(const uint64_t *)first, b = *(const uint64_t *)second;
    return (a > b) - (a < b);
}

uint64_t *cut_list(const struct cut *cut, const struct input *input, const struct cabling *cabling,
                   size_t *count)
{
    struct choice choice = {.cabling = cabling};
    struct input copy;
    edit(cut, input, &choice, &copy);
    buffer_free(&copy.bytes);
    if (choice.count)
        qsort(choice.keys, choice.count, sizeof *choice.keys, compare_keys);
    *count = 0;
    for (size_t i = 0; i < choice.count; i++)
        if (!i || choice.keys[i] != choice.keys[*count - 1])
            choice.keys[(*count)++] = choice.keys[i];
    return choice.keys;
}

bool cut_apply(const struct cut *cut, const struct input *input, const struct cabling *cabling,
               uint64_t first, uint64_t last, struct input *result)
{
    return edit(cut, input, &(struct choice){cabling, first, .end = last + 1}, result);
}
