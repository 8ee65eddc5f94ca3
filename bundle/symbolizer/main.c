// Stands in for llvm-symbolizer, which is twice the size of a whole bundle, as far as
// triage/symbols.c uses it. For each line `"FILE" ADDRESS` it prints the frames, innermost first,
// each as a function and as FILE:LINE:COLUMN, and then an empty line.
#include "core/signature.h"
#include "core/text.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <stdlib.h>
#include <string.h>

#define DEPTH_LIMIT 64

struct place {
    const char *file;
    int line, column;
};

// A function, and those that are inlined in it at one address.
struct chain {
    Dwarf_Addr address;
    Dwarf_Die unit, functions[DEPTH_LIMIT];
    size_t count;
};

// libdw's own searches need an index that clang does not write, and pass over its namespaces.
static bool descend(Dwarf_Die *parent, struct chain *chain)
{
    Dwarf_Die die;
    for (int over = dwarf_child(parent, &die); !over; over = dwarf_siblingof(&die, &die)) {
        int tag = dwarf_tag(&die);
        bool is_function = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;
        if (is_function && chain->count < DEPTH_LIMIT && dwarf_haspc(&die, chain->address) > 0) {
            chain->functions[chain->count++] = die;
            descend(&die, chain);
            return true;
        }
        if (tag != DW_TAG_inlined_subroutine && descend(&die, chain))
            return true;
    }
    return false;
}

static bool find_chain(Dwfl_Module *module, struct chain *chain)
{
    Dwarf_Addr bias;
    for (Dwarf_Die *unit = NULL; (unit = dwfl_module_nextcu(module, unit, &bias));)
        if (dwarf_haspc(unit, chain->address - bias) > 0) {
            chain->address -= bias;
            chain->unit = *unit;
            descend(unit, chain);
            return true;
        }
    return false;
}

static const char *text_of(Dwarf_Die *die, unsigned name)
{
    return dwarf_formstring(dwarf_attr_integrate(die, name, &(Dwarf_Attribute){0}));
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Word number = 0;
    dwarf_formudata(dwarf_attr(die, name, &(Dwarf_Attribute){0}), &number);
    return number;
}

static struct place place_of_address(struct chain *chain)
{
    Dwarf_Line *line = dwarf_getsrc_die(&chain->unit, chain->address);
    struct place place = {.file = dwarf_linesrc(line, NULL, NULL)};
    dwarf_lineno(line, &place.line);
    dwarf_linecol(line, &place.column);
    return place;
}

static struct place place_of_call(struct chain *chain, Dwarf_Die *inlined)
{
    Dwarf_Files *files = NULL;
    dwarf_getsrcfiles(&chain->unit, &files, NULL);
    return (struct place){dwarf_filesrc(files, number_of(inlined, DW_AT_call_file), NULL, NULL),
                          (int)number_of(inlined, DW_AT_call_line),
                          (int)number_of(inlined, DW_AT_call_column)};
}

static void print_frame(struct chain *chain, const char *function, struct place place)
{
    char *name = signature_demangle(function ?: "??");
    const char *folder =
        place.file && *place.file != '/' ? text_of(&chain->unit, DW_AT_comp_dir) : NULL;
    printf("%s\n%s%s%s:%d:%d\n", name, folder ?: "", folder ? "/" : "", place.file ?: "??",
           place.line, place.column);
    free(name);
}

static const char *name_of(Dwarf_Die *function)
{
    return text_of(function, DW_AT_linkage_name) ?: text_of(function, DW_AT_name);
}

static void print_frames(Dwfl_Module *module, Dwarf_Addr address)
{
    struct chain chain = {.address = address};
    struct place place = {0};
    if (module && find_chain(module, &chain))
        place = place_of_address(&chain);
    for (size_t i = chain.count; i-- > 1;) {
        print_frame(&chain, name_of(&chain.functions[i]), place);
        place = place_of_call(&chain, &chain.functions[i]);
    }
    const char *symbol = module ? dwfl_module_addrname(module, address) : NULL;
    print_frame(&chain, symbol || !chain.count ? symbol : name_of(chain.functions), place);
}

int main(void)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = dwfl_standard_find_debuginfo};
    Dwfl *session = NULL;
    Dwfl_Module *module = NULL;
    char *line = NULL, *open_file = NULL;
    for (size_t size = 0; getline(&line, &size, stdin) > 0; putchar('\n')) {
        char *file = line + 1, *end = strrchr(file, '"');
        if (!end) {
            print_frames(NULL, 0);
            continue;
        }
        *end = 0;
        if (!open_file || strcmp(file, open_file) != 0) {
            dwfl_end(session);
            free(open_file);
            open_file = text_copy(file);
            session = dwfl_begin(&callbacks);
            module = dwfl_report_elf(session, file, file, -1, 0, true);
            dwfl_report_end(session, NULL, NULL);
        }
        print_frames(module, strtoull(end + 1, NULL, 16));
    }
    dwfl_end(session);
    free(open_file);
    free(line);
    return 0;
}
