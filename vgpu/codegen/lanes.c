// Every type is computed lane by lane: a packed one has two lanes, any other has one. A lane is
// computed in its working type, which for a small float is f64.
#include "vgpu/codegen/translator.h"

uint32_t lane_count(enum ptx_type type)
{
    return ptx_types[type].size / ptx_types[ptx_types[type].lane].size;
}

bool has_small_floats(enum ptx_type type)
{
    return ptx_types[ptx_types[type].lane].class == CLASS_SMALL_FLOAT;
}

bool has_floats(enum ptx_type type)
{
    return ptx_types[type].class == CLASS_FLOAT || has_small_floats(type);
}

enum ptx_type working_type(enum ptx_type type)
{
    return has_small_floats(type) ? TYPE_F64 : ptx_types[type].lane;
}

const char *fma_function(enum ptx_type type)
{
    return has_small_floats(type) ? "small_fma"
           : type == TYPE_F32     ? "__builtin_fmaf"
                                  : "__builtin_fma";
}

static const char *flushed(struct translator *translator, struct lane lane, const char *value)
{
    if (!lane.flush || !has_floats(lane.type))
        return value;
    return scratch(translator, "flush_%s(%s)", ptx_types[ptx_types[lane.type].lane].name, value);
}

const char *read_lane(struct translator *translator, struct lane lane, const char *whole)
{
    const struct type_facts *part = &ptx_types[ptx_types[lane.type].lane];
    if (lane_count(lane.type) > 1)
        whole =
            scratch(translator, "(%s)(%s >> %u)", part->name, whole, lane.index * part->size * 8);
    const char *value = flushed(translator, lane, whole);
    return has_small_floats(lane.type) ? scratch(translator, "widen_%s(%s)", part->name, value)
                                       : value;
}

const char *write_lane(struct translator *translator, struct lane lane, const char *lower,
                       const char *value)
{
    const struct type_facts *part = &ptx_types[ptx_types[lane.type].lane];
    if (has_small_floats(lane.type))
        value = scratch(translator, "narrow_%s(%s, %d)", part->name, value, lane.rounding);
    value = flushed(translator, lane, value);
    if (lane_count(lane.type) == 1)
        return value;
    return scratch(translator, "%s | (u32)(u%u)(%s) << %u", lane.index ? lower : "0",
                   part->size * 8, value, lane.index * part->size * 8);
}
