#include "tests/corpus/events.h"

#include <stdlib.h>

static void stock_names_tell_run_host_and_process(void **state)
{
    static const struct {
        const char *file, *host;
        uint32_t run, lumi, process_id;
    } rows[] = {
        {"a/run388769_ls0254_index000051_fu-c2b05-16-01_pid4080142.raw", "fu-c2b05-16-01", 388769,
         254, 4080142},
        {"RUN000007_LS0002_INDEX000000_FU.cms_PID9.RAW.ZST", "FU.cms", 7, 2, 9},
        {"run7_ls2_index0_a_pid1_b_pid23.root", "a_pid1_b", 7, 2, 23},
        {"run7_ls2_index0_pid5.raw", "", 7, 2, 5},
        {"run7_ls2_index0.raw", "", 7, 2, 0},
        {"run7_ls2_index0_host_pid4294967296.raw", "", 7, 2, 0},
        {"run7_ls2_index0_host_pid5/running.raw", "", 0, 0, 0},
        {"run", "", 0, 0, 0},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct origin origin = origin_of(rows[i].file, 0);
        assert_int_equal(origin.run, rows[i].run);
        assert_int_equal(origin.lumi, rows[i].lumi);
        assert_string_equal(origin.host, rows[i].host);
        assert_int_equal(origin.process_id, rows[i].process_id);
    }
}

static void event_ids_are_three_numbers(void **state)
{
    struct event_id id;
    assert_true(event_id_parse("4294967295:2:18446744073709551615", &id));
    assert_true(id.run == UINT32_MAX && id.lumi == 2 && id.number == UINT64_MAX);
    const char *bad[] = {"", "1:2", "1:2:", "1:2:3:", "1:2:-3", "1::3", "4294967296:1:1", "1:2:3x"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(event_id_parse(bad[i], &id));
}

static void an_origin_survives_and_is_no_part_of_the_case(void **state)
{
    struct random random = {1};
    for (int round = 0; round < 100; round++) {
        char file[40] = {0};
        for (uint32_t i = random_below(&random, sizeof file); i--;)
            file[i] = (char)(1 + random_below(&random, 255));
        struct origin written = origin_of(file, random_next(&random)), read;
        struct fuzz_case content = sound_events(&random, 2), decoded;
        struct buffer plain = {0}, noted = {0};
        struct error error;
        case_encode(&content, &plain);
        case_encode_noted(&content, &written, &noted);
        assert_done(case_decode_noted(noted.bytes, noted.size, &decoded, &read, &error), &error);
        assert_string_equal(read.file, file);
        assert_int_equal(read.index, written.index);
        case_encode(&decoded, &noted);
        assert_true(same_bytes(&plain, &noted));
        free((char *)read.file);
        buffer_free(&plain);
        buffer_free(&noted);
        case_free(&decoded);
        case_free(&content);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stock_names_tell_run_host_and_process),
        cmocka_unit_test(event_ids_are_three_numbers),
        cmocka_unit_test(an_origin_survives_and_is_no_part_of_the_case),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
