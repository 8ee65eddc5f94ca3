#include "core/random.h"
#include "tests/campaign/watching.h"

static void a_file_gives_options_and_the_command_line_wins(void **state)
{
    const char *campaign = maze_begin("good");
    const char *file = maze_file(
        "night.conf", kept_format("\xef\xbb\xbf# tonight\r\n\r\ntarget = %s\r\noutput=\"%s\"\r\n"
                                  "\tengine = libfuzzer # one\r\nruns = 1\r\nseed = 3\r\n"
                                  "max-disk = 1.5G\r\nnotes = true\r\noracle = false\r\n"
                                  "hook = true 'a # b' c#d",
                                  MAZE, campaign));
    assert_status(QUENCH("fuzz", "--config", file, "--seed", "4"), 0);
    const json_t *settings =
        json_object_get(printed_json(RUN("cat", maze_path("campaign/runs/1.json")), 0), "settings");
    assert_member(settings, "engine", "libfuzzer");
    assert_member(settings, "seed", "4");
    assert_int_equal(json_get_count(settings, "max_disk"), 3U << 29);
    assert_true(json_is_true(json_object_get(settings, "notes")));
    assert_true(json_is_false(json_object_get(settings, "oracle")));
    assert_true(json_is_false(json_object_get(settings, "thorough")));
    const json_t *hook = json_object_get(settings, "hook");
    assert_string_equal(json_string_value(json_array_get(hook, 1)), "a # b");
    assert_string_equal(json_string_value(json_array_get(hook, 2)), "c#d");
    assert_contains(RUN("cat", maze_path("campaign/log")).output, "Z quench: fuzzing");
}

static void a_mistake_names_its_file_and_line(void **state)
{
    static const char *const mistakes[][2] = {
        {"job = 2", "unknown setting \"job\""},
        {"config = other", "unknown setting"},
        {"jobs 2", "expected NAME = VALUE"},
        {"jobs =", "jobs needs a value"},
        {"jobs = two", "--jobs: \"two\""},
        {"time = 8h", "time is set on line 1"},
        {"oracle = yes", "oracle is true or false"},
        {"max-disk = 500", "--max-disk: \"500\" is not a size"},
        {"max-memory = 1,5G", "--max-memory: \"1,5G\""},
        {"fail-on = all", "--fail-on"},
        {"hook = say 'it", "--hook: a quote is not closed"},
    };
    const char *campaign = maze_begin("bad");
    for (size_t i = 0; i < sizeof mistakes / sizeof *mistakes; i++) {
        const char *file = maze_file("bad.conf", kept_format("time = 1s\n\n%s\n", mistakes[i][0]));
        struct outcome outcome =
            QUENCH("fuzz", MAZE, "-o", campaign, "--jobs", "1", "--config", file);
        assert_contains(assert_status(outcome, 2).errors,
                        kept_format("%s:3: %s", file, mistakes[i][1]));
    }
    assert_false(file_exists(campaign));
}

// No such file names a campaign, so each must end as bad usage.
static void any_text_is_refused_in_good_order(void **state)
{
    static const char *const pieces[] = {"jobs", "hook", "notes", "target", "=",  "=", " ",
                                         "\n",   "\r",   "#",     "'",      "\"", "2", "\xff"};
    struct random random = {1};
    maze_begin("random");
    for (int i = 0; i < 100; i++) {
        struct buffer text = {0};
        for (uint32_t count = random_below(&random, 12); count--;)
            buffer_print(&text, "%s",
                         pieces[random_below(&random, sizeof pieces / sizeof *pieces)]);
        assert_status(QUENCH("fuzz", "--config", maze_file("any.conf", buffer_text(&text))), 2);
        buffer_free(&text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_gives_options_and_the_command_line_wins),
        cmocka_unit_test(a_mistake_names_its_file_and_line),
        cmocka_unit_test(any_text_is_refused_in_good_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
