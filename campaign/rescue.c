#include "campaign/rescue.h"

#include "injectors/payload/detour.h"

#include <assert.h>
#include <string.h>

// For each seed.
#define TRIES 12

void rescue_add(struct rescue *rescue, const struct input *seed)
{
    if (rescue->count < RESCUE_SEEDS && seed->bytes.size)
        rescue->seeds[rescue->count++] = input_copy(seed);
}

void rescue_clear(struct rescue *rescue)
{
    while (rescue->count)
        buffer_free(&rescue->seeds[--rescue->count].bytes);
}

// The events take turns, each alone and in the plain environment: first whole, then less and less.
static void cut_case(struct buffer *bytes, unsigned try, struct random *random)
{
    struct fuzz_case decoded;
    if (!case_decode(bytes->bytes, bytes->size, &decoded, &(struct error){0}))
        return;
    decoded.environment = (struct environment){0};
    size_t count = decoded.event_count;
    assert(count > 0);
    for (size_t i = count; i-- > 0;)
        if (i != try % count)
            case_remove_event(&decoded, i);
    for (size_t cuts = (try / count + 2) / 3; cuts; cuts--)
        detour_cut(&decoded, random);
    case_encode(&decoded, bytes);
    case_free(&decoded);
}

// Most formats have their header in front, so it is the end that goes: a half, three quarters, ...
static void cut_bytes(struct input *input, unsigned try)
{
    input->environment = (struct environment){0};
    buffer_resize(&input->bytes, input->bytes.size >> try);
}

static bool is_same(const struct input *a, const struct input *b)
{
    return a->bytes.size == b->bytes.size &&
           memcmp(a->bytes.bytes, b->bytes.bytes, a->bytes.size) == 0 &&
           environment_is_default(&a->environment) == environment_is_default(&b->environment);
}

bool rescue_run(struct rescue *rescue, rescue_offer *offer, void *context, struct error *error)
{
    struct random random = {0};
    bool done = true;
    for (size_t i = 0, count = rescue->count; done && i < count; i++) {
        bool kept = false;
        for (unsigned try = 0; done && !kept && try < TRIES; try++) {
            struct input part = input_copy(&rescue->seeds[i]);
            if (part.is_case)
                cut_case(&part.bytes, try, &random);
            else
                cut_bytes(&part, try);
            done = !part.bytes.size || is_same(&part, &rescue->seeds[i]) ||
                   offer(context, &part, &kept, error);
            buffer_free(&part.bytes);
        }
    }
    rescue_clear(rescue);
    return done;
}
