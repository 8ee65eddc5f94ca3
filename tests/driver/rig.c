#include "tests/driver/rig.h"

const char store_ptx[] = ".version 7.0\n.target sm_75\n.address_size 64\n"
                         ".visible .func helper() { ret; }\n"
                         ".visible .entry store(.param .u64 to, .param .u32 value) {\n"
                         "    .reg .u64 %to; .reg .u32 %value;\n"
                         "    ld.param.u64 %to, [to];\n"
                         "    ld.param.u32 %value, [value];\n"
                         "    st.u32 [%to], %value;\n"
                         "    ret;\n"
                         "}\n";

CUcontext create_context(CUdevice device)
{
    CUcontext context;
    assert_ok(cuCtxCreate_v2(&context, 0, device));
    return context;
}

int open_context(void **state)
{
    rig_begin((struct environment){0});
    assert_ok(cuInit(0));
    *state = create_context(0);
    return 0;
}

int close_context(void **state)
{
    assert_ok(cuCtxDestroy(*state));
    return 0;
}

CUdeviceptr allocate(size_t size)
{
    CUdeviceptr address;
    assert_ok(cuMemAlloc(&address, size));
    return address;
}

unsigned read_word(CUdeviceptr address)
{
    unsigned word;
    assert_ok(cuMemcpyDtoH(&word, address, sizeof word));
    return word;
}

CUfunction load_store(void)
{
    CUmodule module;
    CUfunction store;
    assert_ok(cuModuleLoadData(&module, store_ptx));
    assert_ok(cuModuleGetFunction(&store, module, "store"));
    return store;
}

CUresult launch_store(CUfunction store, CUdeviceptr to, unsigned value, CUstream stream)
{
    return cuLaunchKernel(store, 1, 1, 1, 1, 1, 1, 0, stream, (void *[]){&to, &value}, NULL);
}
