// The calls that nvcc's generated code makes. The toolkit declares them for C++ alone.
#pragma once

#include <cuda_runtime_api.h>

void **__cudaRegisterFatBinary(void *wrapper);
void __cudaRegisterFatBinaryEnd(void **handle);
void __cudaUnregisterFatBinary(void **handle);
char __cudaInitModule(void **handle);

// Each has further parameters that tell nothing which the PTX does not.
void __cudaRegisterFunction(void **handle, const char *host_function, char *device_function,
                            const char *name);
void __cudaRegisterVar(void **handle, char *host_variable, char *device_address, const char *name);
void __cudaRegisterManagedVar(void **handle, void **host_pointer, char *device_address,
                              const char *name);

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared, cudaStream_t stream);
cudaError_t __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared,
                                       cudaStream_t *stream);
cudaError_t __cudaGetKernel(cudaKernel_t *kernel, const void *host_function);
cudaError_t __cudaLaunchKernel(cudaKernel_t kernel, dim3 grid, dim3 block, void **arguments,
                               size_t shared, cudaStream_t stream);
