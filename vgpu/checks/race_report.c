#include "vgpu/checks/race_report.h"

#include "vgpu/checks/naming.h"
#include "vgpu/checks/order.h"
#include "vgpu/checks/report.h"

static const char *kind_of(struct record record, bool writes)
{
    static const char *const kinds[][2] = {
        [STRENGTH_PLAIN] = {"read", "write"},
        [STRENGTH_VOLATILE] = {"volatile read", "volatile write"},
        [STRENGTH_BLOCK] = {"atomic read", "atomic write"},
        [STRENGTH_DEVICE] = {"atomic read", "atomic write"},
    };
    return kinds[record.strength][writes];
}

static const char *cause_of(const struct race *race, const struct block_order *order)
{
    struct record now = race->now, earlier = race->earlier;
    bool same_block = order_block_of(order, earlier) == order->number;
    if (race->harmless)
        return "the value is the same in either order";
    if (order_knows(order, now.rank, earlier, true))
        return "this thread has seen the other's flag or lock, but no fence that reaches the other "
               "follows";
    if (!same_block && now.strength >= STRENGTH_BLOCK && earlier.strength >= STRENGTH_BLOCK)
        return "an atomic with the scope of a block is not atomic to another block";
    if (!same_block)
        return "no flag or lock with fences on both sides orders the two blocks";
    return now.rank / WARP_SIZE == earlier.rank / WARP_SIZE
               ? "no barrier orders the two lanes, which need not run in step"
               : "no barrier orders the two warps";
}

void race_report(const struct race *race)
{
    const struct resident *resident = resident_of(race->thread);
    const struct kernel_image *image = resident->kernel->image;
    const struct launch *launch = resident->block.launch;
    struct witness now =
        report_witness(race->thread, &image->places[image->sites[race->now.site].place]);
    struct witness earlier =
        report_witness(race->thread, &image->places[image->sites[race->earlier.site].place]);
    split_index(order_block_of(resident->order, race->earlier), launch->grid_size, earlier.block);
    split_index(race->earlier.rank, launch->block_size, earlier.thread);

    struct memory_name name =
        race->address ? naming_global(race->address) : naming_shared(race->thread, race->at);
    report_suspect(KIND_RACE, race->harmless ? SEVERITY_NOTE : SEVERITY_WARNING, &now, &earlier,
                   "%s at %s, after another thread's %s: %s", kind_of(race->now, race->writes),
                   name.text, kind_of(race->earlier, race->wrote), cause_of(race, resident->order));
}
