#include "vgpu/api/capture.h"

#include "core/memory.h"
#include "vgpu/api/graph.h"
#include "vgpu/checks/unrecorded.h"

#include <pthread.h>
#include <stdlib.h>

struct capture {
    struct capture *next;
    uint64_t number;
    cudaStream_t origin;
    pthread_t thread;
    enum cudaStreamCaptureMode mode;
    cudaGraph_t graph;
    bool owns_graph, spoilt;
    uint64_t last_old_node; // the number of the last node from before it began
};

static struct capture *captures;
static uint64_t capture_count;
static _Thread_local enum cudaStreamCaptureMode thread_mode;

static cudaError_t spoil(struct capture *capture, cudaError_t status)
{
    capture->spoilt = true;
    return status;
}

// The legacy stream would wait for a blocking one, which it cannot while that is being captured.
static struct capture *capture_behind(const struct CUstream_st *legacy)
{
    for (cudaStream_t stream = &streams; captures && legacy->legacy && stream;
         stream = stream->next)
        if (stream->capture && stream->device == legacy->device &&
            !(stream->flags & cudaStreamNonBlocking))
            return stream->capture;
    return NULL;
}

cudaError_t stream_open(cudaStream_t handle, cudaStream_t *stream)
{
    *stream = stream_find(handle);
    if (!*stream)
        return cudaErrorInvalidResourceHandle;
    struct capture *implicit = capture_behind(*stream), *own = (*stream)->capture;
    if (implicit)
        return spoil(implicit, cudaErrorStreamCaptureImplicit);
    return own && own->spoilt ? cudaErrorStreamCaptureInvalidated : cudaSuccess;
}

cudaError_t stream_open_uncaptured(cudaStream_t handle, cudaStream_t *stream)
{
    TRY(stream_open(handle, stream));
    return (*stream)->capture ? spoil((*stream)->capture, cudaErrorStreamCaptureUnsupported)
                              : cudaSuccess;
}

cudaError_t stream_submit(cudaStream_t stream, struct work work)
{
    cudaGraphNode_t node;
    if (!stream->capture) {
        stream_queue(stream, work);
        scheduler_run_ahead();
        return cudaSuccess;
    }
    cudaError_t status = graph_add(&node, stream->capture->graph, stream->frontier, work);
    if (status != cudaSuccess)
        return spoil(stream->capture, status);
    stream->frontier.count = 0;
    nodes_add(&stream->frontier, node);
    return cudaSuccess;
}

static struct capture *capture_of(const struct CUevent_st *event)
{
    struct capture *capture = captures;
    while (capture && capture->number != event->capture)
        capture = capture->next;
    return capture;
}

void capture_record(cudaStream_t stream, cudaEvent_t event)
{
    unrecorded_record(event);
    event->capture = stream->capture->number;
    event->frontier.count = 0;
    nodes_add_all(&event->frontier, stream->frontier);
}

cudaError_t capture_wait(cudaStream_t stream, cudaEvent_t event)
{
    struct capture *joined = capture_of(event), *own = stream->capture;
    if (!event->capture)
        return own && event->recorded.ticket ? spoil(own, cudaErrorStreamCaptureIsolation)
                                             : cudaSuccess;
    if (!joined)
        return cudaErrorInvalidValue;
    if (stream->legacy)
        return spoil(joined, cudaErrorStreamCaptureImplicit);
    if (own && own != joined)
        return spoil(own, spoil(joined, cudaErrorStreamCaptureMerge));
    stream->capture = joined;
    nodes_add_all(&stream->frontier, event->frontier);
    return cudaSuccess;
}

cudaError_t capture_check_event(cudaEvent_t event)
{
    struct capture *capture = capture_of(event);
    if (capture)
        return spoil(capture, cudaErrorCapturedEvent);
    return event->capture ? cudaErrorInvalidValue : cudaSuccess;
}

cudaError_t capture_check_device(void)
{
    cudaError_t status = cudaSuccess;
    for (cudaStream_t stream = &streams; stream; stream = stream->next)
        if (stream->capture && stream->device == current_device)
            status = spoil(stream->capture, cudaErrorStreamCaptureUnsupported);
    return status;
}

cudaError_t capture_check_unsafe_call(void)
{
    cudaError_t status = cudaSuccess;
    for (struct capture *capture = captures; capture; capture = capture->next) {
        enum cudaStreamCaptureMode strictest_to_allow =
            pthread_equal(capture->thread, pthread_self()) ? cudaStreamCaptureModeRelaxed
                                                           : cudaStreamCaptureModeThreadLocal;
        if (MAX(capture->mode, thread_mode) < strictest_to_allow)
            status = spoil(capture, cudaErrorStreamCaptureUnsupported);
    }
    return status;
}

static cudaError_t exchange_mode(enum cudaStreamCaptureMode *mode)
{
    if (!mode || *mode > cudaStreamCaptureModeRelaxed)
        return cudaErrorInvalidValue;
    enum cudaStreamCaptureMode before = thread_mode;
    thread_mode = *mode;
    *mode = before;
    return cudaSuccess;
}

cudaError_t cudaThreadExchangeStreamCaptureMode(enum cudaStreamCaptureMode *mode)
{
    return API_QUERY(exchange_mode(mode));
}

// Into a new graph if none is given.
static cudaError_t begin(cudaStream_t stream, enum cudaStreamCaptureMode mode, cudaGraph_t graph,
                         struct nodes after)
{
    if (mode > cudaStreamCaptureModeRelaxed)
        return cudaErrorInvalidValue;
    if (stream->legacy)
        return cudaErrorStreamCaptureUnsupported;
    if (stream->capture || (graph && graph->capturing))
        return cudaErrorIllegalState;
    struct capture capture = {.next = captures,
                              .number = ++capture_count,
                              .origin = stream,
                              .thread = pthread_self(),
                              .mode = mode,
                              .graph = graph ? graph : graph_create(),
                              .owns_graph = !graph};
    struct nodes old = capture.graph->nodes;
    capture.last_old_node = old.count ? old.items[old.count - 1]->number : 0;
    capture.graph->capturing = true;
    stream->capture = captures = memory_copy(&capture, sizeof capture);
    nodes_add_all(&stream->frontier, after);
    return cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, enum cudaStreamCaptureMode mode)
{
    return API_CALL(WITH_STREAM(stream, begin(stream_find(stream), mode, NULL, (struct nodes){0})));
}

cudaError_t cudaStreamBeginCaptureToGraph(cudaStream_t stream, cudaGraph_t graph,
                                          const cudaGraphNode_t *nodes,
                                          const cudaGraphEdgeData *edges, size_t count,
                                          enum cudaStreamCaptureMode mode)
{
    TRY(graph_check_edges(edges, count));
    return API_CALL(
        WITH_STREAM(stream, graph_has(graph, NODES(nodes, count))
                                ? begin(stream_find(stream), mode, graph, NODES(nodes, count))
                                : cudaErrorInvalidValue));
}

// True if all that was captured comes before the point that the origin has reached.
static bool is_joined(const struct capture *capture)
{
    bool *reached = graph_find_ancestors(capture->graph, capture->origin->frontier), joined = true;
    for (cudaStream_t stream = &streams; stream; stream = stream->next)
        for (size_t i = 0; stream->capture == capture && i < stream->frontier.count; i++)
            joined &= reached[stream->frontier.items[i]->index] ||
                      stream->frontier.items[i]->number <= capture->last_old_node;
    free(reached);
    return joined;
}

static void close_capture(struct capture *capture, bool keep_graph)
{
    for (cudaStream_t stream = &streams; stream; stream = stream->next)
        if (stream->capture == capture) {
            stream->capture = NULL;
            stream->frontier.count = 0;
        }
    struct capture **link = &captures;
    while (*link != capture)
        link = &(*link)->next;
    *link = capture->next;
    capture->graph->capturing = false;
    if (!keep_graph && capture->owns_graph)
        graph_destroy(capture->graph);
    free(capture);
}

void capture_leave(cudaStream_t stream)
{
    if (stream->capture && stream->capture->origin == stream)
        close_capture(stream->capture, false);
    stream->capture = NULL;
    stream->frontier.count = 0;
}

static cudaError_t end(cudaStream_t stream, cudaGraph_t *graph)
{
    struct capture *capture = stream->capture;
    if (graph)
        *graph = NULL;
    if (!capture)
        return cudaErrorIllegalState;
    if (capture->origin != stream)
        return spoil(capture, cudaErrorStreamCaptureUnmatched);
    if (capture->mode != cudaStreamCaptureModeRelaxed &&
        !pthread_equal(capture->thread, pthread_self()))
        return cudaErrorStreamCaptureWrongThread;
    cudaError_t status = capture->spoilt      ? cudaErrorStreamCaptureInvalidated
                         : is_joined(capture) ? cudaSuccess
                                              : cudaErrorStreamCaptureUnjoined;
    bool wanted = graph && status == cudaSuccess;
    if (wanted)
        *graph = capture->graph;
    close_capture(capture, wanted);
    return status;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *graph)
{
    return API_RELEASE(WITH_STREAM(stream, end(stream_find(stream), graph)));
}

static cudaError_t describe(cudaStream_t stream, enum cudaStreamCaptureStatus *status,
                            unsigned long long *number, cudaGraph_t *graph,
                            const cudaGraphNode_t **nodes, const cudaGraphEdgeData **edges,
                            size_t *count)
{
    static cudaGraphEdgeData *plain_edges;
    static size_t plain_edge_count;
    const struct capture *capture = stream->capture;
    if (capture_behind(stream))
        return cudaErrorStreamCaptureImplicit;
    TRY(API_RESULT(status, !capture          ? cudaStreamCaptureStatusNone
                           : capture->spoilt ? cudaStreamCaptureStatusInvalidated
                                             : cudaStreamCaptureStatusActive));
    if (!capture)
        return cudaSuccess;
    while (edges && plain_edge_count < stream->frontier.count)
        (void)APPEND(plain_edges, plain_edge_count);
    (void)API_RESULT(number, capture->number);
    (void)API_RESULT(graph, capture->graph);
    (void)API_RESULT(nodes, stream->frontier.items);
    (void)API_RESULT(edges, plain_edges);
    (void)API_RESULT(count, stream->frontier.count);
    return cudaSuccess;
}

cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream, enum cudaStreamCaptureStatus *status,
                                     unsigned long long *number, cudaGraph_t *graph,
                                     const cudaGraphNode_t **nodes, const cudaGraphEdgeData **edges,
                                     size_t *count)
{
    return API_CALL(WITH_STREAM(
        stream, describe(stream_find(stream), status, number, graph, nodes, edges, count)));
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, enum cudaStreamCaptureStatus *status)
{
    return cudaStreamGetCaptureInfo(stream, status, NULL, NULL, NULL, NULL, NULL);
}

// The nodes may be the frontier's own array, as cudaStreamGetCaptureInfo lent it.
static cudaError_t update_frontier(cudaStream_t stream, struct nodes nodes, unsigned flags)
{
    if (!stream->capture)
        return cudaErrorIllegalState;
    if (flags > cudaStreamSetCaptureDependencies || !graph_has(stream->capture->graph, nodes))
        return cudaErrorInvalidValue;
    struct nodes frontier = {0};
    if (flags == cudaStreamAddCaptureDependencies)
        nodes_add_all(&frontier, stream->frontier);
    nodes_add_all(&frontier, nodes);
    free(stream->frontier.items);
    stream->frontier = frontier;
    return cudaSuccess;
}

cudaError_t cudaStreamUpdateCaptureDependencies(cudaStream_t stream, cudaGraphNode_t *nodes,
                                                const cudaGraphEdgeData *edges, size_t count,
                                                unsigned flags)
{
    TRY(graph_check_edges(edges, count));
    return API_CALL(
        WITH_STREAM(stream, update_frontier(stream_find(stream), NODES(nodes, count), flags)));
}
