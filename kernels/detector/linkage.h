// Lets one header serve host C and CUDA, which is C++.
#pragma once

#ifdef __cplusplus
#define BEGIN_C_DECLARATIONS extern "C" {
#define END_C_DECLARATIONS }
#else
#define BEGIN_C_DECLARATIONS
#define END_C_DECLARATIONS
#endif

// A small function for both kernels and host code.
#ifdef __CUDACC__
#define HOST_DEVICE static inline __host__ __device__
#else
#define HOST_DEVICE static inline
#endif
