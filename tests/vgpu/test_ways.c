// An instruction remembers the buffer that it found last. That must let nothing pass.
#include "tests/vgpu/rig.h"

kernel gather;

// The instruction's displacement is one int.
static int gathered(int *const *places, int count)
{
    const int **addresses = rig_managed((size_t)count * sizeof *addresses);
    int *sum = rig_managed(sizeof *sum);
    for (int i = 0; i < count; i++)
        addresses[i] = places[i] - 1;
    LAUNCH(gather, 1, 1, &addresses, &count, &sum);
    cudaDeviceSynchronize();
    return *sum;
}

static int *four_ones(void)
{
    return rig_upload((int[]){1, 1, 1, 1}, 4 * sizeof(int));
}

static void a_stray_access_is_caught_after_good_ones(void **state)
{
    static const struct {
        int offset; // in bytes
        enum finding_kind kind;
    } strays[] = {{16, KIND_OUT_OF_BOUNDS}, {-4, KIND_OUT_OF_BOUNDS}, {6, KIND_MISALIGNED}};
    for (size_t i = 0; i < COUNT_OF(strays); i++) {
        rig_begin((struct environment){0});
        int *a = four_ones(), *b = four_ones(), *stray = (void *)((char *)a + strays[i].offset);
        assert_int_equal(gathered((int *[]){a, a + 3, b + 3, b, a + 3, a}, 6), 6);
        assert_clean();
        assert_int_equal(gathered((int *[]){a + 3, a + 3, a, stray}, 4), 3);
        assert_int_equal(heard.finding.kind, strays[i].kind);
    }
}

static void a_later_launch_knows_that_the_buffer_is_gone(void **state)
{
    rig_begin((struct environment){0});
    int *a = four_ones();
    assert_int_equal(gathered((int *[]){a, a, a}, 3), 3);
    assert_int_equal(cudaFree(a), cudaSuccess);
    assert_int_equal(gathered(&a, 1), 0);
    assert_int_equal(heard.finding.kind, KIND_USE_AFTER_FREE);
}

// Managed memory has no unset bits of its own, and this is more than the spare ones stand for.
static void unset_bits_follow_the_buffer(void **state)
{
    enum { LARGE = 10 << 20 };
    rig_begin((struct environment){0});
    int *managed = rig_managed(LARGE * sizeof(int)), *last = managed + LARGE - 1, *fresh;
    *managed = *last = managed[LARGE / 2] = 1;
    int *a = four_ones(), *middle = managed + LARGE / 2;
    assert_int_equal(gathered((int *[]){last, last, managed, middle, a, a, last, last}, 8), 8);
    assert_clean();

    assert_int_equal(cudaMalloc((void **)&fresh, 4 * sizeof(int)), cudaSuccess);
    assert_int_equal(cudaMemset(fresh + 1, 0, 3 * sizeof(int)), cudaSuccess);
    gathered((int *[]){last, last, fresh + 3, fresh + 3, fresh + 1}, 5);
    assert_clean();
    gathered((int *[]){last, last, fresh + 3, fresh + 3, fresh}, 5);
    assert_int_equal(heard.findings, 1);
    assert_int_equal(heard.finding.kind, KIND_UNINITIALIZED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stray_access_is_caught_after_good_ones),
        cmocka_unit_test(a_later_launch_knows_that_the_buffer_is_gone),
        cmocka_unit_test(unset_bits_follow_the_buffer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
