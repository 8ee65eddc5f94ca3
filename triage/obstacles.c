#include "triage/obstacles.h"

#include "core/file.h"
#include "core/memory.h"
#include "core/text.h"

#include <fcntl.h>
#include <gelf.h>
#include <string.h>
#include <unistd.h>

#define CLOSED(name) name " is a closed library, whose kernels the virtual GPU cannot run"
#define TOO_OLD "it is a runtime older than CUDA 12: build with a later toolkit"

// NVRTC and nvJitLink are not among them: they need no device, and the PTX that they make is
// served.
static const struct {
    const char *prefix, *reason;
} libraries[] = {
    {"libcublas", CLOSED("cuBLAS")},
    {"libcudnn", CLOSED("cuDNN")},
    {"libcudss", CLOSED("cuDSS")},
    {"libcufft", CLOSED("cuFFT")},
    {"libcurand", CLOSED("cuRAND's host API") "; the device API in curand_kernel.h is served"},
    {"libcusolver", CLOSED("cuSOLVER")},
    {"libcusparse", CLOSED("cuSPARSE")},
    {"libcutensor", CLOSED("cuTENSOR")},
    {"libnpp", CLOSED("NPP")},
    {"libnvinfer", CLOSED("TensorRT")},
    {"libnvjpeg", CLOSED("nvJPEG")},
    {"libcudart.so.10", TOO_OLD},
    {"libcudart.so.11", TOO_OLD},
};

static bool imports_registration(Elf *elf, Elf_Scn *section, const GElf_Shdr *header)
{
    Elf_Data *symbols = elf_getdata(section, NULL);
    GElf_Sym symbol;
    for (int i = 0; symbols && gelf_getsym(symbols, i, &symbol); i++) {
        const char *name = elf_strptr(elf, header->sh_link, symbol.st_name);
        if (name && symbol.st_shndx == SHN_UNDEF && text_starts_with(name, "__cudaRegister"))
            return true;
    }
    return false;
}

// It has kernels, yet asks no other library to register them. Both facts survive strip.
static bool holds_static_runtime(Elf *elf)
{
    size_t names;
    if (elf_getshdrstrndx(elf, &names) != 0)
        return false;
    bool has_kernels = false, imports = false;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL;
         (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header);) {
        const char *name = elf_strptr(elf, names, header.sh_name);
        has_kernels |= name && strcmp(name, ".nvFatBinSegment") == 0;
        imports |= header.sh_type == SHT_DYNSYM && imports_registration(elf, section, &header);
    }
    return has_kernels && !imports;
}

char *obstacle_in(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(libraries); i++)
        if (text_starts_with(path_name(path), libraries[i].prefix))
            return text_format("%s: %s", path, libraries[i].reason);

    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return NULL;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(descriptor, ELF_C_READ, NULL);
    bool is_static = elf && holds_static_runtime(elf);
    elf_end(elf);
    close(descriptor);
    return is_static
               ? text_format("%s holds the static CUDA runtime, which is nvcc's default: link "
                             "it with -cudart shared (in CMake, "
                             "-DCMAKE_CUDA_RUNTIME_LIBRARY=Shared)",
                             path)
               : NULL;
}
