// The reader, on logs that are clean and on the same logs as people keep them.
#include "core/random.h"
#include "tests/triage/made_logs.h"

#include <iconv.h>

#define NOISE "TrigReport 12 of 12 paths passed, and nothing in this line is of any interest\n"

#define PROSE                                                                                     \
    "this job reads the configuration of all its modules, opens the conditions database, builds " \
    "every geometry record it needs, and then waits for input from the event builder; "

static void check(const char *variant, const struct buffer *text, const char *expected, int *wrong)
{
    const char *verdict = verdict_on(text->bytes, text->size);
    if (strcmp(verdict, expected) != 0 && ++*wrong < 30)
        text_print(stderr, "%s: \"%s\" reads as \"%s\"\n", variant, expected, verdict);
}

static void each_format_is_understood(void **state)
{
    for (const struct made_log *log = made_logs(); log->text; log++)
        assert_string_equal(verdict_on(log->text, strlen(log->text)), log->verdict);
}

// Each writes one line anew. `choice` is drawn once for a log.
typedef void rewriter(struct buffer *text, const char *line, uint32_t choice,
                      struct random *random);

static void end_otherwise(struct buffer *text, const char *line, uint32_t choice,
                          struct random *random)
{
    static const char *const ends[] = {"\r\n", "\r", "\n\n", "\r\r\n", "  \n", "\t\t\n"};
    buffer_print(text, "%s%s%s", text->size || choice % 5 ? "" : "\ufeff", line,
                 ends[choice % COUNT_OF(ends)]);
}

static void colour(struct buffer *text, const char *line, uint32_t choice, struct random *random)
{
    const char *escape = choice % 2 ? "\033" : "^[";
    int cut = (int)random_below(random, strlen(line));
    buffer_print(text, "%s[1;31m%.*s%s[0m%s[K%s\n", escape, cut, line, escape, escape, line + cut);
}

static void prefix(struct buffer *text, const char *line, uint32_t choice, struct random *random)
{
    static const char *const prefixes[] = {"> ",
                                           ">> ",
                                           "    ",
                                           "12: ",
                                           "[3] ",
                                           "[1,0]<stderr>:",
                                           "[rank2]: ",
                                           "node07: ",
                                           "== CMSSW: ",
                                           "2025-03-03T10:20:30.1234567Z ",
                                           "[2025-03-03 10:20:30] ",
                                           "10:20:30 ",
                                           "[  512.000123] ",
                                           "[Mon Mar  3 10:20:30 2025] ",
                                           "Mar  3 10:20:30 node07 hlt[4711]: ",
                                           "[node07:4711] ",
                                           "2025-03-03 10:20:30,123 [worker 3] ",
                                           "> 10:20:30 0: "};
    buffer_print(text, "%s%s\n", prefixes[choice % COUNT_OF(prefixes)], line);
}

static void escape_html(struct buffer *text, const char *line, uint32_t choice,
                        struct random *random)
{
    static const char marks[] = "<>&\"'";
    static const char *const names[] = {"lt", "gt", "amp", "quot", "apos"};
    for (; *line; line++) {
        const char *mark = strchr(marks, *line);
        if (mark && choice % 3)
            buffer_print(text, choice % 3 == 1 ? "&#%d;" : "&#x%x;", *line);
        else if (mark)
            buffer_print(text, "&%s;", names[mark - marks]);
        else
            buffer_append(text, line, 1);
    }
    buffer_print(text, "\n");
}

// No-break spaces, NULs, and lines in other scripts or encodings, with any line end or none.
static void add_strays(struct buffer *text, const char *line, uint32_t choice,
                       struct random *random)
{
    static const char *const strays[] = {"Veë Ноту 缔邻 ✅\r\n", "caf\xe9\n"};
    if (text->size)
        buffer_print(text, "%s", random_chance(random, 0.5) ? "\r\n" : "\n");
    else
        buffer_print(text, "%s", strays[choice % COUNT_OF(strays)]);
    for (; *line; line++) {
        bool no_break = *line == ' ' && random_chance(random, 0.2);
        buffer_append(text, no_break ? "\u00a0" : line, no_break ? 2 : 1);
        buffer_append(text, "", random_chance(random, 0.01));
    }
}

static void quote_as_json(struct buffer *text, const char *line, uint32_t choice,
                          struct random *random)
{
    json_t *record = json_pack("{ss+ss}", "log", line, "\n", "stream", "stderr");
    char *written = json_dumps(record, JSON_COMPACT);
    buffer_print(text, "%s\n", written);
    free(written);
    json_decref(record);
}

static size_t width_of(uint32_t choice)
{
    static const size_t widths[] = {72, 80, 100, 120, 132, 160, 200};
    return widths[choice % COUNT_OF(widths)];
}

static void wrap(struct buffer *text, const char *line, uint32_t choice, struct random *random)
{
    size_t width = width_of(choice);
    for (; strlen(line) > width; line += width)
        buffer_print(text, "%s%.*s%s\n", choice % 3 == 1 ? "> " : "", (int)width, line,
                     choice % 3 == 2 ? "\\" : "");
    buffer_print(text, "%s%s\n", choice % 3 == 1 ? "> " : "", line);
}

// As fold -s does, or with the space dropped as in mail.
static void wrap_words(struct buffer *text, const char *line, uint32_t choice,
                       struct random *random)
{
    size_t width = width_of(choice);
    while (strlen(line) > width) {
        const char *space = memrchr(line, ' ', width);
        size_t length = space ? (size_t)(space + 1 - line) : width;
        buffer_print(text, "%.*s\n", (int)length - (space && choice % 2), line);
        line += length;
    }
    buffer_print(text, "%s\n", line);
}

static void interleave(struct buffer *text, const char *line, uint32_t choice,
                       struct random *random)
{
    // These are written in one piece.
    bool whole = strstr(line, "what():") || strstr(line, "contract") ||
                 text_starts_with(line, "    ") || strstr(line, "quench: ");
    buffer_print(text, "%s\n", line);
    if (!whole && random_chance(random, 0.4))
        buffer_print(
            text, "Begin processing the 7th record. Run 9, Event 8, LumiSection 7 on stream 6\n");
}

static void repeat(struct buffer *text, const char *line, uint32_t choice, struct random *random)
{
    for (int left = strstr(line, "Assertion `") ? 2255 : 1; left; left--)
        buffer_print(text, "%s\n", line);
}

static const struct {
    const char *name;
    rewriter *rewrite;
    uint32_t choices;
} variants[] = {{"line ends", end_otherwise, 6}, {"colours", colour, 4},
                {"prefixes", prefix, 18},        {"HTML", escape_html, 3},
                {"strays", add_strays, 4},       {"JSON", quote_as_json, 1},
                {"wrapped", wrap, 21},           {"word-wrapped", wrap_words, 14},
                {"interleaved", interleave, 6},  {"repeated", repeat, 1}};

static int count_misread_variants(const char *log, const char *expected, struct random *random)
{
    int wrong = 0;
    for (size_t i = 0; i < COUNT_OF(variants); i++)
        for (uint32_t choice = 0; choice < variants[i].choices; choice++) {
            struct buffer text = {0};
            // A line or two alone may have been wrapped in either way; others show which.
            char *copy = text_format(
                "%s%s", variants[i].rewrite == wrap_words ? PROSE PROSE PROSE PROSE "done.\n" : "",
                log);
            for (char *rest = copy; rest && *rest;)
                variants[i].rewrite(&text, strsep(&rest, "\n"), choice, random);
            check(kept_format("%s %u", variants[i].name, choice), &text, expected, &wrong);
            free(copy);
            buffer_free(&text);
        }
    return wrong;
}

static void a_log_as_people_keep_it_reads_like_the_clean_one(void **state)
{
    struct random random = {1};
    int wrong = 0;
    for (const struct made_log *log = made_logs(); log->text; log++)
        wrong += count_misread_variants(log->text, log->verdict, &random);
    assert_int_equal(wrong, 0);
}

static void utf16_reads_like_utf8(void **state)
{
    const struct made_log *log = made_logs();
    char wide[8192], *input = (char *)log->text, *output = wide;
    size_t left = strlen(input), room = sizeof wide;
    iconv_t converter = iconv_open("UTF-16", "UTF-8");
    assert_int_equal(iconv(converter, &input, &left, &output, &room), 0);
    iconv_close(converter);
    assert_string_equal(verdict_on(wide, sizeof wide - room), log->verdict);
}

static void append_noise(struct buffer *text, size_t lines)
{
    while (lines--)
        buffer_append(text, NOISE, strlen(NOISE));
}

// The places cover every edge of the reader's window and excerpts.
static void a_cause_is_found_however_deep_it_lies(void **state)
{
    struct random random = {2};
    int wrong = 0;
    for (const struct made_log *log = made_logs(); log->text; log++)
        for (int round = 0; round < 6; round++) {
            struct buffer text = {0};
            append_noise(&text, round % 2 ? random_below(&random, 9000)
                                          : 2900 + random_below(&random, 500));
            buffer_print(&text, "%*s\n%s-----\n", (int)random_below(&random, 8), "", log->text);
            append_noise(&text, random_magnitude(&random, 5000));
            check("deep", &text, log->verdict, &wrong);
            buffer_free(&text);
        }
    assert_int_equal(wrong, 0);
}

static void a_cause_is_found_among_cues_that_mean_nothing(void **state)
{
    struct random random = {3};
    const struct made_log *log = made_logs();
    for (int round = 0; round < 4; round++) {
        struct buffer text = {0};
        for (uint32_t line = 0, place = random_below(&random, 7000); line < 7000; line++)
            buffer_print(&text, "%s",
                         line == place ? log->text : "Testing Assertion `n' on many inputs.\n");
        assert_string_equal(verdict_on(text.bytes, text.size), log->verdict);
        buffer_free(&text);
    }
}

static void a_sighting_tells_where_and_when(void **state)
{
    struct buffer text = {0};
    buffer_print(&text, "Running on host node-12.example.org\n");
    append_noise(&text, 36193);
    buffer_print(&text, "%s", made_log("merge_cells"));
    append_noise(&text, 9000);
    buffer_print(&text, "%s", made_log("killed"));
    struct crash crash;
    assert_true(log_read_text(standard_reader(), buffer_text(&text), &crash));
    const struct sighting *sighting = &crash.sighting;
    assert_string_equal(crash.finding.assertion, "count < max_cells");
    assert_int_equal(crash.finding.block[0], 12);
    assert_int_equal(sighting->line, 36197);
    assert_int_equal(sighting->run, 400123);
    assert_int_equal(sighting->lumi, 77);
    assert_int_equal(sighting->event, 987654321);
    assert_string_equal(sighting->module, "hltBystander");
    assert_false(sighting->blames_module);
    assert_string_equal(sighting->release, "CMSSW_15_0_4");
    assert_string_equal(sighting->host, "node-12.example.org");
    assert_string_equal(sighting->time, "2025-03-03T10:20:30+01:00");
    assert_string_equal(sighting->clue, "Warning: too many cells in block 12: 300 > 256");
    crash_free(&crash);
    buffer_free(&text);
}

static void a_line_of_any_length_is_no_obstacle(void **state)
{
    const struct made_log *log = made_logs();
    static const char fills[] = "x :";
    for (const char *fill = fills; fill < fills + sizeof fills; fill++) {
        struct buffer text = {0};
        memset(buffer_extend(&text, 1 << 20), *fill, 1 << 20);
        buffer_print(&text, " %s", strstr(log->text, "/build"));
        memset(buffer_extend(&text, 1 << 20), *fill, 1 << 20);
        assert_string_equal(verdict_on(text.bytes, text.size), log->verdict);
        buffer_free(&text);
    }
}

static void a_cut_off_end_never_names_another_assertion(void **state)
{
    const struct made_log *log = made_logs();
    size_t told = (size_t)(strstr(log->text, " failed") - log->text) + strlen(" failed");
    for (size_t size = 0; size < strlen(log->text); size++) {
        const char *verdict = verdict_on(log->text, size);
        if (size >= told)
            assert_string_equal(verdict, log->verdict);
        else if (strcmp(verdict, "clean") != 0)
            assert_string_equal(verdict, "located assert:merge_cells:line 88");
    }
}

static void a_fuzzer_finds_nothing(void **state)
{
    struct error error;
    assert_done(file_make_folder(scratch_path("seeds"), &error), &error);
    for (const struct made_log *log = made_logs(); log->text; log++)
        text_file(kept_format("seeds/%td", log - made_logs()), log->text);
    text_file("seeds/patterns",
              "quench-patterns 1\ndefine n\n match \\d+\ncause a\n cue overflow\n match [^]]{n}\n");
    assert_status(RUN((BUILD_FOLDER "/tests/bin/fuzz_logs"), "-seed=1", "-runs=4000",
                      kept_format("-artifact_prefix=%s", scratch_path("")), scratch_path("seeds")),
                  0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_format_is_understood),
        cmocka_unit_test(a_log_as_people_keep_it_reads_like_the_clean_one),
        cmocka_unit_test(utf16_reads_like_utf8),
        cmocka_unit_test(a_cause_is_found_however_deep_it_lies),
        cmocka_unit_test(a_cause_is_found_among_cues_that_mean_nothing),
        cmocka_unit_test(a_sighting_tells_where_and_when),
        cmocka_unit_test(a_line_of_any_length_is_no_obstacle),
        cmocka_unit_test(a_cut_off_end_never_names_another_assertion),
        cmocka_unit_test(a_fuzzer_finds_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
