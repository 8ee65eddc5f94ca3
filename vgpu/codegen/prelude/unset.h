// How a translated kernel follows unset bits. While there are none, all of it is inline.
#pragma once

#include "vgpu/codegen/prelude/runtime.h"

// Of two origins this keeps one whole, and a computed one if there is one.
INLINE u64 either(u64 a, u64 b)
{
    return a > b ? a : b;
}

INLINE u64 unless_set(bool unset, u64 origin)
{
    return unset ? origin : 0;
}

INLINE u64 as_computed(u64 origin)
{
    return origin ? origin | ORIGIN_COMPUTED : 0;
}

// Whether it rests with the bits of `mask` if the value is above `bound`.
INLINE bool may_cross(u64 value, u64 mask, u64 bound, bool is_signed)
{
    u64 sign = (u64)is_signed << 63;
    return UNLIKELY(mask) && ((value ^ sign) & ~mask) <= (bound ^ sign) &&
           ((value ^ sign) | mask) > (bound ^ sign);
}

static u64 found_origin;

RARELY_CALLED void find_origin(struct thread *thread, u32 site, const u8 *at, u64 address)
{
    found_origin = services.find_origin(thread, site, at, address);
}

INLINE u64 origin_in_memory(bool unset, struct thread *thread, u32 site, const u8 *at, u64 address)
{
    if (LIKELY(!unset))
        return 0;
    find_origin(thread, site, at, address);
    return found_origin;
}

RARELY_CALLED void store_unset(struct thread *thread, u32 site, u8 *at, bool global, u64 mask,
                               u64 origin)
{
    services.store_unset(thread, site, at, global, (struct unset_value){mask, origin});
}

RARELY_CALLED void use_unset(struct thread *thread, u32 site, enum unset_use use, u64 origin)
{
    services.use_unset(thread, site, use, origin);
}
