// Branches, calls, the stack and the ends of threads.
#include "vgpu/codegen/translator.h"

#include "core/memory.h"
#include "core/text.h"
#include "vgpu/codegen/unset.h"

#include <string.h>

void emit_trap(struct translator *translator, const char *cause)
{
    emit(translator, "{ services.trap(thread, %u, \"%s\"); __builtin_unreachable(); }",
         site_here(translator), cause);
}

static void jump_to_label(struct translator *translator, const struct ptx_operand *label)
{
    if (label->kind == OPERAND_LABEL)
        emit_jump(translator, label->index);
    else
        refuse(translator, "its target is not a label");
}

static void branch(struct translator *translator)
{
    take(translator, "uni");
    if (expect_operands(translator, 1))
        jump_to_label(translator, translator->instruction->operands);
}

static void branch_by_table(struct translator *translator)
{
    take(translator, "uni");
    take(translator, "idx");
    if (!expect_operands(translator, 2))
        return;
    const struct ptx_operand *table = &translator->instruction->operands[1];
    emit(translator, "switch (%s) {", operand(translator, 0, TYPE_U32));
    for (size_t i = 0; i < table->count; i++) {
        emit(translator, "case %zu:", i);
        jump_to_label(translator, &table->items[i]);
    }
    emit(translator, "}");
    emit_trap(translator, "the index of a branch is beyond its table");
}

// call (result), target, (arguments), prototype: all but the target may be missing.
struct call {
    const struct ptx_operand *target;
    struct ptx_operand results, arguments;
};

// Where the caller keeps a value that it passes or gets back.
struct passed {
    const char *pointer;
    size_t size;
};

static struct passed place_of(struct translator *translator, const struct ptx_operand *value)
{
    if (value->kind == OPERAND_REGISTER && !value->bits)
        return (struct passed){scratch(translator, "&r%u", value->index),
                               ptx_types[translator->function->registers[value->index]].size};
    if (value->kind == OPERAND_VARIABLE && value->variable->space == SPACE_PARAM &&
        !value->variable->of_kernel)
        return (struct passed){
            scratch(translator, "call_area(frame) + %u", value->variable->offset),
            value->variable->size};
    refuse(translator, "a value is passed that is neither a parameter nor a register");
    return (struct passed){"0", 0};
}

static bool read_call(struct translator *translator, struct call *call)
{
    const struct ptx_instruction *instruction = translator->instruction;
    for (size_t i = 0; i < instruction->operand_count; i++) {
        const struct ptx_operand *next = &instruction->operands[i];
        if (next->kind == OPERAND_LIST)
            *(call->target ? &call->arguments : &call->results) = *next;
        else if (!call->target)
            call->target = next;
    }
    if (!call->target)
        refuse(translator, "it lacks a target");
    return call->target;
}

static const char *passed(struct translator *translator, const struct ptx_operand *list,
                          size_t index, enum ptx_type type)
{
    struct passed place = place_of(translator, &list->items[index]);
    if (place.size != ptx_types[type].size)
        refuse(translator, "a value of %zu bytes is passed for one of %u", place.size,
               ptx_types[type].size);
    return scratch(translator, "*(%s *)(%s)", ptx_types[type].name, place.pointer);
}

// Every block is aligned to more than a heap can hold.
static bool is_malloc(const char *name, size_t argument_count)
{
    return strcmp(name, argument_count == 2 ? "__cuda_syscall_aligned_malloc" : "malloc") == 0 &&
           argument_count;
}

// The functions that the driver would supply.
static void call_system(struct translator *translator, const struct call *call, const char *name)
{
    const struct ptx_operand *arguments = &call->arguments;
    if (strcmp(name, "__assertfail") == 0 && arguments->count == 5)
        emit(translator,
             "services.fail_assertion(thread, %u, %s, %s, %s, %s); __builtin_unreachable();",
             site_here(translator), passed(translator, arguments, 0, TYPE_U64),
             passed(translator, arguments, 1, TYPE_U64), passed(translator, arguments, 2, TYPE_U32),
             passed(translator, arguments, 3, TYPE_U64));
    else if (strcmp(name, "vprintf") == 0 && arguments->count == 2 && call->results.count)
        emit(translator, "%s = services.print(thread, %u, %s, %s);",
             passed(translator, &call->results, 0, TYPE_S32), site_here(translator),
             passed(translator, arguments, 0, TYPE_U64),
             passed(translator, arguments, 1, TYPE_U64));
    else if (is_malloc(name, arguments->count) && call->results.count)
        emit(translator, "%s = services.allocate(%s);",
             passed(translator, &call->results, 0, TYPE_U64),
             passed(translator, arguments, 0, TYPE_U64));
    else if (strcmp(name, "free") == 0 && arguments->count == 1)
        emit(translator, "services.release(thread, %u, %s);", site_here(translator),
             passed(translator, arguments, 0, TYPE_U64));
    else if (text_starts_with(name, "cuda") || text_starts_with(name, "__cuda"))
        refuse(translator, "the function %s is of the device runtime (dynamic parallelism)", name);
    else
        refuse(translator, "the function %s is not in the module", name);
}

static const char *callee_of(struct translator *translator, const struct ptx_operand *target)
{
    struct ptx_module *module = translator->module;
    if (target->kind == OPERAND_FUNCTION)
        return scratch(translator, "&functions[%zu]",
                       function_number(translator, module->functions[target->index]));
    ptx_find_taken_addresses(module);
    for (size_t i = 0; i < module->function_count; i++)
        if (module->functions[i]->address_taken)
            function_number(translator, module->functions[i]);
    return scratch(translator, "function_at(functions, FUNCTIONS, %s)",
                   value_of(translator, target, TYPE_U64));
}

// The statements that copy a list to the callee's frame or back. It lies from `*size` on, which
// grows.
static const char *copy_list(struct translator *translator, const struct ptx_operand *list,
                             bool back, size_t *size)
{
    const char *copies = "";
    for (size_t index = 0; index < list->count; index++) {
        const struct ptx_operand *value = &list->items[index];
        bool is_vector = value->kind == OPERAND_VECTOR;
        *size += -*size % PTX_PARAMETER_STEP;
        for (size_t i = 0; i < (is_vector ? value->count : 1); i++) {
            struct passed own = place_of(translator, is_vector ? &value->items[i] : value);
            const char *theirs = scratch(translator, "call_area(frame->callee) + %zu", *size);
            const char *to = back ? own.pointer : theirs, *from = back ? theirs : own.pointer;
            copies = scratch(translator, "%s__builtin_memcpy(%s, %s, %zu);\n%s", copies, to, from,
                             own.size, unset_pass(translator, to, from, own.size));
            if (traces_births(translator))
                copies = scratch(translator, "%sservices.births->copy(%s, %s, %zu);\n", copies, to,
                                 from, own.size);
            *size += own.size;
        }
    }
    return copies;
}

// A callee that stops makes its caller stop too; on resuming, the caller calls it again.
static void call_function(struct translator *translator, const struct call *call)
{
    size_t size = 0;
    const char *results = copy_list(translator, &call->results, true, &size);
    const char *copies = copy_list(translator, &call->arguments, false, &size);
    emit(translator, "services.enter(thread, %u, %s, %zu);\n%s", site_here(translator),
         callee_of(translator, call->target), size, copies);
    emit(translator, "stop_%u: thread->fuel = fuel;", translator->stop_count + 1);
    emit(translator, "reason = frame->callee->function->run(thread, frame->callee);");
    emit(translator, "fuel = thread->fuel;\nif (reason != RETURNED) {");
    emit_stop(translator, "reason");
    emit(translator, "}\n%sservices.leave(thread);", results);
}

bool calls_the_driver(const struct translator *translator, const struct ptx_instruction *call)
{
    for (size_t i = 0; i < call->operand_count; i++)
        if (call->operands[i].kind == OPERAND_FUNCTION)
            return !translator->module->functions[call->operands[i].index]->body;
    return false;
}

static void call(struct translator *translator)
{
    struct call parts = {0};
    take(translator, "uni");
    if (!read_call(translator, &parts))
        return;
    const struct ptx_function *callee = parts.target->kind == OPERAND_FUNCTION
                                            ? translator->module->functions[parts.target->index]
                                            : NULL;
    if (callee && (!callee->body || callee->is_kernel))
        call_system(translator, &parts, callee->name);
    else
        call_function(translator, &parts);
}

static void leave(struct translator *translator)
{
    take(translator, "uni");
    emit(translator, "reason = %s; goto stopped;",
         instruction_is(translator->instruction, "ret") ? "RETURNED" : "EXITED");
}

static void trap(struct translator *translator)
{
    emit_trap(translator, "the kernel trapped");
}

// A thread that sleeps is waiting for another, so it gives up the rest of its turn.
static void sleep_briefly(struct translator *translator)
{
    take_type(translator);
    emit(translator, "fuel = 0;");
}

// alloca pointer, size{, alignment}
static void grow_frame(struct translator *translator)
{
    enum ptx_type type = take_type(translator);
    bool aligned = translator->instruction->operand_count > 2;
    translator->frame_grows = true;
    if (expect_operands(translator, aligned ? 3 : 2))
        assign(translator, translator->instruction->operands, type,
               scratch(translator, "services.grow_frame(thread, %u, %s, %s)", site_here(translator),
                       operand(translator, 1, type),
                       aligned ? operand(translator, 2, TYPE_U32) : "0"));
}

static void save_stack(struct translator *translator)
{
    if (expect_operands(translator, 1))
        assign(translator, translator->instruction->operands, take_type(translator),
               "frame->growth");
}

static void restore_stack(struct translator *translator)
{
    if (expect_operands(translator, 1))
        emit(translator, "frame->growth = clamp(%s, 0, frame->growth);",
             operand(translator, 0, take_type(translator)));
}

bool translate_control(struct translator *translator)
{
    static const struct handler handlers[] = {
        {"bra", branch},
        {"brx", branch_by_table},
        {"call", call},
        {"ret", leave},
        {"exit", leave},
        {"trap", trap},
        {"brkpt", trap},
        {"nanosleep", sleep_briefly},
        {"alloca", grow_frame},
        {"stacksave", save_stack},
        {"stackrestore", restore_stack},
        {0},
    };
    return dispatch(translator, handlers);
}
