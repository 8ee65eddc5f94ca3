// A PTX function as a C function that can stop and go on. Registers are C locals. Where a thread
// stops, it saves the live ones in its frame; a switch at the top restores them and jumps back.
// Those that would be saved too often are macros for members of the frame, or of the block.
#include "vgpu/codegen/translator.h"

#include "core/memory.h"
#include "vgpu/codegen/unset.h"

#include <stdlib.h>

size_t function_number(struct translator *translator, struct ptx_function *function)
{
    for (size_t i = 0; i < translator->function_count; i++)
        if (translator->functions[i] == function)
            return i;
    *APPEND(translator->functions, translator->function_count) = function;
    return translator->function_count - 1;
}

static uint32_t current_index(const struct translator *translator)
{
    return (uint32_t)(translator->instruction - translator->function->instructions);
}

static const char *factor_type(const struct translator *translator, size_t index)
{
    return ptx_types[translator->factor_types[index]].name;
}

// The C variables that make up a register.
struct parts {
    struct part {
        const char *type, *name;
        enum home { IN_VARIABLE, IN_FRAME, IN_BLOCK } home;
    } each[5];
    size_t count;
};

static struct parts parts_of(struct translator *translator, size_t index)
{
    struct parts parts = {0};
    enum home stays = stays_in_block(translator, index)          ? IN_BLOCK
                      : stays_in_frame(translator, index, false) ? IN_FRAME
                                                                 : IN_VARIABLE;
    enum home shadow_stays = stays_in_frame(translator, index, true) ? IN_FRAME : IN_VARIABLE;
    parts.each[parts.count++] =
        (struct part){register_type(translator, index), scratch(translator, "r%zu", index), stays};
    if (translator->fusions[index])
        parts.each[parts.count++] = (struct part){factor_type(translator, index),
                                                  scratch(translator, "r%zu_factor", index), stays};
    for (const char *letter = "om"; *letter; letter++)
        if (unset_keeps(translator, *letter, index))
            parts.each[parts.count++] =
                (struct part){unset_variable_type(translator, *letter, index),
                              unset_variable(translator, *letter, index), shadow_stays};
    if (traces_births(translator))
        parts.each[parts.count++] =
            (struct part){"u32", scratch(translator, "r%zu_birth", index), shadow_stays};
    return parts;
}

static void save(struct translator *translator, const char *type, const char *name)
{
    const char *slot = scratch(translator, "own->stop_%u.%s", translator->stop_count, name);
    buffer_print(&translator->saved_registers, " %s %s;", type, name);
    buffer_print(&translator->code, "%s = %s; ", slot, name);
    buffer_print(&translator->resumptions, " %s = %s;", name, slot);
}

static uint32_t stop_saving(struct translator *translator, const uint64_t *live, const char *reason)
{
    uint32_t stop = ++translator->stop_count;
    buffer_print(&translator->saved_registers, "struct {");
    buffer_print(&translator->resumptions, "case %u:", stop);
    for (size_t index = 0; index < translator->function->register_count; index++) {
        struct parts parts = set_has(live, index) ? parts_of(translator, index) : (struct parts){0};
        for (size_t i = 0; i < parts.count; i++)
            if (parts.each[i].home == IN_VARIABLE)
                save(translator, parts.each[i].type, parts.each[i].name);
    }
    buffer_print(&translator->saved_registers, " } stop_%u;\n", stop);
    buffer_print(&translator->resumptions, " goto stop_%u;\n", stop);
    emit(translator, "frame->resume = %u; reason = %s; goto stopped;", stop, reason);
    return stop;
}

uint32_t emit_stop(struct translator *translator, const char *reason)
{
    uint64_t *live = flow_live_after(&translator->flow, current_index(translator));
    flow_forget_results(translator->instruction, live);
    uint32_t stop = stop_saving(translator, live, reason);
    free(live);
    return stop;
}

static void step_saving(struct translator *translator, const uint64_t *live, uint32_t site)
{
    emit(translator, "if (UNLIKELY(--fuel < 0)) { thread->site = %u;", site);
    emit(translator, "} stop_%u:;", stop_saving(translator, live, "YIELDED"));
}

void emit_step(struct translator *translator)
{
    uint64_t *live = flow_live_after(&translator->flow, current_index(translator));
    step_saving(translator, live, site_here(translator));
    free(live);
}

// For a site at which threads stop before `instruction`, and not after its own. Gives it back.
static uint32_t put_before(struct translator *translator, uint32_t site, uint32_t instruction)
{
    translator->site_spots[site] = spot_at(translator, instruction, GATE_BEFORE);
    return site;
}

void emit_hold(struct translator *translator)
{
    uint64_t *live = flow_live_before(&translator->flow, current_index(translator));
    emit(translator, "thread->site = %u;",
         put_before(translator, site_here(translator), current_index(translator)));
    emit(translator, "stop_%u:;", stop_saving(translator, live, "HELD"));
    free(live);
}

static uint32_t add_edge(struct translator *translator, uint32_t instruction, enum gate gate)
{
    *APPEND(translator->edge_spots, translator->edge_count) =
        spot_at(translator, instruction, gate);
    return translator->edge_count - 1;
}

void emit_pass_count(struct translator *translator)
{
    const struct ptx_instruction *instruction = translator->instruction;
    if (instruction_counts_passes(instruction))
        emit(translator, "edges[%u] += %s;",
             add_edge(translator, current_index(translator), GATE_GUARD),
             instruction->guard ? "1"
                                : scratch(translator, "!!(%s)", operand(translator, 3, TYPE_PRED)));
}

void emit_jump(struct translator *translator, uint32_t target)
{
    const struct flow *flow = &translator->flow;
    uint32_t from = flow->block_of[current_index(translator)], to = flow->block_of[target];
    if (flow_counts_exits(flow, from))
        emit(translator, "edges[%u]++;", add_edge(translator, target, GATE_BEFORE));
    emit(translator, "goto %s_%u;", flow_leads_back(flow, from, to) ? "loop" : "block", to);
}

static void translate_block(struct translator *translator, size_t number)
{
    const struct basic_block *block = &translator->flow.blocks[number];
    const struct ptx_function *function = translator->function;
    if (block->latch != PTX_NONE) {
        emit(translator, "loop_%zu:", number);
        uint32_t site = add_site(translator, &function->instructions[block->latch],
                                 (struct site){.loop = block->order});
        step_saving(translator, block->live, put_before(translator, site, block->first));
    }
    emit(translator, "block_%zu:", number);
    for (uint32_t i = block->first; i < block->end && !translator->failed; i++)
        translate_instruction(translator, i);
    if (block->falls_through)
        emit_jump(translator, block->end);
}

static void translate_body(struct translator *translator)
{
    emit(translator, "edges[%u]++;", add_edge(translator, 0, GATE_BEFORE));
    // A call is a step too, or a recursion could run for years within its budget.
    if (!translator->function->is_kernel) {
        uint32_t site = add_site(translator, translator->function->instructions, (struct site){0});
        step_saving(translator, translator->flow.blocks->live, put_before(translator, site, 0));
    }
    emit(translator, "goto block_0;");
    for (size_t i = 0; i < translator->flow.block_count && !translator->failed; i++)
        if (translator->flow.blocks[i].order)
            translate_block(translator, i);
}

// The texts that bring a function's registers into being, and take their names away again.
struct declarations {
    struct buffer members, uniform, variables, first_values, endings;
};

// Most registers are written once. Without a first value, clang has far less work with them.
static void declare(struct part part, bool needs_value, struct declarations *texts)
{
    if (part.home == IN_VARIABLE) {
        buffer_print(&texts->variables, "%s %s%s;\n", part.type, part.name,
                     needs_value ? " = 0" : "");
        return;
    }
    bool own = part.home == IN_FRAME;
    buffer_print(own ? &texts->members : &texts->uniform, "%s %s; ", part.type, part.name);
    buffer_print(&texts->variables, "#define %s %s->%s\n", part.name, own ? "own" : "uniform",
                 part.name);
    buffer_print(&texts->endings, "#undef %s\n", part.name);
    if (needs_value)
        buffer_print(&texts->first_values, "%s = 0; ", part.name);
}

#define SURROUNDINGS                                       \
    "const struct launch *const launch = block->launch;\n" \
    "const u8 *const parameters = launch->parameters;\n"   \
    "const u32 fusing = launch->fusing;\n"                 \
    "u8 *const shared = block->shared;\n"

static const char function_head[] =
    "(struct thread *thread, struct frame *frame)\n{\n"
    "struct block *const block = thread->block;\n" SURROUNDINGS "const u32 depth = frame->depth;\n"
    "s32 fuel = thread->fuel;\n";
static const char function_tail[] = "thread->fuel = fuel;\nreturn reason;\n}\n";

// The copy of the turn lets the compiler see that no store of the kernel's changes it. The loop
// over the lanes has a second entry, never taken, so that the compiler does not take it for a loop:
// it would hoist all it can out of the whole kernel, and take three times as long to spill that
// again.
static const char kernel_head[] =
    "static void run_kernel(struct turn *given)\n{\n"
    "struct turn turn = *given;\n"
    "struct block *const block = turn.threads->block;\n" SURROUNDINGS
    "struct uniform *const uniform = (struct uniform *)shared - 1;\n"
    "const u32 depth = 0;\n"
    "if (UNLIKELY(never())) goto again;\n"
    "first: {\n"
    "const u32 lane = next_lane(&turn);\n"
    "struct thread *const thread = &turn.threads[lane];\n"
    "struct frame *const frame = &((struct frame_0 *)turn.frames)[lane].head;\n"
    "s32 fuel = turn.fuels[lane];\n";
static const char kernel_tail[] =
    "if (!end_lane(&turn, thread, frame, lane, fuel, reason)) goto over;\n"
    "}\nagain: __asm__ volatile(\"\");\nif (GOES_ROUND && turn.lanes) goto first;\nover: *given = "
    "turn;\n}\n";

static void write_function(struct translator *translator, size_t number, struct buffer *source)
{
    const struct ptx_function *function = translator->function;
    struct declarations texts = {0};
    for (size_t index = 0; index < function->register_count; index++) {
        struct parts parts = parts_of(translator, index);
        for (size_t i = 0; i < parts.count; i++)
            declare(parts.each[i], set_has(translator->flow.blocks->live, index), &texts);
    }
    buffer_print(source,
                 "\n// %s\nstruct frame_%zu {\nstruct frame head;\nu8 calls[%u];\n"
                 "_Alignas(16) u8 locals[%u];\n%s\nunion {\n%s};\n};\n\n",
                 function->name, number, function->call_area_size,
                 function->local_size + (translator->frame_grows ? FRAME_GROWTH_LIMIT : 0),
                 buffer_text(&texts.members), buffer_text(&translator->saved_registers));
    if (function->is_kernel)
        buffer_print(source, "struct uniform { %s};\n\n%s", buffer_text(&texts.uniform),
                     kernel_head);
    else
        buffer_print(source, "static enum stop run_%zu%s", number, function_head);
    buffer_print(source, "struct frame_%zu *const own = (void *)frame;\nenum stop reason;\n",
                 number);
    buffer_print(source, "%sswitch (frame->resume) {\n%s}\n%s\n%sstopped:\n%s%s",
                 buffer_text(&texts.variables), buffer_text(&translator->resumptions),
                 buffer_text(&texts.first_values), buffer_text(&translator->code),
                 function->is_kernel ? kernel_tail : function_tail, buffer_text(&texts.endings));
    buffer_free(&texts.uniform);
    buffer_free(&texts.members);
    buffer_free(&texts.variables);
    buffer_free(&texts.first_values);
    buffer_free(&texts.endings);
}

void translate_function(struct translator *translator, size_t number, struct buffer *source)
{
    struct ptx_function *function = translator->functions[number];
    if (function->refusal)
        fail_unsupported(translator->error, "%s are not supported", function->refusal);
    if (function->refusal || !ptx_read_body(translator->module, function, translator->error)) {
        translator->failed = true;
        return;
    }
    translator->function = function;
    translator->flow = flow_analyse(function);
    translator->stop_count = 0;
    translator->place_numbers = memory_allocate(function->place_count + 1, sizeof(uint32_t));
    translator->fusions = memory_allocate(function->register_count, 1);
    translator->factor_types = memory_allocate(function->register_count, sizeof(enum ptx_type));
    translator->known_addresses =
        memory_allocate(function->register_count, sizeof(struct known_address));
    translator->frame_grows = false;
    translator->deciding = memory_allocate(function->register_count, sizeof(bool));
    find_deciding_registers(translator);
    translator->sequels = memory_allocate(function->instruction_count, sizeof(struct sequels));
    if (function->is_kernel && check_is_on(translator->options.checks, CHECK_BARRIER))
        find_sequels(translator);
    translator->lifetimes = memory_allocate(function->register_count, sizeof(struct lifetime));
    find_lifetimes(translator);
    find_known_addresses(translator);
    if (translator->options.fuse && function->unit->may_fuse)
        find_fusions(translator);
    translator->uniform = memory_allocate(function->register_count, sizeof(bool));
    find_uniform_registers(translator);
    if (check_is_on(translator->options.checks, CHECK_UNINITIALIZED))
        unset_analyse(translator);

    translate_body(translator);
    write_function(translator, number, source);

    free(translator->fusions);
    free(translator->sequels);
    free(translator->factor_types);
    free(translator->unset_traits);
    free(translator->known_addresses);
    free(translator->uniform);
    free(translator->deciding);
    free(translator->lifetimes);
    free(translator->place_numbers);
    flow_free(&translator->flow);
    buffer_free(&translator->code);
    buffer_free(&translator->saved_registers);
    buffer_free(&translator->resumptions);
}
