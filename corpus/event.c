#include "corpus/event.h"

#include "core/memory.h"
#include "core/text.h"

#include <stdlib.h>
#include <string.h>

bool event_id_parse(const char *text, struct event_id *id)
{
    char *copy = text_copy(text), *rest = copy;
    uint64_t parts[3] = {0};
    bool good = true;
    for (size_t i = 0; good && i < COUNT_OF(parts); i++)
        good = rest && text_to_number(strsep(&rest, ":"), &parts[i]);
    good = good && !rest && MAX(parts[0], parts[1]) <= UINT32_MAX;
    *id = (struct event_id){(uint32_t)parts[0], (uint32_t)parts[1], parts[2]};
    free(copy);
    return good;
}

struct fed *event_add_fed(struct event *event, uint32_t id)
{
    struct fed *fed = APPEND(event->feds, event->fed_count);
    fed->id = id;
    return fed;
}

struct fed *event_find_fed(const struct event *event, uint32_t id)
{
    for (size_t i = 0; i < event->fed_count; i++)
        if (event->feds[i].id == id)
            return &event->feds[i];
    return NULL;
}

void event_remove_fed(struct event *event, size_t index)
{
    struct fed *fed = &event->feds[index];
    buffer_free(&fed->block);
    memmove(fed, fed + 1, (--event->fed_count - index) * sizeof *fed);
}

void event_remove_feds(struct event *event, uint32_t first, uint32_t last)
{
    for (size_t i = event->fed_count; i-- > 0;)
        if (event->feds[i].id >= first && event->feds[i].id <= last)
            event_remove_fed(event, i);
}

void event_swap_feds(struct event *event, size_t one, size_t other)
{
    struct fed kept = event->feds[one];
    event->feds[one] = event->feds[other];
    event->feds[other] = kept;
}

size_t event_size(const struct event *event)
{
    size_t size = 0;
    for (size_t i = 0; i < event->fed_count; i++)
        size += event->feds[i].block.size;
    return size;
}

struct quench_event event_view(const struct event *event)
{
    struct quench_fed *feds = memory_allocate(event->fed_count, sizeof *feds);
    for (size_t i = 0; i < event->fed_count; i++) {
        const struct fed *fed = &event->feds[i];
        feds[i] = (struct quench_fed){fed->id, fed->block.size, fed->block.bytes};
    }
    return (struct quench_event){event->run, event->lumi, event->number, event->fed_count, feds};
}

void event_view_free(struct quench_event *view)
{
    free((void *)view->feds);
    *view = (struct quench_event){0};
}

struct event event_copy(const struct event *event)
{
    struct event copy = {.run = event->run, .lumi = event->lumi, .number = event->number};
    for (size_t i = 0; i < event->fed_count; i++) {
        const struct fed *fed = &event->feds[i];
        buffer_append(&event_add_fed(&copy, fed->id)->block, fed->block.bytes, fed->block.size);
    }
    return copy;
}

void event_free(struct event *event)
{
    for (size_t i = 0; i < event->fed_count; i++)
        buffer_free(&event->feds[i].block);
    free(event->feds);
    *event = (struct event){0};
}
