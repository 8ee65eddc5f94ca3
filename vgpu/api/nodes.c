// The calls that give a node its work, and that ask what it is.
#include "vgpu/api/graph.h"

// Where work goes: into a new node, a node, or a node's copy in an executable graph.
struct target {
    enum { NEW_NODE, OLD_NODE, EXECUTABLE_NODE } kind;
    cudaGraphNode_t *created;
    cudaGraph_t graph;
    struct nodes dependencies;
    cudaGraphExec_t executable;
    cudaGraphNode_t node;
};

// Each defines a call from its further parameters, and from an expression in them and `target`.
#define ADDER(name, work, ...)                                                               \
    cudaError_t name(cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *after, \
                     size_t count, __VA_ARGS__)                                              \
    {                                                                                        \
        struct target target = {NEW_NODE, .created = node, .graph = graph,                   \
                                .dependencies = NODES(after, count)};                        \
        return API_CALL(work);                                                               \
    }
#define SETTER(name, work, ...)                          \
    cudaError_t name(cudaGraphNode_t node, __VA_ARGS__)  \
    {                                                    \
        struct target target = {OLD_NODE, .node = node}; \
        return API_CALL(WITH_NODE(node, work));          \
    }
#define UPDATER(name, work, ...)                                                          \
    cudaError_t name(cudaGraphExec_t executable, cudaGraphNode_t node, __VA_ARGS__)       \
    {                                                                                     \
        struct target target = {EXECUTABLE_NODE, .executable = executable, .node = node}; \
        return API_CALL(WITH_NODE(node, work));                                           \
    }
#define ALL_THREE(adder, setter, ...)       \
    ADDER(cudaGraphAdd##adder, __VA_ARGS__) \
    SETTER(cudaGraph##setter, __VA_ARGS__)  \
    UPDATER(cudaGraphExec##setter, __VA_ARGS__)

// Defines a call that tells `value`, an expression in `node`.
#define GETTER(name, kind, pointer_type, value)                                               \
    cudaError_t name(cudaGraphNode_t node, pointer_type result)                               \
    {                                                                                         \
        return API_CALL(WITH_NODE(node, node->work.type == (kind) ? API_RESULT(result, value) \
                                                                  : cudaErrorInvalidValue));  \
    }

static cudaError_t put(struct target target, struct work work)
{
    if (target.kind == NEW_NODE)
        return graph_add(target.created, target.graph, target.dependencies, work);
    if (work.type != target.node->work.type)
        return cudaErrorInvalidValue;
    if (target.kind == EXECUTABLE_NODE)
        return executable_set_work(target.executable, target.node, work);
    node_set_work(target.node, work);
    return cudaSuccess;
}

static cudaError_t put_kernel(struct target target, const struct cudaKernelNodeParams *shape)
{
    const struct work *old = target.kind == NEW_NODE ? NULL : &target.node->work;
    struct work work;
    if (!shape)
        return cudaErrorInvalidValue;
    TRY(work_of_kernel(&work, shape,
                       old && old->type == cudaGraphNodeTypeKernel && old->kernel.cooperative));
    work.device = old ? old->device : work.device;
    return put(target, work);
}

static cudaError_t put_transfer(struct target target, struct transfer transfer)
{
    TRY(transfer_check(&transfer));
    return put(target, (struct work){transfer.pattern_size ? cudaGraphNodeTypeMemset
                                                           : cudaGraphNodeTypeMemcpy,
                                     current_device, .transfer = transfer});
}

static cudaError_t put_box(struct target target, const char *call,
                           const struct cudaMemcpy3DParms *box)
{
    return box ? put_transfer(target, transfer_of_box(call, *box)) : cudaErrorInvalidValue;
}

static cudaError_t put_symbol(struct target target, struct transfer transfer, const void *symbol,
                              size_t offset, bool to_symbol)
{
    TRY(transfer_aim_at_symbol(&transfer, symbol, offset, to_symbol));
    return put_transfer(target, transfer);
}

static cudaError_t put_fill(struct target target, const char *call,
                            const struct cudaMemsetParams *fill)
{
    unsigned size = fill ? fill->elementSize : 0;
    if ((size != 1 && size != 2 && size != 4) || fill->width > SIZE_MAX / size ||
        (uintptr_t)fill->dst % size || (fill->height > 1 && fill->pitch % size))
        return cudaErrorInvalidValue;
    struct cudaExtent extent = {fill->width * size, fill->height, 1};
    struct cudaPitchedPtr to = {fill->dst, fill->pitch, extent.width, extent.height};
    return put_transfer(target, transfer_of_fill(call, to, extent, fill->value, size));
}

static struct cudaMemsetParams fill_of(const struct transfer *fill)
{
    const struct cudaMemcpy3DParms *box = &fill->box;
    return (struct cudaMemsetParams){.dst = box->dstPtr.ptr,
                                     .pitch = box->dstPtr.pitch,
                                     .value = fill->pattern,
                                     .elementSize = fill->pattern_size,
                                     .width = box->extent.width / fill->pattern_size,
                                     .height = box->extent.height};
}

static cudaError_t put_host(struct target target, const struct cudaHostNodeParams *host)
{
    if (!host || !host->fn)
        return cudaErrorInvalidValue;
    return put(target, (struct work){cudaGraphNodeTypeHost, current_device,
                                     .host = {.function = host->fn, .argument = host->userData}});
}

static cudaError_t put_child(struct target target, cudaGraph_t child)
{
    return WITH_GRAPH(child, child->memory_node_count
                                 ? cudaErrorNotSupported
                                 : put(target, (struct work){cudaGraphNodeTypeGraph, current_device,
                                                             .child = child}));
}

static cudaError_t put_event(struct target target, enum cudaGraphNodeType type, cudaEvent_t event)
{
    return event_is_good(event) ? put(target, (struct work){type, event->device, .event = event})
                                : cudaErrorInvalidValue;
}

static cudaError_t put_allocation(struct target target, struct cudaMemAllocNodeParams *wanted)
{
    struct work work;
    if (!wanted || target.kind != NEW_NODE ||
        wanted->poolProps.allocType != cudaMemAllocationTypePinned || wanted->poolProps.handleTypes)
        return cudaErrorInvalidValue;
    TRY(work_of_graph_allocation(&work, wanted->bytesize, wanted->poolProps.location,
                                 wanted->accessDescs, wanted->accessDescCount));
    wanted->dptr = (void *)work.allocation->start;
    return put(target, work);
}

// The list of those with access lasts until the thread asks again.
static struct cudaMemAllocNodeParams allocation_of(const struct allocation *allocation)
{
    static _Thread_local struct cudaMemAccessDesc access[MAX_DEVICES];
    size_t count = 0;
    for (int i = 0; i < device.count; i++)
        if (allocation->visitors >> i & 1)
            access[count++] = (struct cudaMemAccessDesc){{cudaMemLocationTypeDevice, i},
                                                         cudaMemAccessFlagsProtReadWrite};
    return (struct cudaMemAllocNodeParams){
        .poolProps = {.allocType = cudaMemAllocationTypePinned,
                      .location = {cudaMemLocationTypeDevice, allocation->device}},
        .accessDescs = access,
        .accessDescCount = count,
        .bytesize = allocation->size,
        .dptr = (void *)allocation->start};
}

static cudaError_t put_free(struct target target, void *pointer)
{
    struct work work;
    TRY(target.kind == NEW_NODE ? work_of_graph_free(&work, pointer) : cudaErrorInvalidValue);
    return put(target, work);
}

// Each member of the union begins like the structure of the call for its kind of node.
static cudaError_t put_any(struct target target, const char *call, struct cudaGraphNodeParams *any)
{
    if (!any)
        return cudaErrorInvalidValue;
    switch (any->type) {
    case cudaGraphNodeTypeKernel:
        return put_kernel(target, (struct cudaKernelNodeParams *)&any->kernel);
    case cudaGraphNodeTypeMemcpy:
        return put_box(target, call, &any->memcpy.copyParams);
    case cudaGraphNodeTypeMemset:
        return put_fill(target, call, (struct cudaMemsetParams *)&any->memset);
    case cudaGraphNodeTypeHost:
        return put_host(target, (struct cudaHostNodeParams *)&any->host);
    case cudaGraphNodeTypeGraph: // what follows the graph, in newer toolkits, says who owns it
        return (int)any->reserved1[1] ? api_refuse("cudaGraphAddNode that moves a child graph")
                                      : put_child(target, any->graph.graph);
    case cudaGraphNodeTypeEmpty:
        return put(target, (struct work){.type = any->type, .device = current_device});
    case cudaGraphNodeTypeWaitEvent:
        return put_event(target, any->type, any->eventWait.event);
    case cudaGraphNodeTypeEventRecord:
        return put_event(target, any->type, any->eventRecord.event);
    case cudaGraphNodeTypeMemAlloc:
        return put_allocation(target, (struct cudaMemAllocNodeParams *)&any->alloc);
    case cudaGraphNodeTypeMemFree:
        return put_free(target, any->free.dptr);
    default:
        return any->type < cudaGraphNodeTypeCount
                   ? api_refuse("cudaGraphAddNode for conditions or semaphores")
                   : cudaErrorInvalidValue;
    }
}

cudaError_t cudaGraphAddNode(cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *after,
                             const cudaGraphEdgeData *edges, size_t count,
                             struct cudaGraphNodeParams *any)
{
    struct target target = {NEW_NODE, .created = node, .graph = graph,
                            .dependencies = NODES(after, count)};
    TRY(graph_check_edges(edges, count));
    return API_CALL(put_any(target, __func__, any));
}

cudaError_t cudaGraphAddEmptyNode(cudaGraphNode_t *node, cudaGraph_t graph,
                                  const cudaGraphNode_t *after, size_t count)
{
    return cudaGraphAddNode(node, graph, after, NULL, count,
                            &(struct cudaGraphNodeParams){.type = cudaGraphNodeTypeEmpty});
}

cudaError_t cudaGraphNodeGetType(cudaGraphNode_t node, enum cudaGraphNodeType *type)
{
    return API_CALL(WITH_NODE(node, API_RESULT(type, node->work.type)));
}

cudaError_t cudaGraphMemFreeNodeGetParams(cudaGraphNode_t node, void *pointer)
{
    return API_CALL(
        WITH_NODE(node, node->work.type == cudaGraphNodeTypeMemFree
                            ? API_RESULT((uint64_t *)pointer, node->work.allocation->start)
                            : cudaErrorInvalidValue));
}

// clang-format off
ALL_THREE(KernelNode, KernelNodeSetParams, put_kernel(target, shape),
          const struct cudaKernelNodeParams *shape)
ALL_THREE(MemcpyNode, MemcpyNodeSetParams, put_box(target, __func__, box),
          const struct cudaMemcpy3DParms *box)
ALL_THREE(MemcpyNode1D, MemcpyNodeSetParams1D,
          put_transfer(target, transfer_of_range(__func__, to, from, size, kind)),
          void *to, const void *from, size_t size, enum cudaMemcpyKind kind)
ALL_THREE(MemcpyNodeToSymbol, MemcpyNodeSetParamsToSymbol,
          put_symbol(target, transfer_of_range(__func__, NULL, from, size, kind), to, offset, true),
          const void *to, const void *from, size_t size, size_t offset, enum cudaMemcpyKind kind)
ALL_THREE(MemcpyNodeFromSymbol, MemcpyNodeSetParamsFromSymbol,
          put_symbol(target, transfer_of_range(__func__, to, NULL, size, kind), from, offset, false),
          void *to, const void *from, size_t size, size_t offset, enum cudaMemcpyKind kind)
ALL_THREE(MemsetNode, MemsetNodeSetParams, put_fill(target, __func__, fill),
          const struct cudaMemsetParams *fill)
ALL_THREE(HostNode, HostNodeSetParams, put_host(target, host),
          const struct cudaHostNodeParams *host)
ALL_THREE(EventRecordNode, EventRecordNodeSetEvent,
          put_event(target, cudaGraphNodeTypeEventRecord, event), cudaEvent_t event)
ALL_THREE(EventWaitNode, EventWaitNodeSetEvent,
          put_event(target, cudaGraphNodeTypeWaitEvent, event), cudaEvent_t event)

ADDER(cudaGraphAddChildGraphNode, put_child(target, child), cudaGraph_t child)
UPDATER(cudaGraphExecChildGraphNodeSetParams, put_child(target, child), cudaGraph_t child)
ADDER(cudaGraphAddMemAllocNode, put_allocation(target, wanted),
      struct cudaMemAllocNodeParams *wanted)
ADDER(cudaGraphAddMemFreeNode, put_free(target, pointer), void *pointer)
SETTER(cudaGraphNodeSetParams, put_any(target, __func__, any), struct cudaGraphNodeParams *any)
UPDATER(cudaGraphExecNodeSetParams, put_any(target, __func__, any), struct cudaGraphNodeParams *any)

GETTER(cudaGraphKernelNodeGetParams, cudaGraphNodeTypeKernel, struct cudaKernelNodeParams *,
       node->work.kernel.shape)
GETTER(cudaGraphMemcpyNodeGetParams, cudaGraphNodeTypeMemcpy, struct cudaMemcpy3DParms *,
       node->work.transfer.box)
GETTER(cudaGraphMemsetNodeGetParams, cudaGraphNodeTypeMemset, struct cudaMemsetParams *,
       fill_of(&node->work.transfer))
GETTER(cudaGraphHostNodeGetParams, cudaGraphNodeTypeHost, struct cudaHostNodeParams *,
       ((struct cudaHostNodeParams){node->work.host.function, node->work.host.argument}))
GETTER(cudaGraphChildGraphNodeGetGraph, cudaGraphNodeTypeGraph, cudaGraph_t *, node->work.child)
GETTER(cudaGraphEventRecordNodeGetEvent, cudaGraphNodeTypeEventRecord, cudaEvent_t *,
       node->work.event)
GETTER(cudaGraphEventWaitNodeGetEvent, cudaGraphNodeTypeWaitEvent, cudaEvent_t *, node->work.event)
GETTER(cudaGraphMemAllocNodeGetParams, cudaGraphNodeTypeMemAlloc, struct cudaMemAllocNodeParams *,
       allocation_of(node->work.allocation))
// clang-format on
