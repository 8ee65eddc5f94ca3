// The names that a program built with --default-stream per-thread calls. Each is the plain
// function, with stream 0 standing for the thread's own.
#include "vgpu/api/api.h"
#include "vgpu/api/hooks.h"

#define PARAMETERS_1(type) type p1
#define PARAMETERS_2(type, ...) type p2, PARAMETERS_1(__VA_ARGS__)
#define PARAMETERS_3(type, ...) type p3, PARAMETERS_2(__VA_ARGS__)
#define PARAMETERS_4(type, ...) type p4, PARAMETERS_3(__VA_ARGS__)
#define PARAMETERS_5(type, ...) type p5, PARAMETERS_4(__VA_ARGS__)
#define PARAMETERS_6(type, ...) type p6, PARAMETERS_5(__VA_ARGS__)
#define PARAMETERS_7(type, ...) type p7, PARAMETERS_6(__VA_ARGS__)
#define PARAMETERS_8(type, ...) type p8, PARAMETERS_7(__VA_ARGS__)

#define ARGUMENTS_1 p1
#define ARGUMENTS_2 p2, ARGUMENTS_1
#define ARGUMENTS_3 p3, ARGUMENTS_2
#define ARGUMENTS_4 p4, ARGUMENTS_3
#define ARGUMENTS_5 p5, ARGUMENTS_4
#define ARGUMENTS_6 p6, ARGUMENTS_5
#define ARGUMENTS_7 p7, ARGUMENTS_6
#define ARGUMENTS_8 p8, ARGUMENTS_7

#define NINTH(a, b, c, d, e, f, g, h, i, ...) i
#define BY_COUNT(prefix, ...)                                                            \
    NINTH(__VA_ARGS__, prefix##8, prefix##7, prefix##6, prefix##5, prefix##4, prefix##3, \
          prefix##2, prefix##1, none)

// The types must be those of the plain function, or the two declarations conflict.
#define TWIN(name, suffix, ...)                                                  \
    __typeof__(name) name##_##suffix;                                            \
    cudaError_t name##_##suffix(BY_COUNT(PARAMETERS_, __VA_ARGS__)(__VA_ARGS__)) \
    {                                                                            \
        default_stream_is_per_thread = true;                                     \
        cudaError_t status = name(BY_COUNT(ARGUMENTS_, __VA_ARGS__));            \
        default_stream_is_per_thread = false;                                    \
        return status;                                                           \
    }

TWIN(__cudaLaunchKernel, ptsz, cudaKernel_t, dim3, dim3, void **, size_t, cudaStream_t)
TWIN(cudaEventRecord, ptsz, cudaEvent_t, cudaStream_t)
TWIN(cudaEventRecordWithFlags, ptsz, cudaEvent_t, cudaStream_t, unsigned)
TWIN(cudaFreeAsync, ptsz, void *, cudaStream_t)
TWIN(cudaGraphInstantiateWithParams, ptsz, cudaGraphExec_t *, cudaGraph_t,
     cudaGraphInstantiateParams *)
TWIN(cudaGraphLaunch, ptsz, cudaGraphExec_t, cudaStream_t)
TWIN(cudaGraphUpload, ptsz, cudaGraphExec_t, cudaStream_t)
TWIN(cudaLaunchCooperativeKernel, ptsz, const void *, dim3, dim3, void **, size_t, cudaStream_t)
TWIN(cudaLaunchHostFunc, ptsz, cudaStream_t, cudaHostFn_t, void *)
TWIN(cudaLaunchKernel, ptsz, const void *, dim3, dim3, void **, size_t, cudaStream_t)
TWIN(cudaLaunchKernelExC, ptsz, const cudaLaunchConfig_t *, const void *, void **)
TWIN(cudaMallocAsync, ptsz, void **, size_t, cudaStream_t)
TWIN(cudaMallocFromPoolAsync, ptsz, void **, size_t, cudaMemPool_t, cudaStream_t)
TWIN(cudaMemPrefetchAsync, ptsz, const void *, size_t, struct cudaMemLocation, unsigned,
     cudaStream_t)
TWIN(cudaMemcpy, ptds, void *, const void *, size_t, enum cudaMemcpyKind)
TWIN(cudaMemcpy2D, ptds, void *, size_t, const void *, size_t, size_t, size_t, enum cudaMemcpyKind)
TWIN(cudaMemcpy2DAsync, ptsz, void *, size_t, const void *, size_t, size_t, size_t,
     enum cudaMemcpyKind, cudaStream_t)
TWIN(cudaMemcpy3D, ptds, const struct cudaMemcpy3DParms *)
TWIN(cudaMemcpy3DAsync, ptsz, const struct cudaMemcpy3DParms *, cudaStream_t)
TWIN(cudaMemcpy3DPeer, ptds, const struct cudaMemcpy3DPeerParms *)
TWIN(cudaMemcpy3DPeerAsync, ptsz, const struct cudaMemcpy3DPeerParms *, cudaStream_t)
TWIN(cudaMemcpyAsync, ptsz, void *, const void *, size_t, enum cudaMemcpyKind, cudaStream_t)
TWIN(cudaMemcpyFromSymbol, ptds, void *, const void *, size_t, size_t, enum cudaMemcpyKind)
TWIN(cudaMemcpyFromSymbolAsync, ptsz, void *, const void *, size_t, size_t, enum cudaMemcpyKind,
     cudaStream_t)
TWIN(cudaMemcpyToSymbol, ptds, const void *, const void *, size_t, size_t, enum cudaMemcpyKind)
TWIN(cudaMemcpyToSymbolAsync, ptsz, const void *, const void *, size_t, size_t, enum cudaMemcpyKind,
     cudaStream_t)
TWIN(cudaMemset, ptds, void *, int, size_t)
TWIN(cudaMemset2D, ptds, void *, size_t, int, size_t, size_t)
TWIN(cudaMemset2DAsync, ptsz, void *, size_t, int, size_t, size_t, cudaStream_t)
TWIN(cudaMemset3D, ptds, struct cudaPitchedPtr, int, struct cudaExtent)
TWIN(cudaMemset3DAsync, ptsz, struct cudaPitchedPtr, int, struct cudaExtent, cudaStream_t)
TWIN(cudaMemsetAsync, ptsz, void *, int, size_t, cudaStream_t)
TWIN(cudaStreamAddCallback, ptsz, cudaStream_t, cudaStreamCallback_t, void *, unsigned)
TWIN(cudaStreamAttachMemAsync, ptsz, cudaStream_t, void *, size_t, unsigned)
TWIN(cudaStreamBeginCapture, ptsz, cudaStream_t, enum cudaStreamCaptureMode)
TWIN(cudaStreamBeginCaptureToGraph, ptsz, cudaStream_t, cudaGraph_t, const cudaGraphNode_t *,
     const cudaGraphEdgeData *, size_t, enum cudaStreamCaptureMode)
TWIN(cudaStreamCopyAttributes, ptsz, cudaStream_t, cudaStream_t)
TWIN(cudaStreamEndCapture, ptsz, cudaStream_t, cudaGraph_t *)
TWIN(cudaStreamGetAttribute, ptsz, cudaStream_t, cudaStreamAttrID, cudaStreamAttrValue *)
TWIN(cudaStreamGetCaptureInfo, ptsz, cudaStream_t, enum cudaStreamCaptureStatus *,
     unsigned long long *, cudaGraph_t *, const cudaGraphNode_t **, const cudaGraphEdgeData **,
     size_t *)
TWIN(cudaStreamGetDevice, ptsz, cudaStream_t, int *)
TWIN(cudaStreamGetFlags, ptsz, cudaStream_t, unsigned *)
TWIN(cudaStreamGetId, ptsz, cudaStream_t, unsigned long long *)
TWIN(cudaStreamGetPriority, ptsz, cudaStream_t, int *)
TWIN(cudaStreamIsCapturing, ptsz, cudaStream_t, enum cudaStreamCaptureStatus *)
TWIN(cudaStreamQuery, ptsz, cudaStream_t)
TWIN(cudaStreamSetAttribute, ptsz, cudaStream_t, cudaStreamAttrID, const cudaStreamAttrValue *)
TWIN(cudaStreamSynchronize, ptsz, cudaStream_t)
TWIN(cudaStreamUpdateCaptureDependencies, ptsz, cudaStream_t, cudaGraphNode_t *,
     const cudaGraphEdgeData *, size_t, unsigned)
TWIN(cudaStreamWaitEvent, ptsz, cudaStream_t, cudaEvent_t, unsigned)
