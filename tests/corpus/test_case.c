#include "tests/corpus/events.h"

#define OPENING "\x0a\x0bquench-case\x10"
#define EVENT "\x22\x06\x08\x01\x10\x01\x18\x01"
#define LITERAL(text) ((struct buffer){(uint8_t *)(text), sizeof(text) - 1, 0})

// As version 1 wrote it. These bytes never change, and every later version must read them.
static const char version_1[] = OPENING "\x01"
                                        "\x1a\x09\x08\xb9\x60\x10\x01\x18\x02\x20\x01"
                                        "\x22\x1e\x08\xf3\xb1\x17\x10\x7b\x18\x80\x80\x80\x80\x20"
                                        "\x22\x08\x08\xcc\x08\x12\x03\x00\xff\x7f"
                                        "\x22\x06\x08\x80\x80\x04\x12\x00" EVENT "\x78\x02";

static void a_stored_version_1_case_opens(void **state)
{
    struct reading result = read_bytes(version_1, sizeof version_1 - 1);
    assert_done(result.good, &result.error);
    struct event expected[] = {{.run = 383219, .lumi = 123, .number = UINT64_C(1) << 33},
                               {.run = 1, .lumi = 1, .number = 1}};
    buffer_append(&event_add_fed(&expected[0], 1100)->block, "\x00\xff\x7f", 3);
    event_add_fed(&expected[0], 65536);
    assert_same_events(&result.content, &(struct fuzz_case){expected, 2});
    assert_int_equal(result.content.environment.schedule_seed, 12345);
    assert_int_equal(result.content.environment.scheduler_version, 1);
    assert_int_equal(result.content.environment.fill, FILL_NAN);
    assert_int_equal(result.content.environment.fusing, FUSING_RIGHT);

    // `seed` names a case by a hash of its bytes, so the encoding must hold still too.
    struct buffer again = {0};
    case_encode(&result.content, &again);
    assert_true(same_bytes(&again, &LITERAL(version_1)));
    buffer_free(&again);
    event_free(&expected[0]);
    case_free(&result.content);
}

static struct fuzz_case any_case(struct random *random)
{
    struct fuzz_case made = sound_events(random, 1 + random_below(random, 3));
    made.environment.schedule_seed = random_next(random);
    made.environment.scheduler_version = random_below(random, SCHEDULER_VERSION + 1);
    made.environment.fill = random_below(random, FILL_COUNT);
    made.environment.fusing = random_below(random, FUSING_COUNT);
    made.environment.capacity_shift = random_below(random, MAX_CAPACITY_SHIFT + 1);
    made.environment.fault_count = random_below(random, MAX_FAULTS + 1);
    for (uint32_t i = 0; i < made.environment.fault_count; i++)
        made.environment.faults[i] =
            (struct fault){.occurrence = i + 1, .seed = random_next(random)};
    made.events[0].number = random_next(random);
    for (int odd = 0; odd < 3; odd++) {
        struct fed *fed = event_add_fed(&made.events[0], odd ? 7 : (uint32_t)random_next(random));
        buffer_resize(&fed->block, random_magnitude(random, 300) - 1);
    }
    return made;
}

static void any_case_survives_a_file(void **state)
{
    struct random random = {1};
    const char *path = scratch_path("any.case");
    for (int round = 0; round < 200; round++) {
        struct fuzz_case written = any_case(&random), read;
        struct error error;
        assert_done(case_write(path, &written, &error), &error);
        assert_done(case_read(path, &read, &error), &error);
        assert_same_events(&read, &written);
        assert_int_equal(read.environment.schedule_seed, written.environment.schedule_seed);
        assert_int_equal(read.environment.scheduler_version, written.environment.scheduler_version);
        assert_int_equal(read.environment.fill, written.environment.fill);
        assert_int_equal(read.environment.fusing, written.environment.fusing);
        assert_int_equal(read.environment.capacity_shift, written.environment.capacity_shift);
        assert_int_equal(read.environment.fault_count, written.environment.fault_count);
        for (uint32_t k = 0; k < read.environment.fault_count; k++)
            assert_true(fault_equals(&read.environment.faults[k], &written.environment.faults[k]));
        case_free(&read);
        case_free(&written);
    }
}

static void truncation_and_damage_are_refused(void **state)
{
    struct random random = {2};
    struct fuzz_case whole = sound_events(&random, 3);
    struct buffer file = {0};
    case_encode(&whole, &file);
    assert_int_equal(check_every_truncation(&file, &whole), 0);
    check_random_damage(&file, 2000);
    buffer_free(&file);
    case_free(&whole);
}

static void what_a_later_version_wrote_is_refused_by_name(void **state)
{
    const struct {
        struct buffer file;
        const char *cause;
    } rows[] = {
        {LITERAL(OPENING "\x02 anything"), "offset 14: a case of version 2"},
        {LITERAL(OPENING "\x01" EVENT "\x70\x01\x78\x01"), "offset 23: field 14 of Case"},
        {LITERAL(OPENING "\x01" EVENT "\x2a\x06\x08\x02\x12\x00\x18\x00\x78\x01"),
         "origin version 2"},
        {LITERAL(OPENING "\x01\x1a\x02\x72\x00" EVENT "\x78\x01"), "field 14 of Environment"},
        {LITERAL(OPENING "\x01\x1a\x02\x28\x63" EVENT "\x78\x01"), "capacity_shift 99"},
        {LITERAL(OPENING "\x01\x1a\x06\x32\x04melt" EVENT "\x78\x01"), "\"melt\" is no action"},
        {LITERAL(OPENING "\x01\x1a\x02\x10\x63" EVENT "\x78\x01"), "scheduler_version 99"},
        {LITERAL(OPENING "\x01\x1a\x02\x18\x63" EVENT "\x78\x01"), "fill 99"},
        {LITERAL(OPENING "\x01\x1a\x02\x20\x63" EVENT "\x78\x01"), "fusing 99"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        assert_refused(&rows[i].file, EXIT_UNSUPPORTED, rows[i].cause);
}

static void malformed_cases_say_why(void **state)
{
    const struct {
        struct buffer file;
        const char *cause;
    } rows[] = {
        {LITERAL(OPENING "\x00" EVENT "\x78\x01"), "no case version 0"},
        {LITERAL(OPENING "\x01\x78\x00"), "a case of 0 events"},
        {LITERAL(OPENING "\x01" EVENT "\x78\x02"), "holds 1 events but counts 2"},
        {LITERAL(OPENING "\x01" EVENT "\x78\x01" OPENING), "offset 25: a second \"magic\""},
        {LITERAL(OPENING "\x01" EVENT "\x78\x81\x80\x80\x80\x10"), "more than 32 bits"},
        {LITERAL(OPENING "\x01" EVENT "\x7a\x00"), "\"event_count\" has the wrong type"},
        {LITERAL(OPENING "\x01\x22\xff\xff\xff\xff\x7f"), "needs 34359738367 bytes and 0 remain"},
        {LITERAL(OPENING "\x01\x22\x02\x08\x01\x78\x01"), "Event ends without its \"lumi\""},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        assert_refused(&rows[i].file, EXIT_BAD_INPUT, rows[i].cause);
}

static void a_case_past_a_limit_is_neither_written_nor_read(void **state)
{
    struct fuzz_case large = {0};
    while (large.event_count < CASE_MAX_EVENTS)
        APPEND(large.events, large.event_count)->run = 1;
    struct buffer file = {0};
    case_encode(&large, &file);
    assert_reads_as(&file, &large);

    APPEND(large.events, large.event_count)->run = 1;
    case_encode(&large, &file);
    assert_refused(&file, EXIT_BAD_INPUT, "1025 events");
    struct error error;
    assert_false(case_write(scratch_path("large.case"), &large, &error));
    assert_false(file_exists(scratch_path("large.case")));

    while (large.events[0].fed_count <= CASE_MAX_FEDS)
        event_add_fed(&large.events[0], 0);
    case_encode(&large, &file);
    assert_refused(&file, EXIT_BAD_INPUT, "more than the limit");
    buffer_free(&file);
    case_free(&large);
}

static void libfuzzer_finds_nothing(void **state)
{
    struct random random = {3};
    struct origin origin = origin_of("/run1_ls2_index3_host_pid4.raw", 5);
    struct buffer file = {0};
    for (int i = 0; i < 4; i++) {
        struct fuzz_case content = any_case(&random);
        case_encode_noted(&content, i % 2 ? &origin : NULL, &file);
        add_fuzzing_seed(&file);
        case_free(&content);
    }
    buffer_free(&file);
    check_by_fuzzing(BUILD_FOLDER "/tests/bin/fuzz_case");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stored_version_1_case_opens),
        cmocka_unit_test(any_case_survives_a_file),
        cmocka_unit_test(truncation_and_damage_are_refused),
        cmocka_unit_test(what_a_later_version_wrote_is_refused_by_name),
        cmocka_unit_test(malformed_cases_say_why),
        cmocka_unit_test(a_case_past_a_limit_is_neither_written_nor_read),
        cmocka_unit_test(libfuzzer_finds_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
