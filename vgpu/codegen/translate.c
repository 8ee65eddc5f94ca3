// The source file of a kernel: the prelude, the tables, the functions, and the image.
#include "vgpu/codegen/translator.h"

#include "core/memory.h"
#include "core/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

// With some bits of a hash, a pointer that strays into another module finds no function there.
uint64_t translate_function_address(const struct ptx_function *function)
{
    return FUNCTION_WINDOW + (uint32_t)(function->unit->hash[0] << 24) +
           (uint64_t)function->index * 16;
}

// "_ZZ3fitvE4sums" is the variable "sums" in the function "fit".
static const char *variable_name(const char *mangled)
{
    const char *end = mangled + strlen(mangled);
    for (const char *next = mangled; text_starts_with(mangled, "_Z") && next < end; next++) {
        char *name;
        if (*next >= '1' && *next <= '9' && strtoul(next, &name, 10) == (size_t)(end - name))
            return name;
    }
    return mangled;
}

static void write_shared_variable(struct translator *translator,
                                  const struct ptx_variable *variable, size_t offset,
                                  struct buffer *source)
{
    buffer_print(source, "{%s, %zu, %zu, %d},\n", quoted(translator, variable_name(variable->name)),
                 offset, variable->size, variable->external);
}

static size_t reserved_size(const struct translator *translator)
{
    for (size_t slot = 0; slot < translator->shared_count; slot++)
        if (translator->shared_variables[slot] == &reserved_shared_memory)
            return reserved_shared_memory.size;
    return 0;
}

// The static part lies between the reserved part and the dynamic part. Gives its size.
static size_t write_shared_variables(struct translator *translator, struct buffer *source)
{
    size_t *offsets = memory_allocate(translator->shared_count, sizeof *offsets), size = 0;
    size_t start = reserved_size(translator);
    for (size_t slot = 0; slot < translator->shared_count; slot++) {
        const struct ptx_variable *variable = translator->shared_variables[slot];
        if (variable->external || variable == &reserved_shared_memory)
            continue;
        size += -size % variable->alignment;
        offsets[slot] = start + size;
        size += variable->size;
    }
    size += -size % 16;
    buffer_print(source, "static const struct shared_variable shared_variables[] = {\n");
    for (size_t slot = 0; slot < translator->shared_count; slot++) {
        const struct ptx_variable *variable = translator->shared_variables[slot];
        write_shared_variable(translator, variable,
                              variable->external ? start + size : offsets[slot], source);
    }
    buffer_print(source, "{0}};\n");
    free(offsets);
    return size;
}

static void write_tables(struct translator *translator, struct buffer *source)
{
    size_t shared_size = write_shared_variables(translator, source);
    buffer_print(
        source,
        "enum { FUNCTIONS = %zu, SHARED_REGIONS = %zu, SHARED_SIZE = %zu, RESERVED_SIZE = %zu };\n"
        "static const struct function functions[FUNCTIONS];\n"
        "static struct region shared_regions[SHARED_REGIONS];\n"
        "static u64 variables[%zu];\nstatic u32 edges[%u];\n"
        "static struct comparison comparisons[%u];\nstatic struct way ways[%u];\n"
        "static const struct place places[] = {\n%s{0}};\n"
        "static const struct site sites[] = {\n%s{0}};\n",
        translator->function_count, translator->shared_count + 1, shared_size,
        reserved_size(translator), translator->variable_count + 1, translator->edge_count,
        translator->comparison_count + 1, translator->way_count + 1,
        buffer_text(&translator->places), buffer_text(&translator->sites));
}

static bool has_assertions(const struct ptx_module *module, const struct ptx_function *function)
{
    const struct ptx_operand *failure = ptx_find(module, function->unit, "__assertfail");
    for (size_t i = 0; failure && i < function->instruction_count; i++) {
        const struct ptx_operand *first = function->instructions[i].operands;
        if (first && first->kind == OPERAND_FUNCTION && first->index == failure->index)
            return true;
    }
    return false;
}

static void write_origin(struct translator *translator, struct buffer *source)
{
    bool assertions = false, lines = true;
    for (size_t i = 0; i < translator->function_count; i++) {
        assertions |= has_assertions(translator->module, translator->functions[i]);
        lines &= translator->functions[i]->unit->has_lines;
    }
    buffer_print(source, "static const struct origin origin = {%d, %d, %zu, (const u32[]){",
                 assertions, lines, translator->variable_count);
    for (size_t i = 0; i < translator->variable_count; i++)
        buffer_print(source, "%u, ", translator->variables[i]);
    buffer_print(source, "0}};\n");
}

static void write_spots(const char *name, const struct spot *spots, uint32_t count,
                        struct buffer *source)
{
    buffer_print(source, "static const struct spot %s[] = {\n", name);
    for (uint32_t i = 0; i < count; i++)
        buffer_print(source, "{%u, %u, %u},\n", spots[i].function, spots[i].instruction,
                     spots[i].gate);
    buffer_print(source, "{0}};\n");
}

static void write_image(struct translator *translator, struct buffer *source)
{
    write_spots("edge_spots", translator->edge_spots, translator->edge_count, source);
    write_spots("site_spots", translator->site_spots, translator->site_count, source);
    buffer_print(source, "\nstatic const struct function functions[FUNCTIONS] = {\n");
    for (size_t i = 0; i < translator->function_count; i++) {
        const struct ptx_function *function = translator->functions[i];
        buffer_print(
            source,
            "{%s, %#" PRIx64 ", sizeof(struct frame_%zu), "
            "{__builtin_offsetof(struct frame_%zu, locals), sizeof(struct frame)}, {%u, %u}},\n",
            i ? scratch(translator, "run_%zu", i) : "0", translate_function_address(function), i, i,
            function->local_size, function->call_area_size);
    }
    buffer_print(source,
                 "};\n\nconst struct kernel_image " KERNEL_SYMBOL
                 " = {&services, variables, &origin, run_kernel, sizeof(struct uniform), ways, %u, "
                 "functions, FUNCTIONS, "
                 "places, sites, %u, edges, %u, comparisons, %u, shared_variables, shared_regions, "
                 "%zu, SHARED_SIZE, RESERVED_SIZE, edge_spots, site_spots};\n",
                 translator->way_count, translator->site_count, translator->edge_count,
                 translator->comparison_count, translator->shared_count);
}

bool translate_kernel(struct ptx_module *module, struct ptx_function *kernel,
                      struct translation_options options, struct buffer *source,
                      struct error *error)
{
    struct translator translator = {.module = module, .options = options, .error = error};
    struct buffer functions = {0};
    function_number(&translator, kernel);
    for (size_t i = 0; i < translator.function_count && !translator.failed; i++)
        translate_function(&translator, i, &functions);
    if (!translator.failed) {
        buffer_print(source, "%s\n", translator_prelude);
        write_tables(&translator, source);
        buffer_append(source, functions.bytes, functions.size);
        write_origin(&translator, source);
        write_image(&translator, source);
    }

    while (translator.scratch_count)
        free(translator.scratch[--translator.scratch_count]);
    free(translator.scratch);
    free(translator.functions);
    free(translator.shared_variables);
    free(translator.variables);
    free(translator.place_identities);
    free(translator.edge_spots);
    free(translator.site_spots);
    free_sources(&translator);
    buffer_free(&translator.places);
    buffer_free(&translator.sites);
    buffer_free(&functions);
    return !translator.failed;
}
