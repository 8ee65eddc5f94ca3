#include "injectors/faults/watch/captures.h"

#include <driver_types.h>
#include <string.h>

static atomic_int open_count;

bool captures_begin_with(const struct invocation *invocation)
{
    return strstr(invocation->stub->call->name, "StreamBeginCapture");
}

void captures_note(const struct invocation *invocation, int status)
{
    bool has_ended = !status || status == cudaErrorStreamCaptureInvalidated ||
                     status == cudaErrorStreamCaptureUnjoined;
    if (!status && captures_begin_with(invocation))
        open_count++;
    if (has_ended && strstr(invocation->stub->call->name, "StreamEndCapture"))
        open_count--;
}

bool captures_may_be_open(void)
{
    return open_count;
}

bool captures_hold(const struct invocation *launch)
{
    enum cudaStreamCaptureStatus state = cudaStreamCaptureStatusNone;
    if (open_count)
        invocation_call_other(launch, "cudaStreamIsCapturing", "cuStreamIsCapturing",
                              invocation_stream(launch), (uintptr_t)&state, 0);
    return state != cudaStreamCaptureStatusNone;
}

static void exchange_mode(const struct invocation *launch, enum cudaStreamCaptureMode *mode)
{
    invocation_call_other(launch, "cudaThreadExchangeStreamCaptureMode",
                          "cuThreadExchangeStreamCaptureMode", (uintptr_t)mode, 0, 0);
}

// Only a thread in the relaxed mode may wait while a capture is open.
int captures_wait_beside(const struct invocation *launch)
{
    enum cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
    bool relaxes = open_count;
    if (relaxes)
        exchange_mode(launch, &mode);
    int status = invocation_call_other(launch, "cudaStreamSynchronize", "cuStreamSynchronize",
                                       invocation_stream(launch), 0, 0);
    if (relaxes)
        exchange_mode(launch, &mode);
    return status;
}

bool captures_explain(int status)
{
    return status >= cudaErrorStreamCaptureUnsupported &&
           status <= cudaErrorStreamCaptureWrongThread;
}
