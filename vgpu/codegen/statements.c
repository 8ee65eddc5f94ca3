// One instruction at a time: its guard, its modifiers, and the family that it belongs to.
#include "vgpu/codegen/translator.h"

#include "core/memory.h"
#include "vgpu/codegen/unset.h"

#include <stdlib.h>
#include <string.h>

const char *const float_roundings[] = {"rn", "rz", "rm", "rp", NULL};

void emit(struct translator *translator, const char *format, ...)
{
    va_list list;
    va_start(list, format);
    buffer_print_list(&translator->code, format, list);
    va_end(list);
    buffer_append(&translator->code, "\n", 1);
}

static const char *scratch_list(struct translator *translator, const char *format, va_list list)
{
    struct buffer text = {0};
    buffer_print_list(&text, format, list);
    return *APPEND(translator->scratch, translator->scratch_count) = buffer_take_text(&text);
}

const char *scratch(struct translator *translator, const char *format, ...)
{
    va_list list;
    va_start(list, format);
    const char *text = scratch_list(translator, format, list);
    va_end(list);
    return text;
}

void refuse(struct translator *translator, const char *format, ...)
{
    if (translator->failed)
        return;
    translator->failed = true;
    va_list list;
    va_start(list, format);
    const char *cause = scratch_list(translator, format, list);
    va_end(list);

    const struct ptx_instruction *instruction = translator->instruction;
    const char *where = scratch(translator, "PTX line %u", instruction->line);
    if (instruction->place != PTX_NONE) {
        const struct ptx_place *place = &translator->function->places[instruction->place];
        while (place->inlined_at != PTX_NONE)
            place = &translator->function->places[place->inlined_at];
        const char *path = ptx_file_path(translator->module, place->file);
        where = path ? scratch(translator, "%s:%u, %s", path, place->line, where) : where;
    }
    fail_unsupported(translator->error, "the instruction %s is not supported%s%s (%s)",
                     instruction->name, *cause ? ": " : "", cause, where);
}

static const char *free_word(const struct translator *translator, uint32_t index)
{
    return translator->words_taken >> index & 1 ? "" : translator->instruction->words[index];
}

bool take(struct translator *translator, const char *modifier)
{
    for (uint32_t i = 1; i < translator->instruction->word_count; i++)
        if (strcmp(free_word(translator, i), modifier) == 0) {
            translator->words_taken |= 1U << i;
            return true;
        }
    return false;
}

int take_one_of(struct translator *translator, const char *const *modifiers)
{
    for (int i = 0; modifiers[i]; i++)
        if (take(translator, modifiers[i]))
            return i;
    return -1;
}

enum ptx_type take_type(struct translator *translator)
{
    for (uint32_t i = 1; i < translator->instruction->word_count; i++) {
        enum ptx_type type = ptx_type_named(free_word(translator, i));
        if (type == TYPE_NONE)
            continue;
        translator->words_taken |= 1U << i;
        return type;
    }
    refuse(translator, "it lacks a known type");
    return TYPE_B32;
}

// No launch has clusters, so the shared memory of a block's cluster is its own.
static enum ptx_space space_named(const char *word)
{
    if (strcmp(word, "shared::cta") == 0 || strcmp(word, "shared::cluster") == 0)
        return SPACE_SHARED;
    if (strcmp(word, "param::entry") == 0 || strcmp(word, "param::func") == 0)
        return SPACE_PARAM;
    return ptx_space_named(word);
}

enum ptx_space take_space(struct translator *translator)
{
    for (uint32_t i = 1; i < translator->instruction->word_count; i++) {
        enum ptx_space space = space_named(free_word(translator, i));
        if (space != SPACE_GENERIC) {
            translator->words_taken |= 1U << i;
            return space;
        }
    }
    return SPACE_GENERIC;
}

uint32_t take_vector(struct translator *translator)
{
    static const char *const sizes[] = {"v2", "v4", "v8", NULL};
    return 1U << (take_one_of(translator, sizes) + 1);
}

bool expect_operands(struct translator *translator, size_t count)
{
    if (translator->instruction->operand_count != count)
        refuse(translator, "a form with %zu operands", translator->instruction->operand_count);
    return !translator->failed;
}

bool dispatch(struct translator *translator, const struct handler *handlers)
{
    for (; handlers->opcode; handlers++)
        if (instruction_is(translator->instruction, handlers->opcode)) {
            handlers->translate(translator);
            return true;
        }
    return false;
}

void translate_instruction(struct translator *translator, uint32_t index)
{
    static bool (*const families[])(struct translator *) = {
        translate_access,  translate_conversion, translate_comparison, translate_control,
        translate_meeting, translate_atomic,     translate_copy,       translate_video,
        translate_fused,   translate_arithmetic,
    };
    const struct ptx_instruction *instruction = &translator->function->instructions[index];
    translator->instruction = instruction;
    translator->words_taken = 1;
    while (translator->scratch_count)
        free(translator->scratch[--translator->scratch_count]);

    mark_sequel(translator, index);
    trace_guard(translator);
    unset_check_guard(translator);
    if (instruction->guard)
        emit(translator, "if (%s)", value_of(translator, instruction->guard, TYPE_PRED));
    emit(translator, "{ // %u: %s", instruction->line, instruction->name);
    allow_hold(translator);
    emit_pass_count(translator);
    unset_begin_instruction(translator);
    trace_operands(translator);
    size_t family = 0;
    while (family < COUNT_OF(families) && !families[family](translator))
        family++;
    trace_result(translator);
    unset_end_instruction(translator);
    if (family < COUNT_OF(families) &&
        (families[family] == translate_conversion || families[family] == translate_fused ||
         families[family] == translate_arithmetic))
        allow_flip(translator);
    emit(translator, "}");

    if (family == COUNT_OF(families))
        refuse(translator, "%s", "");
    for (uint32_t i = 1; i < instruction->word_count; i++)
        if (!(translator->words_taken >> i & 1))
            refuse(translator, "the modifier .%s", instruction->words[i]);
}
