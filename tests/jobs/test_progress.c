#include "core/job_state.h"
#include "core/memory.h"
#include "core/random.h"
#include "tests/support/testing.h"

#include <fcntl.h>
#include <unistd.h>

static void the_count_does_not_depend_on_when_the_file_is_read(void **state)
{
    (void)state;
    static const char *const lines[] = {"Begin processing the 1st record.\n", "Begin\n", "\n",
                                        "%MSG Begin processing, Begin processing\n",
                                        "processing\n"};
    for (uint64_t seed = 0; seed < 100; seed++) {
        struct random random = {seed};
        struct buffer text = {0};
        uint32_t expected = 0;
        for (int i = 0; i < 300; i++) {
            uint32_t line = random_below(&random, COUNT_OF(lines));
            buffer_print(&text, "%s", lines[line]);
            expected += line % 3 == 0;
        }
        struct progress_counter counter;
        struct error error;
        int file = open(scratch_path("output"), O_RDWR | O_CREAT | O_TRUNC, 0666);
        assert_done(progress_open(&counter, DEFAULT_PROGRESS, &error), &error);
        for (size_t next = 0, size; next < text.size; next += size) {
            size = random_magnitude(&random, (uint32_t)(text.size - next));
            assert_int_equal(write(file, text.bytes + next, size), size);
            progress_count(&counter, file);
        }
        assert_int_equal(counter.count, expected);
        progress_restart(&counter, 0);
        assert_int_equal(progress_count(&counter, file), expected);
        progress_close(&counter);
        close(file);
        buffer_free(&text);
    }
}

static void a_credit_that_is_cut_off_is_not_read(void **state)
{
    (void)state;
    static struct feature_set features;
    struct buffer credits = {0};
    struct job_credit credit;
    feature_set_add(&features, 5);
    feature_set_add(&features, FEATURE_LIMIT - 1);
    job_credit_add(&credits, 3, 11, &features);
    assert_int_equal(job_credit_next(&credits, &(size_t){0}, &credit)[1], FEATURE_LIMIT - 1);
    assert_int_equal(credit.tag, 3);
    assert_int_equal(credit.launches, 11);
    while (credits.size--)
        assert_null(job_credit_next(&credits, &(size_t){0}, &credit));
    buffer_free(&credits);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_count_does_not_depend_on_when_the_file_is_read),
        cmocka_unit_test(a_credit_that_is_cut_off_is_not_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
