// A kernel's function runs a whole warp, lane after lane. A lane's turn can be a dozen
// instructions, which a call for each would double.
#pragma once

#include "vgpu/codegen/prelude/runtime.h"

// Unoptimised, clang takes minutes over a loop with thousands of ways out, and the loop gains
// nothing. The device calls again while lanes are left.
#ifdef __OPTIMIZE__
#define GOES_ROUND 1
#else
#define GOES_ROUND 0
#endif

// False, but the compiler cannot tell.
INLINE bool never(void)
{
    bool result = false;
    __asm__("" : "+r"(result));
    return result;
}

// Takes the next lane out of the turn.
INLINE u32 next_lane(struct turn *turn)
{
    u32 place = __builtin_ctz(turn->lanes);
    turn->lanes &= turn->lanes - 1;
    return (place + turn->first) % WARP_SIZE ^ turn->flip;
}

// False if the device must see to the lane before the next one runs.
INLINE bool end_lane(struct turn *turn, struct thread *thread, struct frame *frame, u32 lane,
                     s32 fuel, enum stop reason)
{
    struct warp *warp = turn->warp;
    turn->fuel_left += fuel;
    if (reason == RETURNED) {
        frame->resume = frame->growth = 0; // ready for the next block
        turn->ended |= 1U << lane;
    } else if (reason == MEETING) {
        turn->met |= 1U << lane;
        if (UNLIKELY(thread->site != warp->site)) {
            warp->site = thread->site;
            warp->site_changes++;
        }
    } else {
        thread->fuel = fuel;
        if (reason == YIELDED && !turn->watches_yields)
            return true;
        turn->stopped = thread;
        turn->reason = reason;
        return false;
    }
    return true;
}
