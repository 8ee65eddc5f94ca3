#include "bundle/binary.h"

#include "core/memory.h"
#include "core/text.h"

#include <fcntl.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define VERSION_INDEX 0x7fff // the bit above it hides a symbol

struct section {
    Elf *elf;
    Elf_Data *data; // NULL if the file has no such section
    GElf_Shdr header;
};

static struct section find_section(Elf *elf, GElf_Word type)
{
    struct section found = {.elf = elf};
    for (Elf_Scn *section = NULL; !found.data && (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &found.header) && found.header.sh_type == type)
            found.data = elf_getdata(section, NULL);
    return found;
}

static const char *name_in(const struct section *section, size_t offset)
{
    return elf_strptr(section->elf, section->header.sh_link, offset) ?: "";
}

static const char *symbol_of_version(Elf *elf, GElf_Half version)
{
    struct section symbols = find_section(elf, SHT_DYNSYM);
    struct section versions = find_section(elf, SHT_GNU_versym);
    GElf_Versym own;
    GElf_Sym symbol;
    for (int i = 0; gelf_getversym(versions.data, i, &own); i++)
        if ((own & VERSION_INDEX) == version && gelf_getsym(symbols.data, i, &symbol))
            return name_in(&symbols, symbol.st_name);
    return NULL;
}

static void read_libraries(Elf *elf, struct binary *binary)
{
    struct section dynamic = find_section(elf, SHT_DYNAMIC);
    GElf_Dyn entry;
    for (int i = 0; gelf_getdyn(dynamic.data, i, &entry); i++)
        if (entry.d_tag == DT_NEEDED)
            path_list_add(&binary->libraries, "%s", name_in(&dynamic, entry.d_un.d_val));
}

// Records of both kinds are chained by distances. libelf checks each place against the section.
static bool advance(int *place, GElf_Word distance)
{
    return distance && !__builtin_add_overflow(*place, distance, place);
}

static void read_needs_of(const struct section *needs, const GElf_Verneed *library, int place,
                          struct binary *binary)
{
    GElf_Vernaux version = {.vna_next = library->vn_aux};
    while (advance(&place, version.vna_next) && gelf_getvernaux(needs->data, place, &version))
        *APPEND(binary->needs, binary->need_count) =
            (struct version_need){text_copy(name_in(needs, library->vn_file)),
                                  text_copy(name_in(needs, version.vna_name)),
                                  text_copy(symbol_of_version(needs->elf, version.vna_other))};
}

static void read_needs(Elf *elf, struct binary *binary)
{
    struct section needs = find_section(elf, SHT_GNU_verneed);
    GElf_Verneed library;
    for (int place = 0; gelf_getverneed(needs.data, place, &library);) {
        read_needs_of(&needs, &library, place, binary);
        if (!advance(&place, library.vn_next))
            break;
    }
}

static void read_versions(Elf *elf, struct binary *binary)
{
    struct section versions = find_section(elf, SHT_GNU_verdef);
    GElf_Verdef version;
    GElf_Verdaux name;
    for (int place = 0; gelf_getverdef(versions.data, place, &version);) {
        int first = place;
        if (advance(&first, version.vd_aux) && gelf_getverdaux(versions.data, first, &name))
            path_list_add(&binary->versions, "%s", name_in(&versions, name.vda_name));
        if (!advance(&place, version.vd_next))
            break;
    }
}

static bool has_segment(Elf *elf, GElf_Word type)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == type)
            return true;
    return false;
}

static bool read_elf(Elf *elf, struct binary *binary, struct error *error)
{
    GElf_Ehdr header;
    if (!elf || !gelf_getehdr(elf, &header))
        return fail(error, "it is not a program or a shared library");
    if (has_segment(elf, PT_DYNAMIC) ? !find_section(elf, SHT_DYNAMIC).data : !header.e_shoff)
        return fail(error, "its table of sections is missing, so its needs cannot be read");
    binary->is_x86_64 = header.e_machine == EM_X86_64;
    binary->is_program = has_segment(elf, PT_INTERP);
    read_libraries(elf, binary);
    read_needs(elf, binary);
    read_versions(elf, binary);
    return true;
}

bool binary_read(const char *path, struct binary *binary, struct error *error)
{
    *binary = (struct binary){0};
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return fail_errno(error, "%s: cannot read", path);
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(descriptor, ELF_C_READ, NULL);
    bool done = read_elf(elf, binary, error) || fail_within(error, "%s", path);
    elf_end(elf);
    close(descriptor);
    return done;
}

void binary_free(struct binary *binary)
{
    for (size_t i = 0; i < binary->need_count; i++) {
        free(binary->needs[i].library);
        free(binary->needs[i].version);
        free(binary->needs[i].symbol);
    }
    free(binary->needs);
    path_list_free(&binary->libraries);
    path_list_free(&binary->versions);
}

bool binary_is_elf(const char *path)
{
    char start[SELFMAG];
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return false;
    bool is_elf =
        read(descriptor, start, SELFMAG) == SELFMAG && memcmp(start, ELFMAG, SELFMAG) == 0;
    close(descriptor);
    return is_elf;
}
