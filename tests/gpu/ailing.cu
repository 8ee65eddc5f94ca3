// Takes bytes, as a target and, with PLAIN, as a program. The input ".X strikes" has the ailment X.
// The assertion also fails on a first byte past 127, and on the password, of which the host sees
// nothing but counts.
#include <assert.h>
#include <quench/target.h>
#include <stdio.h>
#include <string.h>

#define LENGTH 12

struct state {
    uint8_t bytes[LENGTH];
    unsigned matched, spare;
};

template <unsigned limit> __device__ void admit(unsigned matched)
{
    assert(matched < limit);
}

// Two bits of each byte count.
__global__ void measure(state *state)
{
    unsigned i = 0;
    while (i < LENGTH && (state->bytes[i] ^ "CMS trigger!"[i]) % 4 == 0)
        i++;
    state->matched = i;
}

__global__ void judge(state *state, char ailment)
{
    admit<LENGTH>(ailment == 'a' || state->bytes[0] > 127 ? LENGTH : state->matched);
    if (ailment == 'o')
        state[1 << 20].matched = 1;
    if (ailment == 't')
        __trap();
    while (ailment == 'h')
        atomicAdd(&state->spare, 1);
    if (ailment == 'r')
        state->spare = threadIdx.x;
    __shared__ volatile unsigned last;
    if (ailment == 's')
        last = threadIdx.x;
}

static state *on_device, on_host;

const char *quench_target_open(quench_setup *)
{
    return cudaMalloc(&on_device, sizeof on_host) ? "no memory" : NULL;
}

void quench_target_reset(void)
{
}

static void judge_in_graph(void)
{
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    cudaStreamCreate(&stream);
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    judge<<<1, 1, 0, stream>>>(on_device, 'a');
    if (!cudaStreamEndCapture(stream, &graph) && !cudaGraphInstantiate(&executable, graph))
        cudaGraphLaunch(executable, stream);
}

// One capture ends badly, and the next has a launch beside it. Nothing is asked after the last.
static void judge_beside_capture(void)
{
    cudaStream_t captured, other;
    cudaEvent_t fork;
    cudaGraph_t graph;
    cudaStreamCreate(&captured);
    cudaStreamCreate(&other);
    cudaEventCreate(&fork);
    cudaStreamBeginCapture(captured, cudaStreamCaptureModeGlobal);
    cudaEventRecord(fork, captured);
    cudaStreamWaitEvent(other, fork);
    measure<<<1, 1, 0, other>>>(on_device);
    if (cudaStreamEndCapture(captured, &graph) != cudaErrorStreamCaptureUnjoined)
        return;
    cudaStreamBeginCapture(captured, cudaStreamCaptureModeGlobal);
    measure<<<1, 1, 0, other>>>(on_device);
    if (!cudaStreamEndCapture(captured, &graph))
        judge<<<1, 1, 0, other>>>(on_device, 'a');
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    on_host = {};
    memcpy(on_host.bytes, bytes, size < LENGTH ? size : LENGTH);
    char ailment = size > 9 && memcmp(bytes + 2, " strikes", 8) == 0 ? (char)bytes[1] : 0;
    if (cudaMemcpy(on_device, &on_host, sizeof on_host, cudaMemcpyHostToDevice))
        return -1;
    measure<<<1, 1>>>(on_device);
    if (ailment == 'g')
        judge_in_graph();
    if (ailment == 'c') {
        judge_beside_capture();
        return -1;
    }
    judge<<<ailment != 'z', 2>>>(on_device, ailment);
    measure<<<1, 1>>>(on_device);
    return cudaMemcpy(&on_host, on_device, sizeof on_host, cudaMemcpyDeviceToHost) ? -1 : 0;
}

void quench_target_results(const quench_results *results)
{
    static const quench_column column = {"count", 0, 0};
    results->stage("matched", &column, 1, 0);
    for (unsigned i = 0; i < LENGTH; i++) {
        double count = i < on_host.matched;
        results->row(&count);
    }
}

#ifdef PLAIN
// After an error it says nothing, and keeps its memory.
int main(int, char **arguments)
{
    uint8_t bytes[16];
    FILE *file = fopen(arguments[1], "rb");
    if (quench_target_open(NULL))
        return 1;
    if (LLVMFuzzerTestOneInput(bytes, fread(bytes, 1, sizeof bytes, file)))
        return 0;
    return cudaFree(on_device);
}
#endif
