// What the tests of the driver API share.
#pragma once

#include "tests/vgpu/rig.h"

#include <cuda.h>

#define FATBIN (BUILD_FOLDER "/tests/driver/module.fatbin")

// The kernel store(unsigned *to, unsigned value), and a device function named helper.
extern const char store_ptx[];

#define assert_ok(call) assert_int_equal(call, CUDA_SUCCESS)
#define assert_error(call, error) assert_int_equal(call, CUDA_ERROR_##error)

// Each CUDA version has its own cuCtxCreate.
CUresult cuCtxCreate_v2(CUcontext *context, unsigned flags, CUdevice device);
CUcontext create_context(CUdevice device);

// A test that runs in a context of its own.
int open_context(void **state);
int close_context(void **state);
#define context_test(test) cmocka_unit_test_setup_teardown(test, open_context, close_context)

CUdeviceptr allocate(size_t size);
unsigned read_word(CUdeviceptr address);

// Loads store_ptx, and launches one thread of it.
CUfunction load_store(void);
CUresult launch_store(CUfunction store, CUdeviceptr to, unsigned value, CUstream stream);
