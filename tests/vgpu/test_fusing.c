#include "tests/vgpu/rig.h"

kernel differences;

// With x = y = 1 + 2^-23, rounding a square loses 2^-46, and a fused product shows what was lost.
static void check(enum fusing fusing, float plain, float shared)
{
#ifdef FUSING_IS_OFF
    plain = shared = 0;
#endif
    rig_begin((struct environment){.fusing = fusing});
    float *in = rig_managed(6 * sizeof *in), *out = rig_managed(5 * sizeof *out);
    for (int i = 0; i < 6; i++)
        in[i] = 1 + 0x1p-23F;
    LAUNCH(differences, 1, 1, &in, &out);
    assert_clean();
    assert_true(out[0] == plain);
    assert_true(out[1] == 0);
    assert_true(out[2] == shared);
    assert_true(out[4] == plain * 0x1p26F);
}

static void products_fuse_as_the_environment_says(void **state)
{
    check(FUSING_LEFT, 0x1p-46F, -0x1p-46F);
    check(FUSING_RIGHT, -0x1p-46F, -0x1p-46F);
    check(FUSING_NONE, 0, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(products_fuse_as_the_environment_says)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
