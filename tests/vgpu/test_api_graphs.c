#include "tests/vgpu/api.h"

#define APPENDING(number, digit)                                          \
    (&(struct cudaKernelNodeParams){(void *)append_digit,                 \
                                    {1, 1, 1},                            \
                                    {1, 1, 1},                            \
                                    0,                                    \
                                    (void *[]){&(number), &(int){digit}}, \
                                    NULL})

static cudaGraph_t new_graph(void)
{
    cudaGraph_t graph;
    assert_success(cudaGraphCreate(&graph, 0));
    return graph;
}

static cudaGraphNode_t add_digit(cudaGraph_t graph, cudaGraphNode_t after, int *number, int digit)
{
    cudaGraphNode_t node;
    assert_success(
        cudaGraphAddKernelNode(&node, graph, &after, after != NULL, APPENDING(number, digit)));
    return node;
}

static cudaGraphExec_t instantiate(cudaGraph_t graph, unsigned flags)
{
    cudaGraphExec_t executable;
    assert_success(cudaGraphInstantiate(&executable, graph, flags));
    return executable;
}

// The number that a launch makes of 0.
static int result_of(cudaGraphExec_t executable, int *number)
{
    assert_success(cudaMemset(number, 0, sizeof *number));
    assert_success(cudaGraphLaunch(executable, NULL));
    assert_clean();
    return value_of(number);
}

static void negate(void *number)
{
    *(int *)number = -*(int *)number;
}

static void every_kind_of_node_does_its_work(void **state)
{
    begin(0);
    int *number = new_number(), result = 0;
    cudaGraph_t graph = new_graph(), child = new_graph();
    cudaEvent_t event = new_event();
    cudaGraphNode_t nodes[8];
    add_digit(child, add_digit(child, NULL, number, 1), number, 2);
    assert_success(cudaGraphAddHostNode(&nodes[7], graph, NULL, 0,
                                        &(struct cudaHostNodeParams){negate, &result}));
    assert_success(cudaGraphAddMemsetNode(nodes, graph, NULL, 0,
                                          &(struct cudaMemsetParams){number, 0, 300, 4, 1, 1}));
    assert_success(cudaGraphAddChildGraphNode(nodes + 1, graph, nodes, 1, child));
    assert_success(cudaGraphAddEmptyNode(nodes + 2, graph, nodes + 1, 1));
    assert_success(cudaGraphAddEventRecordNode(nodes + 3, graph, nodes + 2, 1, event));
    assert_success(cudaGraphAddEventWaitNode(nodes + 4, graph, nodes + 3, 1, event));
    nodes[5] = add_digit(graph, nodes[4], number, 3);
    assert_success(cudaGraphAddMemcpyNode1D(nodes + 6, graph, nodes + 5, 1, &result, number, 4,
                                            cudaMemcpyDeviceToHost));
    assert_success(cudaGraphAddDependencies(graph, nodes + 6, nodes + 7, NULL, 1));
    cudaGraphExec_t executable = instantiate(graph, 0);
    assert_success(cudaGraphDestroy(graph) | cudaGraphDestroy(child));
    assert_success(cudaGraphLaunch(executable, NULL));
    assert_success(cudaGraphExecDestroy(executable));
    assert_success(cudaEventSynchronize(event));
    assert_clean();
    assert_int_equal(result, -300123);
}

static void a_seed_orders_the_branches_but_keeps_the_edges(void **state)
{
    bool seen[2] = {false};
    for (uint64_t seed = 0; seed < 10; seed++) {
        begin(seed);
        int *number = new_number();
        cudaStream_t origin = new_stream(0), branch = new_stream(0);
        cudaEvent_t event = new_event();
        cudaGraph_t graph;
        size_t edges;
        assert_success(cudaStreamBeginCapture(origin, cudaStreamCaptureModeGlobal));
        append(origin, number, 1);
        assert_success(cudaEventRecord(event, origin));
        assert_success(cudaStreamWaitEvent(branch, event, 0));
        append(origin, number, 2);
        append(branch, number, 3);
        assert_success(cudaEventRecord(event, branch));
        assert_success(cudaStreamWaitEvent(origin, event, 0));
        append(origin, number, 4);
        assert_success(cudaStreamEndCapture(origin, &graph));
        assert_success(cudaGraphGetEdges(graph, NULL, NULL, NULL, &edges));
        assert_int_equal(edges, 4);
        assert_int_equal(value_of(number), 0);
        assert_success(cudaGraphLaunch(instantiate(graph, 0), NULL));
        int result = value_of(number);
        assert_int_equal(heard.finding.kind, KIND_STREAM_RACE);
        assert_true(result == 1234 || result == 1324);
        seen[result == 1234] = true;
    }
    assert_true(seen[0] && seen[1]);
}

static void clones_and_executables_change_apart_from_their_graph(void **state)
{
    begin(0);
    int *number = new_number();
    cudaGraph_t graph = new_graph(), clone;
    cudaGraphNode_t first = add_digit(graph, NULL, number, 1),
                    second = add_digit(graph, first, number, 2), twin;
    cudaGraphExec_t executable = instantiate(graph, 0);
    cudaGraphExecUpdateResultInfo info;
    struct cudaKernelNodeParams shape;
    assert_success(cudaGraphClone(&clone, graph));
    assert_success(cudaGraphNodeFindInClone(&twin, second, clone));
    assert_success(cudaGraphKernelNodeSetParams(twin, APPENDING(number, 5)));
    assert_success(cudaGraphKernelNodeGetParams(second, &shape));
    assert_int_equal(*(int *)shape.kernelParams[1], 2);
    assert_success(cudaGraphExecKernelNodeSetParams(executable, first, APPENDING(number, 7)));
    assert_int_equal(result_of(executable, number), 72);
    assert_success(cudaGraphExecUpdate(executable, clone, &info));
    assert_int_equal(result_of(executable, number), 15);
    assert_success(cudaGraphNodeSetEnabled(executable, first, false));
    assert_int_equal(result_of(executable, number), 5);

    assert_success(cudaGraphRemoveDependencies(graph, &first, &second, NULL, 1));
    assert_int_equal(cudaGraphExecUpdate(executable, graph, &info),
                     cudaErrorGraphExecUpdateFailure);
    assert_int_equal(info.result, cudaGraphExecUpdateErrorTopologyChanged);
    assert_success(cudaGraphDestroyNode(second));
    assert_success(cudaGraphAddEmptyNode(&second, graph, &first, 1));
    assert_int_equal(cudaGraphExecUpdate(executable, graph, &info),
                     cudaErrorGraphExecUpdateFailure);
    assert_int_equal(info.result, cudaGraphExecUpdateErrorNodeTypeChanged);
    assert_ptr_equal(info.errorNode, second);
}

static void memory_of_a_graph_lives_from_its_node_to_its_free(void **state)
{
    for (int frees = 0; frees < 2; frees++) {
        begin(0);
        int *number = new_number(), *scratch;
        cudaStream_t stream = new_stream(0);
        cudaGraph_t graph;
        uint64_t used;
        assert_success(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        assert_success(cudaMallocAsync((void **)&scratch, 4, stream));
        assert_success(cudaMemsetAsync(scratch, 0, 4, stream));
        append(stream, scratch, 6);
        assert_success(cudaMemcpyAsync(number, scratch, 4, cudaMemcpyDefault, stream));
        assert_success(cudaFreeAsync(frees ? scratch : NULL, stream));
        assert_success(cudaStreamEndCapture(stream, &graph));
        cudaGraphExec_t executable =
            instantiate(graph, frees ? 0 : cudaGraphInstantiateFlagAutoFreeOnLaunch);
        assert_int_equal(result_of(executable, number), 6);
        assert_int_equal(result_of(executable, number), 6);
        assert_success(cudaDeviceGetGraphMemAttribute(0, cudaGraphMemAttrUsedMemCurrent, &used));
        assert_int_equal(used, frees ? 0 : 4);
        assert_success(cudaFree(frees ? NULL : scratch));
        append(NULL, scratch, 1);
        assert_int_equal(cudaDeviceSynchronize(), cudaErrorIllegalAddress);
        assert_int_equal(heard.finding.kind, KIND_USE_AFTER_FREE);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_of_node_does_its_work),
        cmocka_unit_test(a_seed_orders_the_branches_but_keeps_the_edges),
        cmocka_unit_test(clones_and_executables_change_apart_from_their_graph),
        cmocka_unit_test(memory_of_a_graph_lives_from_its_node_to_its_free),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
