#include "vgpu/api/graph.h"

#include "core/memory.h"

#include <stdlib.h>
#include <string.h>

static uint64_t node_count;

static bool nodes_have(struct nodes set, cudaGraphNode_t node)
{
    for (size_t i = 0; i < set.count; i++)
        if (set.items[i] == node)
            return true;
    return false;
}

void nodes_add(struct nodes *set, cudaGraphNode_t node)
{
    if (!nodes_have(*set, node))
        *APPEND(set->items, set->count) = node;
}

void nodes_add_all(struct nodes *set, struct nodes more)
{
    for (size_t i = 0; i < more.count; i++)
        nodes_add(set, more.items[i]);
}

static void nodes_remove(struct nodes *set, cudaGraphNode_t node)
{
    size_t kept = 0;
    for (size_t i = 0; i < set->count; i++)
        if (set->items[i] != node)
            set->items[kept++] = set->items[i];
    set->count = kept;
}

static bool is_memory_work(const struct work *work)
{
    return work->type == cudaGraphNodeTypeMemAlloc || work->type == cudaGraphNodeTypeMemFree;
}

// The pointers and then what they point to, in one block.
static void **copy_arguments(const struct ptx_function *function, void **arguments)
{
    size_t count = function->parameter_count;
    void **copy = memory_allocate(1, count * sizeof *copy + function->parameter_size);
    for (size_t i = 0; i < count; i++)
        copy[i] = memcpy((uint8_t *)(copy + count) + function->parameters[i]->offset, arguments[i],
                         function->parameters[i]->size);
    return copy;
}

static void drop_work(struct work *work)
{
    if (work->type == cudaGraphNodeTypeKernel)
        free(work->kernel.shape.kernelParams);
    else if (work->type == cudaGraphNodeTypeGraph)
        graph_destroy(work->child);
    else if (is_memory_work(work))
        work->allocation->holders--;
}

void node_set_work(cudaGraphNode_t node, struct work work)
{
    if (work.type == cudaGraphNodeTypeKernel) {
        work.kernel.shape.kernelParams =
            copy_arguments(work.kernel.loaded->function, work.kernel.shape.kernelParams);
    } else if (work.type == cudaGraphNodeTypeGraph) {
        work.child = graph_copy(work.child);
        work.child->owned = true;
    } else if (is_memory_work(&work)) {
        work.allocation->holders++;
    }
    drop_work(&node->work);
    node->work = work;
}

static cudaGraphNode_t create_node(cudaGraph_t graph, struct work work)
{
    struct CUgraphNode_st empty = {.number = ++node_count,
                                   .graph = graph,
                                   .index = graph->nodes.count,
                                   .work.type = cudaGraphNodeTypeEmpty};
    cudaGraphNode_t node = handle_create(HANDLE_NODE, &empty, sizeof empty);
    node_set_work(node, work);
    graph->memory_node_count += is_memory_work(&work);
    return *APPEND(graph->nodes.items, graph->nodes.count) = node;
}

static void free_node(cudaGraphNode_t node)
{
    drop_work(&node->work);
    free(node->dependencies.items);
    handle_destroy(HANDLE_NODE, node);
}

cudaGraph_t graph_create(void)
{
    return handle_create(HANDLE_GRAPH, &(struct CUgraph_st){0}, sizeof(struct CUgraph_st));
}

cudaGraph_t graph_copy(cudaGraph_t graph)
{
    cudaGraph_t copy = graph_create();
    for (size_t i = 0; i < graph->nodes.count; i++)
        create_node(copy, graph->nodes.items[i]->work)->original = graph->nodes.items[i]->number;
    for (size_t i = 0; i < copy->nodes.count; i++) {
        struct nodes from = graph->nodes.items[i]->dependencies,
                     *to = &copy->nodes.items[i]->dependencies;
        for (size_t j = 0; j < from.count; j++)
            *APPEND(to->items, to->count) = copy->nodes.items[from.items[j]->index];
    }
    return copy;
}

void graph_destroy(cudaGraph_t graph)
{
    for (size_t i = 0; i < graph->nodes.count; i++)
        free_node(graph->nodes.items[i]);
    free(graph->nodes.items);
    handle_destroy(HANDLE_GRAPH, graph);
}

bool graph_has(cudaGraph_t graph, struct nodes nodes)
{
    for (size_t i = 0; i < nodes.count; i++)
        if (!nodes.items || !handle_is(HANDLE_NODE, nodes.items[i]) ||
            nodes.items[i]->graph != graph)
            return false;
    return handle_is(HANDLE_GRAPH, graph);
}

cudaError_t graph_check_edges(const cudaGraphEdgeData *edges, size_t count)
{
    for (size_t i = 0; edges && i < count; i++)
        if (edges[i].type || edges[i].from_port || edges[i].to_port)
            return api_refuse("cudaGraphAddDependencies, or its like, with programmatic edges");
    return cudaSuccess;
}

cudaGraphNode_t graph_find_memory_node(cudaGraph_t graph, enum cudaGraphNodeType type,
                                       const struct allocation *allocation)
{
    for (size_t i = 0; i < graph->nodes.count; i++)
        if (graph->nodes.items[i]->work.type == type &&
            graph->nodes.items[i]->work.allocation == allocation)
            return graph->nodes.items[i];
    return NULL;
}

cudaError_t graph_add(cudaGraphNode_t *node, cudaGraph_t graph, struct nodes dependencies,
                      struct work work)
{
    if (!node || !graph_has(graph, dependencies) ||
        (work.type == cudaGraphNodeTypeMemFree &&
         graph_find_memory_node(graph, work.type, work.allocation)))
        return cudaErrorInvalidValue;
    if (is_memory_work(&work) && graph->owned)
        return cudaErrorNotSupported;
    struct nodes set = {0};
    nodes_add_all(&set, dependencies);
    if (set.count != dependencies.count) {
        free(set.items);
        return cudaErrorInvalidValue;
    }
    *node = create_node(graph, work);
    (*node)->dependencies = set;
    return cudaSuccess;
}

static void reach(struct nodes nodes, bool *reached, struct nodes *pending)
{
    for (size_t i = 0; i < nodes.count; i++)
        if (!reached[nodes.items[i]->index]) {
            reached[nodes.items[i]->index] = true;
            *APPEND(pending->items, pending->count) = nodes.items[i];
        }
}

bool *graph_find_ancestors(cudaGraph_t graph, struct nodes ends)
{
    bool *reached = memory_allocate(graph->nodes.count, sizeof *reached);
    struct nodes pending = {0};
    reach(ends, reached, &pending);
    while (pending.count)
        reach(pending.items[--pending.count]->dependencies, reached, &pending);
    free(pending.items);
    return reached;
}

// The order grows from its end: a node is ready for it once all that depend on it are in.
struct nodes graph_sort(cudaGraph_t graph, bool shuffled)
{
    struct nodes all = graph->nodes, ready = {0}, order = {0};
    size_t *dependents = memory_allocate(all.count, sizeof *dependents);
    for (size_t i = 0; i < all.count; i++)
        for (size_t j = 0; j < all.items[i]->dependencies.count; j++)
            dependents[all.items[i]->dependencies.items[j]->index]++;
    for (size_t i = 0; i < all.count; i++)
        if (!dependents[i])
            *APPEND(ready.items, ready.count) = all.items[i];
    while (ready.count) {
        size_t choice = ready.count - 1 - (shuffled ? device_choose((uint32_t)ready.count) : 0);
        cudaGraphNode_t node = *APPEND(order.items, order.count) = ready.items[choice];
        ready.items[choice] = ready.items[--ready.count];
        for (size_t j = 0; j < node->dependencies.count; j++)
            if (!--dependents[node->dependencies.items[j]->index])
                *APPEND(ready.items, ready.count) = node->dependencies.items[j];
    }
    for (size_t i = 0; i < order.count / 2; i++) {
        cudaGraphNode_t node = order.items[i];
        order.items[i] = order.items[order.count - 1 - i];
        order.items[order.count - 1 - i] = node;
    }
    free(dependents);
    free(ready.items);
    return order;
}

cudaError_t cudaGraphCreate(cudaGraph_t *graph, unsigned flags)
{
    return API_CALL(flags ? cudaErrorInvalidValue : API_RESULT(graph, graph_create()));
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph)
{
    return API_RELEASE(WITH_GRAPH(graph, graph->capturing ? cudaErrorIllegalState
                                         : graph->owned   ? cudaErrorInvalidValue
                                                          : (graph_destroy(graph), cudaSuccess)));
}

cudaError_t cudaGraphClone(cudaGraph_t *clone, cudaGraph_t graph)
{
    return API_CALL(WITH_GRAPH(graph, graph->memory_node_count
                                          ? cudaErrorNotSupported
                                          : API_RESULT(clone, graph_copy(graph))));
}

static cudaError_t find_in_clone(cudaGraphNode_t *found, cudaGraphNode_t node, cudaGraph_t clone)
{
    for (size_t i = 0; i < clone->nodes.count; i++)
        if (clone->nodes.items[i]->original == node->number)
            return API_RESULT(found, clone->nodes.items[i]);
    return cudaErrorInvalidValue;
}

cudaError_t cudaGraphNodeFindInClone(cudaGraphNode_t *found, cudaGraphNode_t node,
                                     cudaGraph_t clone)
{
    return API_CALL(WITH_GRAPH(clone, WITH_NODE(node, find_in_clone(found, node, clone))));
}

static cudaError_t destroy_node(cudaGraphNode_t node)
{
    cudaGraph_t graph = node->graph;
    if (graph->memory_node_count || graph->capturing)
        return graph->capturing ? cudaErrorIllegalState : cudaErrorNotSupported;
    nodes_remove(&graph->nodes, node);
    for (size_t i = 0; i < graph->nodes.count; i++) {
        graph->nodes.items[i]->index = i;
        nodes_remove(&graph->nodes.items[i]->dependencies, node);
    }
    free_node(node);
    return cudaSuccess;
}

cudaError_t cudaGraphDestroyNode(cudaGraphNode_t node)
{
    return API_CALL(WITH_NODE(node, destroy_node(node)));
}

// Changes nothing unless every edge is absent, or for removing, present.
static cudaError_t change_edges(cudaGraph_t graph, const cudaGraphNode_t *from,
                                const cudaGraphNode_t *to, const cudaGraphEdgeData *edges,
                                size_t count, bool removing)
{
    TRY(graph_check_edges(edges, count));
    if (!graph_has(graph, NODES(from, count)) || !graph_has(graph, NODES(to, count)))
        return cudaErrorInvalidValue;
    if (removing && graph->memory_node_count)
        return cudaErrorNotSupported;
    for (size_t i = 0; i < count; i++)
        if (from[i] == to[i] || nodes_have(to[i]->dependencies, from[i]) != removing)
            return cudaErrorInvalidValue;
    for (size_t i = 0; i < count; i++)
        (removing ? nodes_remove : nodes_add)(&to[i]->dependencies, from[i]);
    return cudaSuccess;
}

cudaError_t cudaGraphAddDependencies(cudaGraph_t graph, const cudaGraphNode_t *from,
                                     const cudaGraphNode_t *to, const cudaGraphEdgeData *edges,
                                     size_t count)
{
    return API_CALL(change_edges(graph, from, to, edges, count, false));
}

cudaError_t cudaGraphRemoveDependencies(cudaGraph_t graph, const cudaGraphNode_t *from,
                                        const cudaGraphNode_t *to, const cudaGraphEdgeData *edges,
                                        size_t count)
{
    return API_CALL(change_edges(graph, from, to, edges, count, true));
}

// With no array, the count. Else as many as fit and their count, and NULL in the places left over.
static cudaError_t tell(struct nodes nodes, cudaGraphNode_t *array, cudaGraphEdgeData *edges,
                        size_t *count)
{
    if (!count || (edges && !array))
        return cudaErrorInvalidValue;
    for (size_t i = 0; array && i < *count; i++) {
        array[i] = i < nodes.count ? nodes.items[i] : NULL;
        if (edges)
            edges[i] = (cudaGraphEdgeData){0};
    }
    *count = array ? MIN(*count, nodes.count) : nodes.count;
    return cudaSuccess;
}

// Those that depend on `node`; for NULL, on nothing.
static cudaError_t tell_dependents(cudaGraph_t graph, cudaGraphNode_t node, cudaGraphNode_t *array,
                                   cudaGraphEdgeData *edges, size_t *count)
{
    struct nodes found = {0};
    for (size_t i = 0; i < graph->nodes.count; i++) {
        struct nodes dependencies = graph->nodes.items[i]->dependencies;
        if (node ? nodes_have(dependencies, node) : !dependencies.count)
            *APPEND(found.items, found.count) = graph->nodes.items[i];
    }
    cudaError_t status = tell(found, array, edges, count);
    free(found.items);
    return status;
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t *nodes, size_t *count)
{
    return API_CALL(WITH_GRAPH(graph, tell(graph->nodes, nodes, NULL, count)));
}

cudaError_t cudaGraphGetRootNodes(cudaGraph_t graph, cudaGraphNode_t *nodes, size_t *count)
{
    return API_CALL(WITH_GRAPH(graph, tell_dependents(graph, NULL, nodes, NULL, count)));
}

cudaError_t cudaGraphNodeGetDependencies(cudaGraphNode_t node, cudaGraphNode_t *nodes,
                                         cudaGraphEdgeData *edges, size_t *count)
{
    return API_CALL(WITH_NODE(node, tell(node->dependencies, nodes, edges, count)));
}

cudaError_t cudaGraphNodeGetDependentNodes(cudaGraphNode_t node, cudaGraphNode_t *nodes,
                                           cudaGraphEdgeData *edges, size_t *count)
{
    return API_CALL(WITH_NODE(node, tell_dependents(node->graph, node, nodes, edges, count)));
}

static cudaError_t tell_edges(cudaGraph_t graph, cudaGraphNode_t *from, cudaGraphNode_t *to,
                              cudaGraphEdgeData *edges, size_t *count)
{
    if (!count || !from != !to)
        return cudaErrorInvalidValue;
    struct nodes sources = {0}, ends = {0};
    for (size_t i = 0; i < graph->nodes.count; i++)
        for (size_t j = 0; j < graph->nodes.items[i]->dependencies.count; j++) {
            *APPEND(sources.items, sources.count) = graph->nodes.items[i]->dependencies.items[j];
            *APPEND(ends.items, ends.count) = graph->nodes.items[i];
        }
    tell(sources, from, NULL, &(size_t){from ? *count : 0});
    cudaError_t status = tell(ends, to, edges, count);
    free(sources.items);
    free(ends.items);
    return status;
}

cudaError_t cudaGraphGetEdges(cudaGraph_t graph, cudaGraphNode_t *from, cudaGraphNode_t *to,
                              cudaGraphEdgeData *edges, size_t *count)
{
    return API_CALL(WITH_GRAPH(graph, tell_edges(graph, from, to, edges, count)));
}
