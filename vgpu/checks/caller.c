#include "vgpu/checks/caller.h"

#include "core/file.h"
#include "core/memory.h"
#include "core/signature.h"
#include "core/text.h"

#include <ctype.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <gelf.h>
#include <link.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <unwind.h>

// Enough to get past a forwarding library, a preloaded one and the toolkit's wrappers.
#define FRAMES 5

struct caller {
    uintptr_t frames[FRAMES]; // outside this library, the innermost first
    size_t count;
    bool looked_up;
    char *name;
};

// The linker's marks around this library's code.
extern const char __ehdr_start[] __attribute__((visibility("hidden")));
extern const char __etext[] __attribute__((visibility("hidden")));

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *context, void *argument)
{
    struct caller *caller = argument;
    uintptr_t call = _Unwind_GetIP(context) - 1;
    if (call < (uintptr_t)__ehdr_start || call >= (uintptr_t)__etext)
        caller->frames[caller->count++] = call;
    return caller->count < FRAMES ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static int compare_frames(const void *left, const void *right)
{
    const struct caller *a = left, *b = right;
    return memcmp(a->frames, b->frames, sizeof a->frames);
}

struct caller *caller_now(void)
{
    static void *known;
    struct caller caller = {0};
    _Unwind_Backtrace(add_frame, &caller);
    struct caller **found = tfind(&caller, &known, compare_frames);
    if (found)
        return *found;
    struct caller *kept = memory_copy(&caller, sizeof caller);
    tsearch(kept, &known, compare_frames);
    return kept;
}

static const char *find_symbol(Elf *elf, uint64_t address)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL;
         (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header);) {
        if (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM)
            continue;
        Elf_Data *symbols = elf_getdata(section, NULL);
        GElf_Sym symbol;
        for (int i = 0; symbols && gelf_getsym(symbols, i, &symbol); i++)
            if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC &&
                address - symbol.st_value < symbol.st_size)
                return elf_strptr(elf, header.sh_link, symbol.st_name);
    }
    return NULL;
}

// To free(). What follows a dot in a symbol names a part or a clone that the compiler made.
static char *function_at(const struct link_map *object, uintptr_t address)
{
    int file = open(*object->l_name ? object->l_name : "/proc/self/exe", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return NULL;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(file, ELF_C_READ_MMAP, NULL);
    const char *symbol = elf ? find_symbol(elf, address - object->l_addr) : NULL;
    char *whole = symbol ? text_format("%.*s", (int)strcspn(symbol, "."), symbol) : NULL;
    char *name = whole ? signature_function_name(whole) : NULL;
    free(whole);
    elf_end(elf);
    close(file);
    return name;
}

static bool is_quench(const struct link_map *object)
{
    const char *name = path_name(object->l_name);
    return text_starts_with(name, "libcuda") || text_starts_with(name, "libquench");
}

// cuda_runtime.h has an overload of the same name for many a call.
static bool is_wrapper(const char *name)
{
    return name && text_starts_with(name, "cuda") && isupper((unsigned char)name[4]) &&
           dlsym(RTLD_DEFAULT, name);
}

const char *caller_name(struct caller *caller)
{
    for (size_t i = 0; i < caller->count && !caller->looked_up; i++) {
        Dl_info place;
        struct link_map *object;
        if (!dladdr1((void *)caller->frames[i], &place, (void **)&object, RTLD_DL_LINKMAP))
            break;
        if (is_quench(object))
            continue;
        char *name = function_at(object, caller->frames[i]);
        if (!is_wrapper(name)) {
            caller->name = name;
            break;
        }
        free(name);
    }
    caller->looked_up = true;
    return caller->name;
}
