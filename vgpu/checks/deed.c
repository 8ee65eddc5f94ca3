#include "vgpu/checks/deed.h"

#include "vgpu/checks/piece_bounds.h"

#include <inttypes.h>
#include <stdio.h>

struct phrase deed_describe(const struct deed *deed)
{
    struct phrase phrase;
    const char *graph = deed->in_graph ? " of a graph" : "";
    if (deed->stream && !deed->legacy)
        snprintf(phrase.text, sizeof phrase.text, "%.200s%s in stream %" PRIu64, deed->name, graph,
                 deed->stream);
    else
        snprintf(phrase.text, sizeof phrase.text, "%.200s%s%s", deed->name, graph,
                 deed->legacy ? " in the default stream" : "");
    return phrase;
}

struct phrase deed_describe_memory(uint64_t address, uint64_t *offset)
{
    // A footprint knows close neighbours in a pool by the addresses of one of them.
    const struct allocation *allocation = memory_find_nearest(address);
    if (allocation && allocation->origin && !memory_find(address))
        return deed_describe_memory(allocation->origin + (address - allocation->start), offset);
    struct phrase phrase = {"memory that is gone"};
    struct whereabouts found =
        allocation ? piece_bounds_find(allocation, address) : (struct whereabouts){0};
    *offset = found.offset;
    if (allocation)
        snprintf(phrase.text, sizeof phrase.text, "%s (%" PRIu64 " bytes)", found.buffer.text,
                 found.size);
    return phrase;
}

struct witness deed_witness(const struct deed *deed, struct place *room)
{
    const char *function = deed->caller ? caller_name(deed->caller) : NULL;
    *room = (struct place){.function = function ? function : deed->name, .statement = deed->name};
    return (struct witness){.place = room};
}
