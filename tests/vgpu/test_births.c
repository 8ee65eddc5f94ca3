#include "tests/vgpu/rig.h"

#include "core/json.h"

#include <math.h>

kernel producing, checking, checking_argument, counting, storing;

#define SIZE sizeof(float[8])

static float *begin(enum fill fill, const char *checks)
{
    float *values;
    rig_choose_checks(checks);
    rig_begin((struct environment){.fill = fill});
    assert_int_equal(cudaMalloc((void **)&values, SIZE), cudaSuccess);
    return values;
}

static float *produce(float zero)
{
    float *values = begin(FILL_ZERO, "nan");
    LAUNCH(producing, 1, 1, &values, &zero);
    return values;
}

static const json_t *failure_origin(void)
{
    assert_int_equal(cudaDeviceSynchronize(), cudaErrorAssert);
    assert_int_equal(heard.finding.kind, KIND_ASSERT);
    return heard.finding.nan_origin;
}

static const json_t *check(float *values, int index)
{
    LAUNCH(checking, 1, 32, &values, &index, &(int){0});
    return failure_origin();
}

static void assert_birth(const json_t *birth, const char *value, const char *source,
                         const char *statement)
{
    assert_non_null(birth);
    assert_contains(json_get_text(birth, "statement"), statement);
    assert_string_equal(json_get_text(birth, "value"), value);
    assert_string_equal(json_get_text(birth, "source"), source);
}

static const char *operand_of(const json_t *birth, size_t index)
{
    return json_string_value(json_array_get(json_object_get(birth, "operands"), index));
}

static void it_is_the_nan_that_reached_the_assertion(void **state)
{
    const json_t *origin = check(produce(0), 0);
    assert_birth(origin, "nan", "computed", "sqrtf(zero - 1)");
    assert_string_equal(operand_of(origin, 0), "-1");
    assert_string_equal(json_get_text(origin, "entry"), "producing");

    origin = check(produce(0), 1);
    assert_birth(origin, "nan", "computed", "steep * zero");
    assert_birth(json_object_get(origin, "from"), "inf", "computed", "2 / zero");
    struct buffer text = {0};
    finding_describe(&heard.finding, &text);
    assert_contains(buffer_text(&text), "the NaN was first produced by mul.f32(inf, 0)");
    assert_contains(buffer_text(&text), "the infinity was first produced by div.rn.f32(2, 0)");
    buffer_free(&text);

    assert_birth(check(produce(0), 2), "inf", "computed", "2 / zero");
}

static void a_birth_survives_copies(void **state)
{
    float *values = produce(0), on_host[2];
    cudaMemcpy(values + 4, values, sizeof on_host, cudaMemcpyDeviceToDevice);
    cudaMemcpy(on_host, values + 4, sizeof on_host, cudaMemcpyDeviceToHost);
    cudaMemcpy(values + 6, on_host, sizeof on_host, cudaMemcpyHostToDevice);
    assert_birth(check(values, 7), "nan", "computed", "steep * zero");
}

static void one_that_no_kernel_made_is_traced_to_its_first_read(void **state)
{
    static const float from_host = -NAN;
    float *values = produce(0);
    cudaMemcpy(values, &from_host, sizeof from_host, cudaMemcpyHostToDevice);
    assert_birth(check(values, 0), "nan", "host", "values[index]");
    assert_birth(check(begin(FILL_NAN, "nan"), 0), "nan", "fill", "values[index]");

    begin(FILL_ZERO, "nan");
    LAUNCH(checking_argument, 1, 1, &(float){NAN}, &(int){0});
    assert_birth(failure_origin(), "nan", "argument", "");
}

static void one_that_had_no_say_is_not_blamed(void **state)
{
    begin(FILL_ZERO, "nan");
    LAUNCH(checking_argument, 1, 1, &(float){INFINITY}, &(int){10});
    assert_null(failure_origin());

    float *values = produce(0), *out = values + 4;
    LAUNCH(counting, 1, 1, &values, &out, &(int){10});
    assert_null(failure_origin());
}

static void finite_numbers_are_silent(void **state)
{
    float *values = produce(2);
    LAUNCH(checking, 1, 32, &values, &(int){1}, &(int){0});
    LAUNCH(storing, 1, 1, &values, &(float){1}, &(int){-1});
    assert_clean();
}

static void a_stored_nan_is_a_warning_if_asked_for(void **state)
{
    float *records = begin(FILL_ZERO, "nan");
    LAUNCH(storing, 1, 1, &records, &(float){0}, &(int){-1});
    assert_int_equal(cudaDeviceSynchronize(), cudaSuccess);
    assert_int_equal(heard.findings, 1);
    assert_int_equal(heard.finding.severity, SEVERITY_WARNING);
    assert_string_equal(heard.finding.signature,
                        "nan:storing:records[2].count=__float_as_int(divisor/divisor);");
    assert_birth(heard.finding.nan_origin, "nan", "computed", "divisor / divisor");

    records = begin(FILL_ZERO, "all");
    LAUNCH(storing, 1, 1, &records, &(float){0}, &(int){-1});
    assert_clean();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_is_the_nan_that_reached_the_assertion),
        cmocka_unit_test(a_birth_survives_copies),
        cmocka_unit_test(one_that_no_kernel_made_is_traced_to_its_first_read),
        cmocka_unit_test(one_that_had_no_say_is_not_blamed),
        cmocka_unit_test(finite_numbers_are_silent),
        cmocka_unit_test(a_stored_nan_is_a_warning_if_asked_for),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
