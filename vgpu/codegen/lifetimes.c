// Which registers stay in the frame. One that is saved at many more stops than it has uses costs
// the threads more than it spares them, and the compiler far more: an unrolled sort has hundreds of
// stops with a hundred registers alive at each.
#include "vgpu/codegen/translator.h"

#include "core/memory.h"

#include <stdlib.h>

// Stops beyond its uses at which a register is still saved. A shadow has less to gain from being a
// variable, since the compiler can do little with it.
#define SPARE_STOPS 8
#define SHADOW_STOPS 2

// A mistake here costs time alone.
static bool may_stop(const struct translator *translator, const struct ptx_instruction *instruction)
{
    static const char *const meetings[] = {"shfl", "vote",    "match", "redux", "activemask",
                                           "bar",  "barrier", "elect", NULL};
    static const char *const accesses[] = {"ld", "st", "atom", "red", NULL};
    if (instruction_is(instruction, "call"))
        return !calls_the_driver(translator, instruction);
    return instruction_is_one_of(instruction, meetings) ||
           (translator->options.preempt && instruction_is_one_of(instruction, accesses) &&
            !instruction_has(instruction, "param") && !instruction_has(instruction, "local"));
}

static void count_stop(struct translator *translator, const uint64_t *live, bool sure)
{
    for (size_t index = 0; index < translator->function->register_count; index++) {
        translator->lifetimes[index].stops += set_has(live, index);
        translator->lifetimes[index].sure_stops += sure && set_has(live, index);
    }
}

static void count_use(void *lifetimes, uint32_t index, bool written)
{
    (void)written;
    ((struct lifetime *)lifetimes)[index].uses++;
}

void find_lifetimes(struct translator *translator)
{
    const struct ptx_function *function = translator->function;
    const struct flow *flow = &translator->flow;
    for (size_t i = 0; i < flow->block_count; i++)
        if (flow->blocks[i].latch != PTX_NONE)
            count_stop(translator, flow->blocks[i].live, false);
    for (uint32_t i = 0; i < function->instruction_count; i++) {
        instruction_visit(&function->instructions[i], count_use, translator->lifetimes);
        if (!may_stop(translator, &function->instructions[i]))
            continue;
        uint64_t *live = flow_live_after(flow, i);
        count_stop(translator, live, true);
        free(live);
    }
}

bool stays_in_frame(const struct translator *translator, size_t index, bool shadow)
{
    const struct lifetime *lifetime = &translator->lifetimes[index];
    return lifetime->stops > (shadow ? SHADOW_STOPS : SPARE_STOPS + lifetime->uses);
}
