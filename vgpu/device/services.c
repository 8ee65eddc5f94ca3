#include "vgpu/device/services.h"

#include "core/memory.h"
#include "vgpu/checks/births.h"
#include "vgpu/checks/bounds.h"
#include "vgpu/checks/feedback.h"
#include "vgpu/checks/order.h"
#include "vgpu/checks/race.h"
#include "vgpu/checks/report.h"
#include "vgpu/checks/unset.h"
#include "vgpu/device/backing.h"
#include "vgpu/device/block.h"
#include "vgpu/device/strikes.h"

#include <string.h>

// A chip's stack gives out far sooner.
#define CALL_DEPTH_LIMIT 1000

static void enter(struct thread *thread, uint32_t site, const struct function *callee,
                  uint32_t argument_size)
{
    struct frame *caller = thread->frame;
    if (!callee || argument_size > callee->area_size[AREA_CALLS])
        report_fault(thread, site, KIND_ILLEGAL_ADDRESS,
                     "call through a pointer to no function of that type");
    caller->callee = caller->depth < CALL_DEPTH_LIMIT ? backing_take(callee->frame_size, 0) : NULL;
    if (!caller->callee)
        report_fault(thread, site, KIND_ILLEGAL_ADDRESS, "the stack overflows, %u calls deep",
                     caller->depth);
    caller->site = site;
    frame_open(thread, caller->callee, callee, caller);
}

// Gives the local address of the new bytes.
static uint32_t grow_frame(struct thread *thread, uint32_t site, uint64_t size, uint32_t alignment)
{
    struct frame *frame = thread->frame;
    uint64_t locals = frame->function->area_size[AREA_LOCALS], end = locals + FRAME_GROWTH_LIMIT;
    uint64_t start = locals + frame->growth;
    start += -start % MAX(alignment, 8);
    if (start > end || size > end - start)
        report_fault(thread, site, KIND_ILLEGAL_ADDRESS,
                     "the stack overflows: alloca has room for %u bytes in a call",
                     FRAME_GROWTH_LIMIT);
    uint8_t *bytes = (uint8_t *)frame + frame->function->area_offset[AREA_LOCALS] + start;
    unset_forget(memset(bytes, device_fill_byte(), size), size);
    frame->growth = (uint32_t)(start + size - locals);
    return LOCAL_ADDRESS(frame->depth, AREA_LOCALS) + (uint32_t)start;
}

static void trap(struct thread *thread, uint32_t site, const char *cause)
{
    report_fault(thread, site, KIND_TRAP, "%s", cause);
}

static void fail_assertion(struct thread *thread, uint32_t site, uint64_t text, uint64_t file,
                           uint32_t line, uint64_t function)
{
    struct assertion assertion = {.line = line};
    bounds_read_string(thread, site, text, assertion.text, sizeof assertion.text);
    bounds_read_string(thread, site, file, assertion.file, sizeof assertion.file);
    if (function)
        bounds_read_string(thread, site, function, assertion.function, sizeof assertion.function);
    report_assertion(thread, site, &assertion);
}

const struct services device_services = {
    .locate = bounds_locate,
    .observe = race_observe,
    .observe_load = race_observe_load,
    .fence = order_fence,
    .compare = feedback_compare,
    .enter = enter,
    .leave = frame_close,
    .trap = trap,
    .fail_assertion = fail_assertion,
    .print = device_print,
    .allocate = heap_allocate,
    .release = heap_release,
    .grow_frame = grow_frame,
    .mbarrier = mbarrier_operate,
    .find_origin = unset_find_origin,
    .store_unset = unset_store,
    .use_unset = unset_use,
    .pass_unset = unset_copy,
    .flip = strikes_flip_result,
    .round_f32 = round_f32,
    .round_f64 = round_f64,
    .births = &birth_services,
};
