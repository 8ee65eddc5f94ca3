// Asynchronous copies, and the barriers in shared memory that can track them. A copy is complete
// when it has been issued, so waiting for a group of them takes nothing.
#include "vgpu/codegen/translator.h"

#include "vgpu/codegen/unset.h"

#define BULK_UNIT 16

// Gives the result of the operation.
static const char *on_barrier(struct translator *translator, const struct ptx_operand *address,
                              enum ptx_space space, enum mbarrier_operation operation,
                              const char *value)
{
    struct site site = access_site(ACCESS_ATOMIC, space, sizeof(uint64_t));
    site.space = (uint8_t)locate(translator, address, NULL, site);
    unset_overwrite(translator, sizeof(uint64_t));
    watch_before(translator, site);
    emit(translator, "u64 outcome = services.mbarrier(thread, %u, at, %d, %s);",
         site_here(translator), operation, value);
    watch_after(translator, ordered_barrier_site(translator, site, operation));
    return "outcome";
}

static void tell_barrier(struct translator *translator, const struct ptx_operand *address,
                         enum ptx_space space, enum mbarrier_operation operation, const char *value)
{
    emit(translator, "{");
    on_barrier(translator, address, space, operation, value);
    emit(translator, "}");
}

// arrive state, [address]{, count}     arrive.expect_tx state, [address], bytes
static void arrive(struct translator *translator, enum ptx_space space,
                   enum mbarrier_operation operation)
{
    const struct ptx_operand *operands = translator->instruction->operands;
    bool expects = take(translator, "expect_tx"),
         counted = translator->instruction->operand_count > 2;
    take(translator, "noComplete");
    if (!expect_operands(translator, counted || expects ? 3 : 2))
        return;
    const char *count = counted ? operand(translator, 2, TYPE_U32) : "1";
    if (expects)
        tell_barrier(translator, &operands[1], space, MBARRIER_EXPECT, count);
    assign(translator, operands, TYPE_B64,
           on_barrier(translator, &operands[1], space, operation, expects ? "1" : count));
}

// test_wait done, [address], state     try_wait done, [address], state{, time}
static void test_phase(struct translator *translator, enum ptx_space space)
{
    const struct ptx_operand *operands = translator->instruction->operands;
    if (!expect_operands(translator, translator->instruction->operand_count > 3 ? 4 : 3))
        return;
    const char *phase = operand(translator, 2, take(translator, "parity") ? TYPE_U32 : TYPE_B64);
    emit(translator, "pred done = %s;",
         on_barrier(translator, &operands[1], space, MBARRIER_TEST, phase));
    emit(translator, "if (!done) fuel = 0;"); // It waits for others, so they get their turn.
    assign(translator, operands, TYPE_PRED, "done");
}

static void count_pending(struct translator *translator)
{
    if (expect_operands(translator, 2))
        assign(translator, translator->instruction->operands, TYPE_U32,
               scratch(translator, "%s >> 32", operand(translator, 1, TYPE_B64)));
}

// init, expect_tx and complete_tx [address], count     inval [address]
static void adjust(struct translator *translator, enum ptx_space space)
{
    // In the order of enum mbarrier_operation.
    static const char *const names[] = {"init", "inval", "expect_tx", "complete_tx", NULL};
    int choice = take_one_of(translator, names);
    if (choice < 0)
        refuse(translator, "it lacks a known operation");
    enum mbarrier_operation operation = (enum mbarrier_operation)(MBARRIER_INITIALISE + choice);
    bool counted = operation != MBARRIER_INVALIDATE;
    if (expect_operands(translator, 1 + counted))
        tell_barrier(translator, translator->instruction->operands, space, operation,
                     counted ? operand(translator, 1, TYPE_U32) : "0");
}

static void memory_barrier(struct translator *translator)
{
    enum ptx_space space = take_space(translator);
    take(translator, "b64");
    take_orders_and_hints(translator);
    if (take(translator, "arrive"))
        arrive(translator, space, MBARRIER_ARRIVE);
    else if (take(translator, "arrive_drop"))
        arrive(translator, space, MBARRIER_DROP);
    else if (take(translator, "test_wait") || take(translator, "try_wait"))
        test_phase(translator, space);
    else if (take(translator, "pending_count"))
        count_pending(translator);
    else
        adjust(translator, space);
    allow_preemption(translator, space);
}

// Copies `size` bytes from `offset` in the source into `piece`.
static void fetch(struct translator *translator, enum ptx_space space, const char *offset,
                  uint32_t size, const char *piece)
{
    emit(translator, "{");
    struct site site = access_site(ACCESS_READ, space, size);
    site.space = (uint8_t)locate(translator, &translator->instruction->operands[1], offset, site);
    unset_fetch(translator, piece, size);
    watch_after(translator, site);
    emit(translator, "__builtin_memcpy(%s, at, %u); }", piece, size);
}

static void deliver(struct translator *translator, enum ptx_space space, const char *offset,
                    uint32_t size)
{
    struct site site = access_site(ACCESS_WRITE, space, size);
    site.space = (uint8_t)locate(translator, translator->instruction->operands, offset, site);
    unset_deliver(translator, space, size);
    watch_before(translator, site);
    emit(translator, "__builtin_memcpy(at, piece, %u);", size);
    watch_after(translator, site);
}

// cp.async [to], [from], size{, size of the source | whether to ignore it}: zeros fill the rest.
static void copy_piece(struct translator *translator)
{
    const struct ptx_instruction *instruction = translator->instruction;
    enum ptx_space to = take_space(translator), from = take_space(translator);
    bool partial = instruction->operand_count > 3U + instruction_has(instruction, "L2::cache_hint");
    if (!expect_access_operands(translator, partial ? 4 : 3))
        return;
    const struct ptx_operand *length = &instruction->operands[2], *limit = length + partial;
    uint32_t size = (uint32_t)length->bits;
    if (length->kind != OPERAND_INTEGER || (size != 4 && size != 8 && size != 16))
        refuse(translator, "its size is not 4, 8 or 16");
    bool ignores = limit->kind == OPERAND_REGISTER &&
                   translator->function->registers[limit->index] == TYPE_PRED;
    emit(translator, "u8 piece[%u] = {0}; u32 count = %s%s;", size,
         value_of(translator, limit, ignores ? TYPE_PRED : TYPE_U32),
         ignores ? " ? 0 : sizeof piece" : "");
    emit(translator, "if (count > sizeof piece)");
    emit_trap(translator, "the source of an asynchronous copy is longer than the copy");
    emit(translator, "if (count == sizeof piece)");
    fetch(translator, from, NULL, size, "piece");
    if (partial) {
        emit(translator, "else for (u32 i = 0; i < count; i++)");
        fetch(translator, from, "i", 1, "piece + i");
    }
    deliver(translator, to, NULL, size);
}

// cp.async.bulk [to], [from], size{, [barrier]}
static void copy_in_bulk(struct translator *translator)
{
    enum ptx_space to = take_space(translator), from = take_space(translator);
    bool tracked = take(translator, "mbarrier::complete_tx::bytes");
    take(translator, "bulk_group");
    if (!expect_access_operands(translator, tracked ? 4 : 3))
        return;
    emit(translator, "u8 piece[%d]; u32 count = %s;", BULK_UNIT, operand(translator, 2, TYPE_U32));
    emit(translator, "if (count %% sizeof piece)");
    emit_trap(translator, "the size of a bulk copy is not a multiple of 16");
    emit(translator, "for (u32 i = 0; i < count; i += sizeof piece) {");
    fetch(translator, from, "i", BULK_UNIT, "piece");
    deliver(translator, to, "i", BULK_UNIT);
    emit(translator, "}");
    if (tracked)
        tell_barrier(translator, &translator->instruction->operands[3], SPACE_SHARED,
                     MBARRIER_COMPLETE, "count");
}

static void copy(struct translator *translator)
{
    static const char *const idle[] = {"commit_group", "wait_group", "wait_all", "prefetch", NULL};
    bool bulk = take(translator, "bulk");
    take(translator, "async");
    if (take_one_of(translator, idle) >= 0) {
        take(translator, "read");
        take_space(translator);
        take_orders_and_hints(translator);
    } else if (take(translator, "mbarrier") && take(translator, "arrive")) {
        // Without .noinc it adds the arrival that it makes, so it is an arrival of none.
        take(translator, "b64");
        if (expect_operands(translator, 1))
            tell_barrier(translator, translator->instruction->operands, take_space(translator),
                         MBARRIER_ARRIVE, take(translator, "noinc") ? "1" : "0");
    } else {
        (bulk ? copy_in_bulk : copy_piece)(translator);
        allow_preemption(translator, SPACE_SHARED);
    }
}

bool translate_copy(struct translator *translator)
{
    static const struct handler handlers[] = {{"cp", copy}, {"mbarrier", memory_barrier}, {0}};
    return dispatch(translator, handlers);
}
