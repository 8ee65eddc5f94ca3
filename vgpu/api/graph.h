// A graph of work. An executable graph has a private copy of the one that it was made from.
#pragma once

#include "vgpu/api/handles.h"
#include "vgpu/api/scheduler.h"

struct CUgraphNode_st {
    uint64_t number;   // never used again
    uint64_t original; // the number of the node that it is a copy of
    cudaGraph_t graph;
    size_t index; // in the graph's nodes
    struct nodes dependencies;
    struct work work; // owns a kernel's arguments and a child graph, and holds an allocation
    bool disabled;
};

struct CUgraph_st {
    struct nodes nodes; // as they were added
    size_t memory_node_count;
    bool owned;               // by a node or an executable graph
    bool capturing;           // a stream is being captured into it
    cudaGraphExec_t instance; // the latest that still exists
};

// A program's array, lent.
#define NODES(items, count) ((struct nodes){(cudaGraphNode_t *)(items), count})

// Each runs `work` if the handle is good.
#define WITH_GRAPH(graph, work) (handle_is(HANDLE_GRAPH, graph) ? (work) : cudaErrorInvalidValue)
#define WITH_NODE(node, work) (handle_is(HANDLE_NODE, node) ? (work) : cudaErrorInvalidValue)

// Each passes over what the set has already.
void nodes_add(struct nodes *set, cudaGraphNode_t node);
void nodes_add_all(struct nodes *set, struct nodes more);

cudaGraph_t graph_create(void);
cudaGraph_t graph_copy(cudaGraph_t graph);
void graph_destroy(cudaGraph_t graph);

// True if the program's handles are a graph and nodes of it.
bool graph_has(cudaGraph_t graph, struct nodes nodes);

// Refuses any but plain edges. It needs no lock.
cudaError_t graph_check_edges(const cudaGraphEdgeData *edges, size_t count);

// Each copies what checked work only borrows.
cudaError_t graph_add(cudaGraphNode_t *node, cudaGraph_t graph, struct nodes dependencies,
                      struct work work);
void node_set_work(cudaGraphNode_t node, struct work work);

// The graph's node of this type for an allocation, or NULL.
cudaGraphNode_t graph_find_memory_node(cudaGraph_t graph, enum cudaGraphNodeType type,
                                       const struct allocation *allocation);

// By index: whether a node is one of `ends` or comes before one. Release it with free().
bool *graph_find_ancestors(cudaGraph_t graph, struct nodes ends);

// The nodes, each after all that it depends on; fewer if there is a cycle. If `shuffled`, the
// schedule's seed picks among such orders. Release the items with free().
struct nodes graph_sort(cudaGraph_t graph, bool shuffled);

// executable.c: gives other work to the copy of `node`.
cudaError_t executable_set_work(cudaGraphExec_t executable, cudaGraphNode_t node, struct work work);
