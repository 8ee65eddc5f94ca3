// Executable graphs. A launch queues the nodes in its stream one after the other, in an order that
// their edges allow; a seed picks which, so a missing edge can be made to matter.
#include "vgpu/api/capture.h"
#include "vgpu/api/graph.h"

#include "core/memory.h"

#include <stdlib.h>

struct CUgraphExec_st {
    cudaGraph_t graph;
    cudaGraph_t source; // may have been destroyed
    unsigned long long flags;
    struct mark last_launch;
    struct stream_clock clock; // at the end of that
};

// Runs `work` if the handle is good.
#define WITH_EXECUTABLE(handle, work) \
    (handle_is(HANDLE_EXECUTABLE, handle) ? (work) : cudaErrorInvalidValue)

static bool has_cycle(cudaGraph_t graph)
{
    struct nodes order = graph_sort(graph, false);
    bool found = order.count < graph->nodes.count;
    for (size_t i = 0; i < order.count && !found; i++)
        found = order.items[i]->work.type == cudaGraphNodeTypeGraph &&
                has_cycle(order.items[i]->work.child);
    free(order.items);
    return found;
}

static cudaError_t instantiate(cudaGraphExec_t *executable, cudaGraph_t graph,
                               cudaGraphInstantiateParams *request)
{
    unsigned long long known = cudaGraphInstantiateFlagAutoFreeOnLaunch |
                               cudaGraphInstantiateFlagUpload |
                               cudaGraphInstantiateFlagUseNodePriority;
    request->errNode_out = NULL;
    request->result_out = cudaGraphInstantiateError;
    if (request->flags & cudaGraphInstantiateFlagDeviceLaunch)
        return api_refuse("cudaGraphInstantiate for launching from the device");
    if (!executable || !handle_is(HANDLE_GRAPH, graph) || request->flags & ~known)
        return cudaErrorInvalidValue;
    if (graph->memory_node_count && graph->instance)
        return cudaErrorNotSupported;
    if (has_cycle(graph)) {
        request->result_out = cudaGraphInstantiateInvalidStructure;
        return cudaErrorInvalidValue;
    }
    struct CUgraphExec_st fresh = {.graph = graph_copy(graph),
                                   .source = graph,
                                   .flags = request->flags &
                                            ~(unsigned long long)cudaGraphInstantiateFlagUpload};
    fresh.graph->owned = true;
    *executable = graph->instance = handle_create(HANDLE_EXECUTABLE, &fresh, sizeof fresh);
    request->result_out = cudaGraphInstantiateSuccess;
    return cudaSuccess;
}

cudaError_t cudaGraphInstantiateWithParams(cudaGraphExec_t *executable, cudaGraph_t graph,
                                           cudaGraphInstantiateParams *request)
{
    return API_CALL(request ? instantiate(executable, graph, request) : cudaErrorInvalidValue);
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t *executable, cudaGraph_t graph,
                                          unsigned long long flags)
{
    return cudaGraphInstantiateWithParams(executable, graph,
                                          &(cudaGraphInstantiateParams){.flags = flags});
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t *executable, cudaGraph_t graph,
                                 unsigned long long flags)
{
    return cudaGraphInstantiateWithFlags(executable, graph, flags);
}

static cudaError_t destroy(cudaGraphExec_t executable)
{
    if (handle_is(HANDLE_GRAPH, executable->source) && executable->source->instance == executable)
        executable->source->instance = NULL;
    graph_destroy(executable->graph);
    stream_clock_free(&executable->clock);
    handle_destroy(HANDLE_EXECUTABLE, executable);
    return cudaSuccess;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable)
{
    return API_RELEASE(WITH_EXECUTABLE(executable, destroy(executable)));
}

cudaError_t cudaGraphExecGetFlags(cudaGraphExec_t executable, unsigned long long *flags)
{
    return API_CALL(WITH_EXECUTABLE(executable, API_RESULT(flags, executable->flags)));
}

cudaError_t cudaGraphUpload(cudaGraphExec_t executable, cudaStream_t stream)
{
    return API_CALL(WITH_EXECUTABLE(executable, stream_open_uncaptured(stream, &stream)));
}

// Its events must still exist, and its memory be neither allocated nor freed twice.
static bool can_launch(cudaGraph_t graph, bool frees_first)
{
    bool good = true;
    for (size_t i = 0; i < graph->nodes.count && good; i++) {
        const struct work *work = &graph->nodes.items[i]->work;
        if (work->type == cudaGraphNodeTypeGraph)
            good = can_launch(work->child, frees_first);
        else if (work->type == cudaGraphNodeTypeEventRecord ||
                 work->type == cudaGraphNodeTypeWaitEvent)
            good = event_is_good(work->event);
        else if (work->type == cudaGraphNodeTypeMemAlloc)
            good = !work->allocation->claimed || frees_first;
        else if (work->type == cudaGraphNodeTypeMemFree)
            good = work->allocation->claimed ||
                   graph_find_memory_node(graph, cudaGraphNodeTypeMemAlloc, work->allocation);
    }
    return good;
}

static void queue_nodes(cudaStream_t stream, cudaGraph_t graph);

static void queue_node(cudaStream_t stream, const struct CUgraphNode_st *node)
{
    struct work work = node->work;
    work.in_graph = true;
    if (work.type == cudaGraphNodeTypeMemAlloc && work.allocation->claimed)
        stream_queue(stream, (struct work){cudaGraphNodeTypeMemFree, work.device,
                                           .allocation = work.allocation, .in_graph = true});
    if (work.type == cudaGraphNodeTypeGraph)
        queue_nodes(stream, work.child);
    else if (!node->disabled)
        stream_queue(stream, work);
}

// The stream's clock is put back for each node, so that only the edges count as order.
static void queue_nodes(cudaStream_t stream, cudaGraph_t graph)
{
    struct nodes order = graph_sort(graph, true);
    struct stream_clock start = stream_clock_copy(&stream->clock);
    struct stream_clock *ends = memory_allocate(graph->nodes.count, sizeof *ends);
    for (size_t i = 0; i < order.count; i++) {
        cudaGraphNode_t node = order.items[i];
        stream_clock_set(&stream->clock, &start);
        for (size_t j = 0; j < node->dependencies.count; j++)
            stream_clock_join(&stream->clock, &ends[node->dependencies.items[j]->index]);
        queue_node(stream, node);
        ends[node->index] = stream_clock_copy(&stream->clock);
    }
    for (size_t i = 0; i < graph->nodes.count; i++) {
        stream_clock_join(&stream->clock, &ends[i]);
        stream_clock_free(&ends[i]);
    }
    stream_clock_free(&start);
    free(ends);
    free(order.items);
}

// It comes after its own last launch, in whichever stream that was.
static cudaError_t launch(cudaGraphExec_t executable, cudaStream_t stream)
{
    TRY(stream_open_uncaptured(stream, &stream));
    if (!can_launch(executable->graph,
                    executable->flags & cudaGraphInstantiateFlagAutoFreeOnLaunch))
        return cudaErrorInvalidValue;
    stream_queue(stream, (struct work){cudaGraphNodeTypeWaitEvent, stream->device,
                                       .awaited = executable->last_launch});
    stream_clock_join(&stream->clock, &executable->clock);
    queue_nodes(stream, executable->graph);
    executable->last_launch = stream_end(stream);
    stream_clock_set(&executable->clock, &stream->clock);
    scheduler_run_ahead();
    return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream)
{
    return API_CALL(WITH_EXECUTABLE(executable, launch(executable, stream)));
}

static bool differ(cudaGraphExecUpdateResultInfo *info, enum cudaGraphExecUpdateResult result,
                   cudaGraphNode_t node, cudaGraphNode_t from)
{
    *info = (cudaGraphExecUpdateResultInfo){result, node, from};
    return true;
}

// Nodes are paired in the order in which they were added.
static bool graphs_differ(cudaGraph_t old, cudaGraph_t new, cudaGraphExecUpdateResultInfo *info)
{
    if (old->nodes.count != new->nodes.count)
        return differ(info, cudaGraphExecUpdateErrorTopologyChanged, NULL, NULL);
    for (size_t i = 0; i < old->nodes.count; i++) {
        cudaGraphNode_t was = old->nodes.items[i], node = new->nodes.items[i];
        if (was->dependencies.count != node->dependencies.count)
            return differ(info, cudaGraphExecUpdateErrorTopologyChanged, node, NULL);
        for (size_t j = 0; j < node->dependencies.count; j++)
            if (was->dependencies.items[j]->index != node->dependencies.items[j]->index)
                return differ(info, cudaGraphExecUpdateErrorTopologyChanged, node,
                              node->dependencies.items[j]);
        if (was->work.type != node->work.type)
            return differ(info, cudaGraphExecUpdateErrorNodeTypeChanged, node, NULL);
        if (node->work.type == cudaGraphNodeTypeKernel && was->work.device != node->work.device)
            return differ(info, cudaGraphExecUpdateErrorUnsupportedFunctionChange, node, NULL);
        if (node->work.type == cudaGraphNodeTypeKernel &&
            was->work.kernel.cooperative != node->work.kernel.cooperative)
            return differ(info, cudaGraphExecUpdateErrorAttributesChanged, node, NULL);
        if (node->work.type == cudaGraphNodeTypeGraph &&
            graphs_differ(was->work.child, node->work.child, info))
            return true;
    }
    return false;
}

// The nodes stay the copies of their first originals, and stay disabled.
static void take_over(cudaGraph_t old, cudaGraph_t new)
{
    for (size_t i = 0; i < old->nodes.count; i++) {
        struct work work = new->nodes.items[i]->work;
        if (work.type == cudaGraphNodeTypeGraph)
            take_over(old->nodes.items[i]->work.child, work.child);
        else
            node_set_work(old->nodes.items[i], work);
    }
}

static cudaError_t update(cudaGraphExec_t executable, cudaGraph_t graph,
                          cudaGraphExecUpdateResultInfo *info)
{
    TRY(API_RESULT(info, (cudaGraphExecUpdateResultInfo){.result = cudaGraphExecUpdateSuccess}));
    if (graphs_differ(executable->graph, graph, info))
        return cudaErrorGraphExecUpdateFailure;
    take_over(executable->graph, graph);
    return cudaSuccess;
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t executable, cudaGraph_t graph,
                                cudaGraphExecUpdateResultInfo *info)
{
    return API_CALL(
        WITH_EXECUTABLE(executable, WITH_GRAPH(graph, update(executable, graph, info))));
}

static cudaGraphNode_t search(cudaGraph_t graph, const struct CUgraphNode_st *original)
{
    if (original->index < graph->nodes.count &&
        graph->nodes.items[original->index]->original == original->number)
        return graph->nodes.items[original->index];
    cudaGraphNode_t found = NULL;
    for (size_t i = 0; i < graph->nodes.count && !found; i++) {
        cudaGraphNode_t node = graph->nodes.items[i];
        if (node->original == original->number)
            found = node;
        else if (node->work.type == cudaGraphNodeTypeGraph)
            found = search(node->work.child, original);
    }
    return found;
}

static cudaGraphNode_t find_copy(cudaGraphExec_t executable, cudaGraphNode_t node)
{
    return handle_is(HANDLE_EXECUTABLE, executable) && handle_is(HANDLE_NODE, node)
               ? search(executable->graph, node)
               : NULL;
}

cudaError_t executable_set_work(cudaGraphExec_t executable, cudaGraphNode_t node, struct work work)
{
    cudaGraphExecUpdateResultInfo info;
    cudaGraphNode_t copy = find_copy(executable, node);
    bool is_child = work.type == cudaGraphNodeTypeGraph;
    if (!copy || (is_child && graphs_differ(copy->work.child, work.child, &info)))
        return cudaErrorInvalidValue;
    if (is_child)
        take_over(copy->work.child, work.child);
    else
        node_set_work(copy, work);
    return cudaSuccess;
}

// Only kernels, copies and fills have the switch.
static bool *switch_of(cudaGraphExec_t executable, cudaGraphNode_t node)
{
    cudaGraphNode_t copy = find_copy(executable, node);
    return copy && copy->work.type <= cudaGraphNodeTypeMemset ? &copy->disabled : NULL;
}

cudaError_t cudaGraphNodeSetEnabled(cudaGraphExec_t executable, cudaGraphNode_t node,
                                    unsigned enabled)
{
    return API_CALL(API_RESULT(switch_of(executable, node), !enabled));
}

cudaError_t cudaGraphNodeGetEnabled(cudaGraphExec_t executable, cudaGraphNode_t node,
                                    unsigned *enabled)
{
    return API_CALL(switch_of(executable, node) ? API_RESULT(enabled, !*switch_of(executable, node))
                                                : cudaErrorInvalidValue);
}
