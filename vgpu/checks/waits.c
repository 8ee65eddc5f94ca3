#include "vgpu/checks/waits.h"

#include "core/json.h"
#include "vgpu/checks/report.h"

// The lanes that the thread's mask names, and that are not at the same operation with that mask.
static uint32_t missing_lanes(const struct resident *resident, const struct thread *thread)
{
    const struct warp *warp = &resident->warps[thread->rank / WARP_SIZE];
    const struct thread *lanes = thread - thread->rank % WARP_SIZE;
    uint32_t missing = thread->meeting.mask & warp->live;
    for (uint32_t others = warp->meeting; others;) {
        uint32_t lane = take_lowest(&others);
        if (lanes[lane].meeting.kind == thread->meeting.kind &&
            lanes[lane].meeting.mask == thread->meeting.mask)
            missing &= ~(1U << lane);
    }
    return missing;
}

static json_t *number_if(bool known, uint32_t number)
{
    return known ? json_integer(number) : json_null();
}

// What the threads of a group have in common.
static json_t *describe(const struct resident *resident, const struct thread *thread,
                        const struct place *loop)
{
    const struct meeting *meeting = &thread->meeting;
    bool moves = loop || !block_has_waiting(resident, thread->rank);
    bool at_barrier = !moves && meeting->kind >= MEET_BARRIER, in_warp = !moves && !at_barrier;
    json_t *group = report_place_to_json(loop ? loop : report_place(thread, thread->site),
                                         resident->kernel->bare_name);
    const char *state = loop ? "spinning" : moves ? "running" : at_barrier ? "barrier" : "warp";
    json_object_update_new(group,
                           json_pack("{ss so so so so}", "state", state, "barrier",
                                     number_if(at_barrier, meeting->selector), "count",
                                     number_if(at_barrier && meeting->extent, meeting->extent),
                                     "mask", number_if(in_warp, meeting->mask), "missing",
                                     number_if(in_warp, missing_lanes(resident, thread))));
    return group;
}

static json_t *find_group(const json_t *waits, json_t *common)
{
    for (size_t i = 0; i < json_array_size(waits); i++) {
        json_t *group = json_array_get(waits, i), *value;
        const char *key;
        bool alike = true;
        json_object_foreach (common, key, value)
            alike = alike && json_equal(value, json_object_get(group, key));
        if (alike)
            return group;
    }
    return NULL;
}

static json_t *index_to_json(const uint32_t index[3])
{
    return json_pack("[III]", (json_int_t)index[0], (json_int_t)index[1], (json_int_t)index[2]);
}

static void count_one_more(json_t *group, const char *key)
{
    json_object_set_new(group, key, json_integer((json_int_t)json_get_count(group, key) + 1));
}

static bool is_among(const json_t *array, const json_t *item)
{
    size_t index = 0;
    while (index < json_array_size(array) && json_array_get(array, index) != item)
        index++;
    return index < json_array_size(array);
}

void waits_add(json_t *waits, const struct resident *resident, const struct place *const *loops)
{
    json_t *joined = json_array();
    for (uint32_t rank = 0; rank < resident->thread_count; rank++) {
        const struct thread *thread = &resident->threads[rank];
        if (!block_has_live(resident, rank))
            continue;
        json_t *common = describe(resident, thread, loops ? loops[rank] : NULL);
        json_t *group = find_group(waits, common);
        if (!group) {
            json_array_append(waits, group = common);
            json_object_set_new(group, "block", index_to_json(resident->block.index));
            json_object_set_new(group, "thread", index_to_json(thread->index));
        }
        count_one_more(group, "threads");
        if (!is_among(joined, group)) {
            json_array_append(joined, group);
            count_one_more(group, "blocks");
        }
        json_decref(common);
    }
    json_decref(joined);
}
