#include "tests/vgpu/api.h"

static void each_device_has_its_own_variables_and_settings(void **state)
{
    begin(0);
    int *numbers = rig_managed(2 * sizeof *numbers);
    for (int i = 1; i >= 0; i--) {
        assert_success(cudaSetDevice(i));
        if (i == 1)
            assert_success(
                cudaMemcpyToSymbol(factor_symbol(), &(int){100}, 4, 0, cudaMemcpyDefault) |
                cudaDeviceSetLimit(cudaLimitStackSize, 4096));
        append(NULL, numbers + i, 1);
        append(NULL, numbers + i, 2);
    }
    size_t limit;
    assert_clean();
    assert_success(cudaDeviceGetLimit(&limit, cudaLimitStackSize));
    assert_int_equal(limit, 1024);
    assert_success(cudaSetDevice(1));
    assert_clean();
    assert_success(cudaDeviceGetLimit(&limit, cudaLimitStackSize));
    assert_int_equal(limit, 4096);
    assert_int_equal(numbers[0], 12);
    assert_int_equal(numbers[1], 102);
}

static void devices_can_be_told_apart(void **state)
{
    struct cudaDeviceProp properties[2];
    for (int i = 0; i < 2; i++) {
        char bus[16];
        int found = -1;
        assert_success(cudaGetDeviceProperties(&properties[i], i));
        assert_success(cudaDeviceGetPCIBusId(bus, sizeof bus, i));
        assert_success(cudaDeviceGetByPCIBusId(&found, bus));
        assert_int_equal(found, i);
    }
    assert_memory_not_equal(&properties[0].uuid, &properties[1].uuid, sizeof(cudaUUID_t));
}

static void a_kernel_needs_access_to_a_peer(void **state)
{
    static const struct {
        bool pooled, peer_access, pool_access, allowed;
    } rows[] = {{false, false, true, false},
                {false, true, false, true},
                {true, true, false, false},
                {true, false, true, true}};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        begin(0);
        int *number;
        cudaMemPool_t pool;
        struct cudaMemAccessDesc access = {on_device(1), rows[i].pool_access
                                                             ? cudaMemAccessFlagsProtReadWrite
                                                             : cudaMemAccessFlagsProtNone};
        assert_success(rows[i].pooled ? cudaMallocAsync((void **)&number, 4, NULL)
                                      : cudaMalloc((void **)&number, 4));
        assert_success(cudaDeviceGetMemPool(&pool, 0));
        assert_success(cudaMemPoolSetAccess(pool, &access, 1));
        assert_success(cudaMemset(number, 0, 4) | cudaDeviceSynchronize());
        assert_success(cudaSetDevice(1));
        if (rows[i].peer_access)
            assert_success(cudaDeviceEnablePeerAccess(0, 0));
        append(NULL, number, 7);
        assert_int_equal(cudaDeviceSynchronize(),
                         rows[i].allowed ? cudaSuccess : cudaErrorIllegalAddress);
        assert_int_equal(heard.findings, !rows[i].allowed);
        if (!rows[i].allowed)
            assert_contains(heard.finding.message, "to which device 1 has no access");

        // The failure, and the reset, are that device's alone.
        assert_success(cudaSetDevice(0));
        assert_success(cudaDeviceSynchronize());
        assert_success(cudaSetDevice(1));
        assert_success(cudaDeviceReset());
        assert_success(cudaSetDevice(0));
        assert_int_equal(value_of(number), rows[i].allowed ? 7 : 0);
    }
}

static void events_and_peer_copies_order_work_across_devices(void **state)
{
    for (uint64_t seed = 0; seed < 10; seed++) {
        begin(seed);
        int *here = new_number();
        cudaEvent_t done = new_event();
        append(NULL, here, 1);
        assert_success(cudaEventRecord(done, NULL));
        assert_success(cudaSetDevice(1));
        int *there = new_number();
        assert_success(cudaStreamWaitEvent(NULL, done, 0));
        assert_success(cudaMemcpyPeerAsync(there, 1, here, 0, 4, NULL));
        append(NULL, there, 2);
        assert_success(cudaSetDevice(0));
        assert_success(cudaMemcpyPeer(here, 0, there, 1, 4));
        assert_int_equal(value_of(here), 12);
        struct cudaPointerAttributes attributes;
        assert_success(cudaPointerGetAttributes(&attributes, there));
        assert_int_equal(attributes.device, 1);
        assert_clean();
    }
}

static void all_blocks_of_a_cooperative_launch_meet(void **state)
{
    enum { BLOCKS = 64, ROUNDS = 5 };
    for (uint64_t seed = 0; seed < 3; seed++) {
        begin(seed);
        int *values = rig_managed(BLOCKS * sizeof *values);
        for (int i = 0; i < BLOCKS; i++)
            values[i] = i;
        assert_success(cudaSetDevice(seed % 2));
        assert_success(cudaLaunchCooperativeKernel((const void *)rotate, (dim3){BLOCKS, 1, 1},
                                                   (dim3){33, 1, 1},
                                                   (void *[]){&values, &(int){ROUNDS}}, 0, NULL));
        assert_clean();
        for (int i = 0; i < BLOCKS; i++)
            assert_int_equal(values[i], (i + ROUNDS) % BLOCKS);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_device_has_its_own_variables_and_settings),
        cmocka_unit_test(devices_can_be_told_apart),
        cmocka_unit_test(a_kernel_needs_access_to_a_peer),
        cmocka_unit_test(events_and_peer_copies_order_work_across_devices),
        cmocka_unit_test(all_blocks_of_a_cooperative_launch_meet),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
