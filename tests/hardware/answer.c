// quench-instructions FIRST: evaluates the examples of instructions.def from number FIRST on, and
// prints a line for each: the result in hexadecimal, "refused" if the driver cannot compile the
// form for this device, or "fault" and the error, which ends the run. `--ptx` prints the module
// instead.
//
// It is put together here and not by nvcc, since a chip refuses a whole module for one instruction
// that it lacks.
#include "core/buffer.h"
#include "core/text.h"
#include "tests/vgpu/form_frame.h"
#include "tests/vgpu/forms.h"

#include <cuda.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define NEWEST_ARCHITECTURE 90
#define LANES 32

// The last room is spare: %total_smem_size is then the same with the form that has a shared
// variable of its own and without it.
static const char opening[] = ".version 8.3\n.target sm_%d\n.address_size 64\n"
                              ".visible .const .align 4 .u32 constant;\n"
                              ".visible .entry evaluate(.param .u32 chosen, .param .u64 first,\n"
                              "    .param .u64 second, .param .u64 third, .param .u64 cells)\n{\n"
                              ".shared .align 16 .b8 rooms[528];\n"
                              ".reg .b64 %%o0, %%o1, %%o2, %%o3, %%o4;\n"
                              ".reg .b32 %%o5, %%form, %%place;\n.reg .pred %%other;\n"
                              "ld.param.u32 %%form, [chosen];\nld.param.u64 %%o1, [first];\n"
                              "ld.param.u64 %%o2, [second];\nld.param.u64 %%o3, [third];\n"
                              "ld.param.u64 %%o4, [cells];\nmov.u32 %%place, %%tid.x;\n"
                              "mad.wide.u32 %%o4, %%place, 8, %%o4;\nmov.u32 %%o5, rooms;\n"
                              "mad.lo.u32 %%o5, %%place, 16, %%o5;\n"
                              "st.u64 [%%o4], %%o1;\nmov.b64 %%o0, 0;\n";

// As nvcc would treat inline assembly.
static void add_assembly(struct buffer *ptx, const char *text)
{
    for (; *text; text++)
        if (*text != '%')
            buffer_append(ptx, text, 1);
        else if (text[1] == '%')
            buffer_append(ptx, text++, 1);
        else
            buffer_print(ptx, "%%o");
}

// Of the forms from `first` to before `end`, those that are not refused. To free().
static char *write_module(int architecture, size_t first, size_t end, const bool *refused)
{
    struct buffer ptx = {0};
    buffer_print(&ptx, opening, architecture);
    for (size_t i = first; i < end; i++) {
        if (refused[i])
            continue;
        buffer_print(&ptx, "setp.ne.u32 %%other, %%form, %zu;\n@%%other bra PAST_%zu;\n", i, i);
        add_assembly(&ptx, BEFORE);
        add_assembly(&ptx, forms[i].ptx);
        add_assembly(&ptx, AFTER);
        buffer_print(&ptx, "\nbra DONE;\nPAST_%zu:\n", i);
    }
    buffer_print(&ptx, "DONE:\nst.u64 [%%o4], %%o0;\nret;\n}\n");
    return buffer_take_text(&ptx);
}

static CUmodule load(int architecture, size_t first, size_t end, const bool *refused)
{
    CUmodule module;
    char *ptx = write_module(architecture, first, end, refused);
    CUresult status = cuModuleLoadData(&module, ptx);
    free(ptx);
    return status ? NULL : module;
}

static CUmodule load_what_compiles(int architecture, bool *refused)
{
    CUmodule whole = load(architecture, 0, COUNT_OF(forms), refused);
    for (size_t i = 0; !whole && i < COUNT_OF(forms); i++) {
        CUmodule alone = load(architecture, i, i + 1, refused);
        refused[i] = !alone;
        if (alone)
            cuModuleUnload(alone);
    }
    return whole ?: load(architecture, 0, COUNT_OF(forms), refused);
}

static bool open_device(bool *refused, CUfunction *kernel, CUdeviceptr *cells)
{
    CUcontext context;
    int major, minor;
    if (cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context) ||
        cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 0) ||
        cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 0))
        return false;
    CUmodule module = load_what_compiles(MIN(major * 10 + minor, NEWEST_ARCHITECTURE), refused);
    return module && !cuModuleGetFunction(kernel, module, "evaluate") &&
           !cuMemAlloc(cells, LANES * sizeof(uint64_t));
}

static bool answer(CUfunction kernel, CUdeviceptr cells, uint32_t form, struct example example)
{
    uint64_t result;
    void *arguments[] = {&form, &example.a, &example.b, &example.c, &cells};
    CUresult status =
        cuLaunchKernel(kernel, 1, 1, 1, LANES, 1, 1, 0, NULL, arguments, NULL)
            ?: cuMemcpyDtoH(&result, cells + REPORTING_LANE * sizeof result, sizeof result);
    if (status)
        printf("fault %d\n", (int)status);
    else
        printf("0x%" PRIx64 "\n", result);
    return !status;
}

int main(int count, char **arguments)
{
    static bool refused[COUNT_OF(forms)];
    uint64_t first, number = 0;
    CUfunction kernel;
    CUdeviceptr cells;
    if (count == 2 && strcmp(arguments[1], "--ptx") == 0)
        return fputs(write_module(NEWEST_ARCHITECTURE, 0, COUNT_OF(forms), refused), stdout) < 0;
    if (count != 2 || !text_to_number(arguments[1], &first))
        return EXIT_BAD_INPUT;
    if (!open_device(refused, &kernel, &cells))
        return EXIT_UNSUPPORTED;
    setlinebuf(stdout);
    for (uint32_t form = 0; form < COUNT_OF(forms); form++)
        for (size_t i = 0; i < forms[form].count; i++) {
            if (number++ < first)
                continue;
            if (refused[form])
                puts("refused");
            else if (!answer(kernel, cells, form, forms[form].examples[i]))
                return EXIT_FINDINGS;
        }
    return EXIT_CLEAN;
}
