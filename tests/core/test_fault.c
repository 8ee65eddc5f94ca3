#include "core/input.h"
#include "core/memory.h"
#include "core/random.h"
#include "tests/support/testing.h"

#include <stdlib.h>
#include <string.h>

static const char *const shortest[] = {
    "fail",
    "fail:cudaMalloc@3",
    "fail=cudaErrorInvalidValue:cudaMemcpy*@2+",
    "fail@0.025%,once,seed=7",
    "memory=64M",
    "pinned=1000@100%+",
    "sticky=illegal-address:kernel=fit@1,late=4",
    "slow-stream=1500us@5%",
    "slow-device=forever:cuLaunchKernel@18446744073709551615",
    "fill=stale:cudaMallocAsync",
    "flip-result:kernel=*,seed=3",
};

static struct fault parsed(const char *text)
{
    struct fault fault;
    struct error error;
    assert_done(fault_parse(text, &fault, &error), &error);
    return fault;
}

static void assert_prints_as(const char *text, const char *expected)
{
    struct fault fault = parsed(text);
    char *printed = fault_text(&fault);
    assert_string_equal(printed, expected);
    free(printed);
}

static void each_part_has_its_meaning(void **state)
{
    for (size_t i = 0; i < COUNT_OF(shortest); i++)
        assert_prints_as(shortest[i], shortest[i]);
    assert_prints_as("memory=2048K@1+,seed=0", "memory=2M");
    assert_prints_as("slow-event=2000ms@1.50%", "slow-event=2s@1.5%");
    assert_int_equal(parsed("memory=64M").value, 64 << 20);
    assert_int_equal(parsed("slow-event=50ms").value, 50000);
    assert_int_equal(parsed("fail@0.025%").chance, 250);
    struct fault fault = parsed("sticky=ecc:kernel=fit*@2,late=4");
    assert_true(fault.action == FAULT_STICKY && fault.value == STICKY_ECC && fault.late == 4);
    assert_true(fault.of_kernel && fault_names(&fault, "fit_one") && !fault_names(&fault, "refit"));
}

static void bad_text_is_named_with_its_cause(void **state)
{
    static const char *const rows[][2] = {
        {"melt", "there are fail, memory"},
        {"fail=", "not the name of an error"},
        {"fail:", "not the name of a call"},
        {"fail:kernel=a<b>", "not the name of a kernel"},
        {"fail@0", "an occurrence from 1"},
        {"fail@3++", "perhaps a +"},
        {"fail@100.1%", "to 100%"},
        {"fail@0.00001%", "from 0.0001%"},
        {"fail@3,once", "once goes with a chance"},
        {"fail,late=2", "is no option"},
        {"memory", "takes a size"},
        {"memory=99999999999G", "takes a size"},
        {"slow-stream=5", "takes a time"},
        {"sticky=fire", "there are assert, illegal-address, ecc, lost"},
        {"delay=3", "takes no value"},
        {"capacity=1/3", "a power of two"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct error error;
        assert_false(environment_inject(&(struct environment){0}, rows[i][0], &error));
        assert_int_equal(error.status, EXIT_BAD_INPUT);
        assert_contains(error.message, rows[i][0]);
        assert_contains(error.message, rows[i][1]);
    }
}

static void whatever_is_taken_prints_as_the_same_fault(void **state)
{
    struct random random = {1};
    int taken = 0;
    for (int round = 0; round < 20000; round++) {
        const char *head = shortest[random_below(&random, COUNT_OF(shortest))];
        const char *tail = shortest[random_below(&random, COUNT_OF(shortest))];
        struct buffer text = {0};
        buffer_print(&text, "%.*s%s", (int)random_below(&random, strlen(head) + 9), head,
                     tail + random_below(&random, strlen(tail) + 1));
        if (text.size && random_chance(&random, 0.5))
            text.bytes[random_below(&random, text.size)] =
                (uint8_t) "=:@,+%.*019x\xff"[random_below(&random, 13)];
        struct fault fault;
        struct error error;
        if (fault_parse(buffer_text(&text), &fault, &error)) {
            char *printed = fault_text(&fault);
            struct fault again = parsed(printed);
            assert_true(fault_equals(&fault, &again));
            free(printed);
            taken++;
        }
        buffer_free(&text);
    }
    assert_in_range(taken, 1000, 19000);
}

// A bit for each of the first 64 occurrences.
static uint64_t firings(const char *text)
{
    struct fault fault = parsed(text);
    struct fault_counter counter = {0};
    uint64_t bits = 0;
    for (int i = 0; i < 64; i++)
        bits |= (uint64_t)fault_is_due(&fault, &counter) << i;
    return bits;
}

static void a_fault_fires_when_it_says(void **state)
{
    assert_int_equal(firings("fail"), UINT64_MAX);
    assert_int_equal(firings("fail@3"), 4);
    assert_int_equal(firings("fail@3+"), UINT64_MAX << 2);
    assert_int_equal(firings("fail@100%"), UINT64_MAX);
    uint64_t by_lot = firings("fail@25%"), first = by_lot & -by_lot;
    assert_in_range(__builtin_popcountll(by_lot), 8, 24);
    assert_int_equal(firings("fail@25%,once"), first);
    assert_int_equal(firings("fail@25%+"), -first);
    assert_int_not_equal(firings("fail@25%,seed=1"), by_lot);
}

static void an_environment_keeps_what_is_injected(void **state)
{
    struct environment given = {0}, read;
    struct error error;
    assert_done(
        environment_inject(&given, " fail@2\ncapacity=1/8 fill=nan fail@2 fill=junk@1", &error),
        &error);
    json_t *json = environment_to_json(&given);
    assert_done(environment_from_json(json, &read, &error), &error);
    json_decref(json);
    assert_true(read.capacity_shift == 3 && read.fill == FILL_NAN && read.fault_count == 2);
    assert_true(fault_equals(&read.faults[1], &given.faults[1]));

    struct fault fault = {.occurrence = 9};
    while (environment_add_fault(&given, &fault, &error))
        fault.occurrence++;
    assert_int_equal(given.fault_count, MAX_FAULTS);
    assert_contains(error.message, "16 faults at most");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_part_has_its_meaning),
        cmocka_unit_test(bad_text_is_named_with_its_cause),
        cmocka_unit_test(whatever_is_taken_prints_as_the_same_fault),
        cmocka_unit_test(a_fault_fires_when_it_says),
        cmocka_unit_test(an_environment_keeps_what_is_injected),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
