#include "vgpu/checks/charting.h"

#include "core/json.h"
#include "core/memory.h"
#include "core/text.h"
#include "vgpu/codegen/flow.h"
#include "vgpu/codegen/translate.h"

#include <stdlib.h>
#include <string.h>

struct charting {
    struct ptx_module *module;
    struct chart chart;
    struct buffer text;
    uint32_t *paths; // for each of the module's files, in the text; CHART_NONE for the toolkit's

    // The current function.
    const struct ptx_function *function;
    struct flow flow;
    uint32_t first_step;
    uint32_t *lines; // for each place, its line or that of the nearest caller which has one
};

static uint32_t add_text(struct buffer *all, const char *text)
{
    uint32_t offset = (uint32_t)all->size;
    buffer_append(all, text, strlen(text) + 1);
    return offset;
}

// One header may be included by several paths. Only the disk knows where a ".." leads.
static char *plain_path(const char *path)
{
    char *plain = strstr(path, "/../") ? realpath(path, NULL) : NULL;
    plain = plain ? plain : text_copy(path);
    for (char *dot; (dot = strstr(plain, "/./"));)
        memmove(dot, dot + 2, strlen(dot + 2) + 1);
    return plain;
}

// The host compiler's own headers may lie anywhere.
static uint32_t add_path(struct charting *charting, const char *given)
{
    char *path = plain_path(given);
    bool foreign =
        is_toolkit_header(given) || is_toolkit_header(path) || strstr(path, "/include/c++/");
    uint32_t offset = foreign ? CHART_NONE : add_text(&charting->text, path);
    free(path);
    return offset;
}

static uint32_t path_of(const struct charting *charting, uint32_t number)
{
    for (size_t i = 0; i < charting->module->file_count; i++)
        if (charting->module->files[i].number == number)
            return charting->paths[i];
    return CHART_NONE;
}

static void add_lines(struct charting *charting)
{
    struct chart *chart = &charting->chart;
    json_t *known = json_object();
    for (size_t i = 0; i < charting->function->place_count; i++) {
        const struct ptx_place *place = &charting->function->places[i];
        struct chart_line line = {path_of(charting, place->file), place->line, CHART_NONE};
        if (place->inlined_at != PTX_NONE)
            line.caller = charting->lines[place->inlined_at];
        charting->lines[i] = line.caller;
        if (line.file == CHART_NONE || !line.number)
            continue;
        const char *key = (const char *)&line;
        if (!json_object_getn(known, key, sizeof line)) {
            json_object_setn_new_nocheck(known, key, sizeof line, json_integer(chart->count.lines));
            *APPEND(chart->lines, chart->count.lines) = line;
        }
        charting->lines[i] =
            (uint32_t)json_integer_value(json_object_getn(known, key, sizeof line));
    }
    json_decref(known);
}

// The arguments, if the instruction reports a failed assertion. Under -G it goes through a wrapper.
static const struct ptx_operand *assertion_arguments(const struct charting *charting,
                                                     const struct ptx_instruction *instruction)
{
    const struct ptx_operand *operands = instruction->operands;
    if (!instruction_is(instruction, "call") || instruction->operand_count != 2 ||
        operands[0].kind != OPERAND_FUNCTION || operands[1].count < 2)
        return NULL;
    const char *name = charting->module->functions[operands[0].index]->name;
    return strcmp(name, "__assertfail") == 0 || strcmp(name, "__assert_fail") == 0
               ? operands[1].items
               : NULL;
}

static bool ends_thread(const struct charting *charting, const struct ptx_instruction *instruction)
{
    return !instruction->guard &&
           (instruction_is(instruction, "trap") || assertion_arguments(charting, instruction));
}

static uint32_t next_step(const struct charting *charting, uint32_t index)
{
    const struct flow *flow = &charting->flow;
    const struct basic_block *block = &flow->blocks[flow->block_of[index]];
    if (!block->order || ends_thread(charting, &charting->function->instructions[index]))
        return CHART_NONE;
    if (index + 1 < block->end)
        return charting->first_step + index + 1;
    return flow_counts_exits(flow, flow->block_of[index])
               ? CHART_NONE
               : charting->first_step + flow->blocks[block->successors[0]].first;
}

// nvcc does read a variable in shared, local or constant memory ahead of need.
static enum evidence evidence_of(const struct ptx_instruction *instruction)
{
    static const char *const effects[] = {"atom",  "bar",  "barrier", "call",  "match", "mbarrier",
                                          "redux", "shfl", "vote",    "elect", NULL};
    static const char *const safe_spaces[] = {"param", "const", "shared", "local"};
    if (instruction_is(instruction, "bra"))
        return instruction->guard ? EVIDENCE_FIRM : EVIDENCE_JUMP;
    if (instruction_is(instruction, "ret"))
        return EVIDENCE_JUMP;
    for (size_t i = 0; instruction_is(instruction, "ld") && i < COUNT_OF(safe_spaces); i++)
        if (instruction_has(instruction, safe_spaces[i]))
            return instruction_has(instruction, "volatile") ? EVIDENCE_FIRM : EVIDENCE_VALUE;
    return instruction_is(instruction, "ld") || instruction_is_one_of(instruction, effects) ||
                   !instruction_writes_first_operand(instruction)
               ? EVIDENCE_FIRM
               : EVIDENCE_VALUE;
}

static void add_register(void *context, uint32_t index, bool written)
{
    struct chart *chart = context;
    struct chart_step *step = &chart->steps[chart->count.steps - 1];
    if (step->written + step->read == UINT16_MAX)
        return;
    *APPEND(chart->registers, chart->count.registers) =
        index == CHART_NONE ? index : chart->count.register_limit + index;
    ++*(written ? &step->written : &step->read);
}

static uint32_t register_in(const struct ptx_operand *operand)
{
    return operand->kind == OPERAND_REGISTER ? operand->index : CHART_NONE;
}

static void add_step(struct charting *charting, uint32_t index, bool can_run)
{
    const struct ptx_instruction *instruction = &charting->function->instructions[index];
    struct chart *chart = &charting->chart;
    bool counted = instruction_counts_passes(instruction), selects = counted && !instruction->guard;
    bool has_line = can_run && !instruction->lineless && instruction->place != PTX_NONE;
    bool stays = !index || charting->function->unit->debug; // where the source has it
    struct chart_step *step = APPEND(chart->steps, chart->count.steps);
    *step =
        (struct chart_step){.next = next_step(charting, index),
                            .line = has_line ? charting->lines[instruction->place] : CHART_NONE,
                            .condition = CHART_NONE,
                            .first_register = chart->count.registers,
                            .evidence = stays ? EVIDENCE_FIRM : (uint8_t)evidence_of(instruction),
                            .selects = selects};
    const struct ptx_operand *condition = selects ? &instruction->operands[3] : instruction->guard;
    if (counted && condition->kind == OPERAND_REGISTER)
        step->condition = chart->count.register_limit + condition->index;
    if (!selects)
        instruction_visit(instruction, add_register, chart);
    for (size_t i = 0; selects && i < 3; i++)
        add_register(chart, register_in(&instruction->operands[i]), !i);
}

static bool sets(const struct ptx_instruction *instruction, const struct ptx_operand *value)
{
    if (instruction->operand_count != 2)
        return false;
    const struct ptx_operand *target = instruction->operands;
    target = target->kind == OPERAND_ADDRESS ? target->items : target;
    return target->kind == value->kind && target->index == value->index &&
           target->variable == value->variable;
}

// Follows an argument back through its copies to a string. NULL if it leads to none.
static const struct ptx_variable *string_of(const struct ptx_function *function, uint32_t call,
                                            const struct ptx_operand *value)
{
    for (uint32_t i = call; i-- > 0;) {
        if (!sets(&function->instructions[i], value))
            continue;
        value = &function->instructions[i].operands[1];
        if (value->kind == OPERAND_VARIABLE)
            return value->variable->initial ? value->variable : NULL;
    }
    return NULL;
}

static char *argument_text(const struct charting *charting, uint32_t call, size_t number)
{
    const struct ptx_function *function = charting->function;
    const struct ptx_variable *string = string_of(
        function, call, &assertion_arguments(charting, &function->instructions[call])[number]);
    return string ? text_format("%.*s", (int)string->initial_size, (const char *)string->initial)
                  : text_copy("");
}

// The instructions that report the failure say nothing of whether the condition was tested.
static void add_assertion(struct charting *charting, uint32_t call)
{
    struct chart *chart = &charting->chart;
    struct chart_step *steps = chart->steps + charting->first_step;
    uint32_t line = steps[call].line;
    uint32_t first = charting->flow.blocks[charting->flow.block_of[call]].first;
    for (uint32_t i = call + 1; i-- > first && steps[i].line == line;)
        steps[i].line = CHART_NONE;
    char *text = argument_text(charting, call, 0), *file = argument_text(charting, call, 1);
    if (line != CHART_NONE && !is_toolkit_header(file))
        *APPEND(chart->assertions, chart->count.assertions) = (struct chart_assertion){
            charting->first_step + call, line, add_text(&charting->text, text)};
    free(text);
    free(file);
}

static void add_body(struct charting *charting, const struct ptx_function *function)
{
    charting->function = function;
    charting->first_step = charting->chart.count.steps;
    charting->flow = flow_analyse(function);
    charting->lines = memory_allocate(function->place_count, sizeof *charting->lines);
    add_lines(charting);
    if (function->place_count)
        charting->chart.functions[function->index].line = charting->lines[0];
    for (size_t number = 0; number < charting->flow.block_count; number++) {
        const struct basic_block *block = &charting->flow.blocks[number];
        bool can_run = block->order;
        for (uint32_t i = block->first; i < block->end; i++) {
            add_step(charting, i, can_run);
            if (assertion_arguments(charting, &function->instructions[i]))
                add_assertion(charting, i);
            can_run &= !ends_thread(charting, &function->instructions[i]);
        }
    }
    charting->chart.count.register_limit += (uint32_t)function->register_count;
    free(charting->lines);
    flow_free(&charting->flow);
}

static struct chart with_text(struct chart chart, struct buffer *text)
{
    buffer_extend(text, 1);
    chart.count.text = (uint32_t)text->size;
    chart.text = buffer_take_text(text);
    return chart;
}

struct chart chart_of_module(struct ptx_module *module)
{
    struct charting charting = {.module = module,
                                .paths = memory_allocate(module->file_count, sizeof(uint32_t))};
    struct chart *chart = &charting.chart;
    for (size_t i = 0; i < module->file_count; i++)
        charting.paths[i] = add_path(&charting, module->files[i].path);
    for (size_t i = 0; i < module->function_count; i++) {
        struct ptx_function *function = module->functions[i];
        bool readable = function->body && ptx_read_body(module, function, &(struct error){0});
        *APPEND(chart->functions, chart->count.functions) =
            (struct chart_function){.name = add_text(&charting.text, function->name),
                                    .first_step = readable ? chart->count.steps : CHART_NONE,
                                    .line = CHART_NONE,
                                    .is_kernel = function->is_kernel && function->body,
                                    .has_lines = readable && function->unit->has_lines};
        if (readable)
            add_body(&charting, function);
    }
    free(charting.paths);
    return with_text(*chart, &charting.text);
}

struct chart chart_of_name(const char *name)
{
    struct chart chart = {0};
    struct buffer text = {0};
    *APPEND(chart.functions, chart.count.functions) =
        (struct chart_function){.name = add_text(&text, name),
                                .first_step = CHART_NONE,
                                .line = CHART_NONE,
                                .is_kernel = true};
    return with_text(chart, &text);
}
