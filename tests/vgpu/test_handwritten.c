// PTX that nvcc does not write, but people and other compilers do.
#include "core/text.h"
#include "tests/vgpu/rig.h"

#include <cuda.h>
#include <stdlib.h>

// A warp runs each body, which computes `result` from `lane`.
static const struct row {
    const char *functions, *body;
    uint32_t of_lane_5;
} rows[] = {
    {".func (.reg .v2 .u32 swapped, .reg .pred same) swap(.reg .v2 .u32 pair)"
     "{ bar.sync 0; mov.v2.u32 swapped, {pair.y, pair.x}; setp.eq.u32 same, pair.x, pair.y; ret; }",
     ".reg .v2 .u32 v; mov.v2.u32 v, {lane, 70}; call (v, p), swap, (v);"
     "@!p sub.u32 result, v.x, v.y;",
     65},
    {"", "mov.u32 result, lane + 4;", 9},
    {".global .u32 x = 1;", ".global .u32 x[] = {2, 3}; ld.global.u32 result, [x+4];", 3},
    {"", "setp.lt.u32 p, lane, 7; @p vote.ballot.b32 result, p;", 0x7f},
    {"", "shfl.down.b32 result, lane, 2, 31;", 7},
};

static void each_gives_its_result(void **state)
{
    CUcontext context;
    assert_int_equal(cuInit(0), CUDA_SUCCESS);
    assert_int_equal(cuDevicePrimaryCtxRetain(&context, 0), CUDA_SUCCESS);
    assert_int_equal(cuCtxSetCurrent(context), CUDA_SUCCESS);
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        rig_begin((struct environment){0});
        char *text = text_format(
            ".version 6.0\n.target sm_60\n.address_size 64\n%s\n.visible .entry run(.param .u64 "
            "out)"
            "{ .reg .u32 lane, result; .reg .u64 at; .reg .pred p; mov.u32 lane, %%laneid; %s"
            "ld.param.u64 at, [out]; setp.eq.u32 p, lane, 5; @p st.u32 [at], result; }",
            rows[i].functions, rows[i].body);
        uint32_t *out = rig_managed(sizeof *out);
        CUmodule module;
        CUfunction run;
        assert_int_equal(cuModuleLoadData(&module, text), CUDA_SUCCESS);
        assert_int_equal(cuModuleGetFunction(&run, module, "run"), CUDA_SUCCESS);
        cuLaunchKernel(run, 1, 1, 1, 32, 1, 1, 0, NULL, (void *[]){&out}, NULL);
        assert_clean();
        assert_int_equal(*out, rows[i].of_lane_5);
        assert_int_equal(cuModuleUnload(module), CUDA_SUCCESS);
        free(text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_gives_its_result)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
