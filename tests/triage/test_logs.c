// quench triage on logs: files and folders, patterns, buckets, links, and the public samples.
#include "core/signature.h"
#include "tests/triage/made_logs.h"
#include "triage/store.h"

#include <lz4frame.h>
#include <lzma.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

#define TRIAGE(...) printed_json(QUENCH("triage", "--json", "-", __VA_ARGS__), 1)

static const json_t *bucket_of(const json_t *document, const char *name)
{
    for (size_t i = 0; i < item_count(document, "buckets"); i++) {
        const json_t *bucket = item_at(document, "buckets", i);
        for (size_t j = 0; j < item_count(bucket, "sources"); j++)
            if (strcmp(path_name(json_string_value(item_at(bucket, "sources", j))), name) == 0)
                return bucket;
    }
    fail_msg("%s is in no bucket", name);
    return NULL;
}

static const char *bytes_file(const char *name, const void *bytes, size_t size)
{
    struct error error;
    const char *path = text_file(name, "");
    assert_done(file_write(path, bytes, size, &error), &error);
    return path;
}

// Two frames each, as when a log is appended to. The names tell nothing.
static void write_compressed(const char *text, size_t cut)
{
    size_t half = strlen(text) / 2, sizes[3] = {0}, room = strlen(text) + 4096;
    uint8_t *packed[3] = {malloc(room), malloc(room), malloc(room)};
    const char *gzip = text_file("packed/3.log", "");
    for (size_t i = 0; i < 2; i++) {
        const char *part = text + i * half;
        size_t size = i ? strlen(part) : half;
        sizes[0] += ZSTD_compress(packed[0] + sizes[0], room - sizes[0], part, size, 1);
        sizes[1] += LZ4F_compressFrame(packed[1] + sizes[1], room - sizes[1], part, size, NULL);
        assert_int_equal(lzma_easy_buffer_encode(0, LZMA_CHECK_CRC32, NULL, (const uint8_t *)part,
                                                 size, packed[2], &sizes[2], room),
                         LZMA_OK);
        gzFile file = gzopen(gzip, "ab");
        assert_int_equal(gzwrite(file, part, (unsigned)size), size);
        gzclose(file);
    }
    assert_int_equal(truncate(gzip, (off_t)(file_size(gzip) - cut)), 0);
    for (size_t i = 0; i < 3; i++) {
        bytes_file(kept_format("packed/%zu.log", i), packed[i], sizes[i] - cut);
        free(packed[i]);
    }
}

static void compression_is_told_by_content(void **state)
{
    struct buffer text = {0};
    for (int i = 0; i < 40000; i++)
        buffer_print(&text, "line %d of the job\n", i * 7919);
    write_compressed(buffer_text(&text), 3);
    struct outcome outcome = assert_status(QUENCH("triage", scratch_path("packed")), 3);
    for (const char *const *name = LIST("gzip", "zstd", "xz", "lz4"); *name; name++)
        assert_contains(outcome.errors, kept_format("its %s data is cut off", *name));

    buffer_print(&text, "%s", made_log("merge_cells"));
    write_compressed(buffer_text(&text), 0);
    text_file("packed/4.gz", buffer_text(&text));
    outcome = QUENCH("triage", scratch_path("packed"), "--json", "-");
    assert_string_equal(outcome.errors, "");
    const json_t *bucket = only_item(printed_json(outcome, 1), "buckets");
    assert_int_equal(json_get_count(bucket, "count"), 5);
    for (size_t i = 0; i < 4; i++) {
        assert_int_equal(json_get_count(item_at(bucket, "sightings", i), "line"), 40003);
        assert_member(item_at(bucket, "sightings", i), "hash",
                      json_get_text(item_at(bucket, "sightings", 4), "hash"));
    }
    buffer_free(&text);
}

static void a_folder_may_hold_anything(void **state)
{
    const char *log = text_file("farm/a/job.log", made_log("merge_cells"));
    const char *clean = text_file("farm/clean.log", made_log("clean"));
    const char *stray = bytes_file("farm/events.root", "root\1\2\3\4\5\6\16\17", 12);
    text_file("farm/more.zip", "PK\3\4");
    assert_int_equal(symlink(log, scratch_path("farm/latest")), 0);
    assert_int_equal(symlink("..", scratch_path("farm/a/up")), 0);
    assert_int_equal(symlink("nowhere", scratch_path("farm/gone")), 0);
    assert_int_equal(mkfifo(scratch_path("farm/pipe"), 0600), 0);
    const json_t *json = TRIAGE(scratch_path("farm"), log);
    assert_int_equal(json_get_count(only_item(json, "buckets"), "count"), 1);
    assert_string_equal(json_string_value(only_item(json, "unmatched")), clean);
    assert_int_equal(item_count(json, "strays"), 2);
    assert_int_equal(item_count(json, "passed_over"), 2);
    assert_contains(assert_status(QUENCH("triage", clean), 0).output, "1 with no crash");
    assert_contains(assert_status(QUENCH("triage", stray), 2).errors, "not text");
    assert_contains(assert_status(QUENCH("triage", clean, scratch_path("farm/more.zip")), 3).errors,
                    "unpack");
    json = printed_json(
        RUN("sh", "-c", "cat \"$1\" | \"$0\" triage - --json -", (QUENCH_PROGRAM), log), 1);
    assert_string_equal(json_string_value(only_item(only_item(json, "buckets"), "sources")), "-");
}

static void a_user_adds_and_replaces_patterns(void **state)
{
    const char *patterns = text_file(
        "own.patterns",
        "\ufeffquench-patterns 1\r\n# Ours.\r\ncause lost-link\r\n\tcue PANIC in\r\n\tkind trap\r\n"
        "\tmatch PANIC in (?<function>\\w+) at {source}\r\n"
        "echo illegal-address\r\n  cue never said\r\n  match never said");
    const char *log = text_file("own.log", "PANIC in read_link at link.c:7\n");
    assert_status(QUENCH("triage", log), 0);
    assert_member(only_item(TRIAGE(log, "--patterns", patterns), "buckets"), "signature",
                  "trap:read_link:line 7");
    log = text_file("echo.log", "an illegal memory access was encountered\n");
    assert_status(QUENCH("triage", log), 1);
    assert_status(QUENCH("triage", log, "--patterns", patterns), 0);
}

static void patterns_read_alike_whatever_ends_their_lines(void **state)
{
    for (const char *const *end = LIST("\n", "\r\n", "\r", "  \n \n"); *end; end++) {
        struct patterns patterns = {0};
        struct error error;
        const char *text =
            kept_format("quench-patterns 1%scause a%s cue overflow%s match x", *end, *end, *end);
        assert_done(patterns_add_text(&patterns, "file", text, &error), &error);
        assert_string_equal(patterns.all->cues.paths[0], "overflow");
        patterns_free(&patterns);
    }
}

static void a_fault_in_patterns_names_its_line(void **state)
{
    static const struct {
        const char *text, *error;
    } faults[] = {
        {"\n\nclue a\n match (", "file:4: missing closing parenthesis"},
        {"\ncause a\n match x", "file:2: a has no `cue`"},
        {"\nclue a\n\nclue b", "file:2: a has no `match`"},
        {"\ncause a\n cue short", "file:3: the cue \"short\" must have 7"},
        {"\nclue a\n kind odd", "file:3: there is no kind \"odd\""},
        {"\nclue a\n is odd", "file:3: a pattern cannot be \"odd\""},
        {"\nclue a\n match {odd}", "file:3: {odd} is not defined"},
        {"\nclue a\n match (?<kernal>x)", "file:3: a group cannot be named \"kernal\""},
        {"\nclue a\n mtach x", "file:3: \"mtach\" is neither"},
        {"\n match x", "file:2: a pattern starts with a role"},
        {"\nclue a\n match x\nclue a", "file:4: clue a is there already"},
        {"0", "file:1: these patterns are for a later version"},
        {"x", "file:1: the file must start with"},
    };
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        struct patterns patterns = {0};
        struct error error;
        assert_false(patterns_add_text(&patterns, "file",
                                       kept_format("quench-patterns 1%s", faults[i].text), &error));
        assert_contains(error.message, faults[i].error);
        patterns_free(&patterns);
    }
}

static void related_buckets_are_linked_and_stay_apart(void **state)
{
    const char *record =
        "Begin processing the 1st record. Run 400123, Event 987654321, LumiSection 77\n";
    text_file("run/cause", made_log("merge_cells"));
    text_file("run/same-event", kept_format("%s%s", record, made_log("no row")));
    text_file("run/echo", made_log("illegal memory"));
    text_file("run/other-echo", "CUDA error: an illegal memory access was encountered");
    text_file("run/race", made_log("race:split"));
    text_file("run/after-race", kept_format("%s%s", made_log("race:split"), made_log("gather")));
    const json_t *json = TRIAGE(scratch_path("run")), *echo = bucket_of(json, "echo");
    assert_int_equal(item_count(json, "buckets"), 5);
    assert_true(json_is_false(json_object_get(echo, "located")));
    assert_member(echo, "module", NULL);
    assert_member(item_at(echo, "sightings", 0), "module", "hltBystander");
    assert_int_equal(item_count(echo, "breakdown"), 2);
    assert_int_equal(json_get_count(item_at(echo, "breakdown", 1), "run"), 400123);
    assert_int_equal(item_count(echo, "related"), 2);
    assert_member(item_at(echo, "related", 0), "reason", "same-run");
    assert_member(item_at(bucket_of(json, "cause"), "related", 0), "reason", "same-input");
    assert_member(only_item(bucket_of(json, "race"), "related"), "signature",
                  "assert:gather:index<size");
}

static void a_log_that_tells_less_joins_only_a_bucket_without_rivals(void **state)
{
    const char *stack = "#4 <signal handler called>\n#5 0x12 in Track%s(int) () from /lib/a.so\n";
    text_file("less/module", made_log("TrackMaker"));
    text_file("less/stack", kept_format(stack, "Maker::produce"));
    text_file("less/whole", made_log("merge_cells"));
    text_file("less/cut", "/b/merge.h:88: void cells::merge_cells(int): block: [1,0,0], thread: "
                          "[3,0,0] Assertion `cou");
    text_file("less/range", made_log("ClusterMaker"));
    text_file("less/any-range", "Out of range index in View::operator[]\n");
    text_file("less/lines", made_log("Table::fill"));
    text_file("less/no-lines",
              "#4 <signal handler called>\n#5 0x12 in Table::fill() () from a.so\n");
    const json_t *json = TRIAGE(scratch_path("less"));
    assert_ptr_equal(bucket_of(json, "no-lines"), bucket_of(json, "lines"));
    assert_ptr_equal(bucket_of(json, "module"), bucket_of(json, "stack"));
    assert_ptr_equal(bucket_of(json, "cut"), bucket_of(json, "whole"));
    assert_member(only_item(bucket_of(json, "any-range"), "related"), "reason", "same-message");
    text_file("less/rival", kept_format(stack, "Maker::acquire"));
    assert_int_equal(json_get_count(bucket_of(TRIAGE(scratch_path("less")), "module"), "count"), 1);
}

static void crashes_on_one_node_at_one_moment_are_pointed_out(void **state)
{
    const char *format = "Hostname: %s\n2025-06-24 15:%s CUDA error: unspecified launch failure\n";
    text_file("nodes/a", kept_format(format, "node-7.example.org", "44:19"));
    text_file("nodes/xid", made_log("ECC"));
    text_file("nodes/later", kept_format(format, "node-7", "50:00"));
    text_file("nodes/elsewhere", kept_format(format, "node-70", "44:19"));
    const json_t *group = only_item(TRIAGE(scratch_path("nodes")), "coincidences");
    assert_int_equal(item_count(group, "sources"), 2);
    assert_member(group, "time", "2025-06-24T15:44:19");
    assert_contains(assert_status(QUENCH("triage", scratch_path("nodes")), 1).output,
                    "node-7.example.org at 2025-06-24T15:44:19: 2 crashes");
}

static void text_from_a_log_stays_text(void **state)
{
    const char *log = text_file(
        "\033[2Jname",
        "a.cu:1: f: block: [0,0,0], thread: [0,0,0] Assertion `%n\033]0;x\a\x9b` failed.");
    const char *output = assert_status(QUENCH("triage", log), 1).output;
    assert_contains(output, "%n");
    assert_null(strpbrk(output, "\033\a\x9b"));
}

// Stores what the faulty target does with this defect as a campaign does, and gives the finding.
static const json_t *make_campaign(const char *name, const char *defect)
{
    const char *input = faulty_case("input.case", "x");
    const json_t *json = only_item(
        printed_json(QUENCH("replay", FAULTY, "--defects", defect, input, "--json", "-"), 1),
        "findings");
    struct store store;
    struct finding finding;
    struct error error;
    const char *folder = scratch_path(name);
    assert_done(finding_from_json(json, &finding, &error) &&
                    store_claim(&store, folder,
                                &(struct target){.name = "hcal", .checks = USUAL_CHECKS}, &error) &&
                    store_add_crash(kept_format("%s/workers/afl-0", folder), &finding,
                                    &(struct input){.is_case = true}, "afl", 1, &error),
                &error);
    store_close(&store);
    finding_free(&finding);
    return json;
}

static void a_log_and_a_campaign_share_the_bucket_of_one_fault(void **state)
{
    make_campaign("both/device", "device-assert");
    const json_t *host = make_campaign("both/host", "heap-overflow");
    text_file("both/farm.log",
              "/opt/release/src/marks.cu:999: void reco::count_marks<4>(const char *, int) [with "
              "int N = 4]: "
              "block: [7,0,0], thread: [1,0,0] Assertion `fault != DEVICE_ASSERT` failed.\n");
    text_file("both/asan.log",
              kept_format("==1==ERROR: AddressSanitizer: heap-buffer-overflow on address 0x10\n"
                          "    #0 0x12 in overflow_heap /elsewhere/host.c:%d:5\n",
                          (int)json_get_count(host, "line")));
    text_file("both/replay.log",
              QUENCH("replay", FAULTY, "--defects", "heap-overflow", faulty_case("input.case", "x"))
                  .output);
    const json_t *json = TRIAGE(scratch_path("both"));
    assert_int_equal(item_count(json, "buckets"), 2);
    assert_member(bucket_of(json, "farm.log"), "signature", DEVICE_ASSERT_SIGNATURE);
    assert_int_equal(json_get_count(bucket_of(json, "farm.log"), "count"), 2);
    assert_member(bucket_of(json, "asan.log"), "signature", json_get_text(host, "signature"));
    assert_int_equal(json_get_count(bucket_of(json, "replay.log"), "count"), 3);
    assert_contains(assert_status(QUENCH("triage", scratch_path("both")), 1).output, "replay: ");
}

enum column { FILE_NAME, BUCKET, KIND, KERNEL, ASSERTION, MODULE, LOCATED, COLUMN_COUNT };

// The labels give a method without its class.
static bool has_label(const json_t *bucket, const char *key, const char *label)
{
    const char *text = json_get_text(bucket, key) ?: "-";
    return strcmp(text, label) == 0 || text_ends_with(text, kept_format("::%s", label));
}

static void the_public_samples_match_their_labels(void **state)
{
    const char *labels = sample_path("crash-logs/labels.tsv");
    const json_t *json = TRIAGE(sample_path("crash-logs")), *buckets[256];
    char *table = file_read_tail(labels, 1 << 20), *rest = strchr(table, '\n') + 1,
         *rows[256][COLUMN_COUNT];
    size_t count = 0, right = 0, pairs = 0, grouped = 0;
    for (; rest && *rest && count < COUNT_OF(rows); count++) {
        char *line = strsep(&rest, "\n"), **row = rows[count];
        for (int column = 0; column < COLUMN_COUNT; column++)
            row[column] = strsep(&line, "\t");
        const json_t *bucket = buckets[count] = bucket_of(json, row[FILE_NAME]);
        bool located = *row[LOCATED] == 'y';
        right += (has_label(bucket, "kernel", row[KERNEL]) ||
                  (*row[KERNEL] != '-' && has_label(bucket, "entry", row[KERNEL]))) &&
                 has_label(bucket, "assertion", row[ASSERTION]) &&
                 json_is_true(json_object_get(bucket, "located")) == located;
        for (size_t other = 0; other < count; other++) {
            bool same = strcmp(row[BUCKET], rows[other][BUCKET]) == 0;
            if (!same && (located || *rows[other][LOCATED] == 'y'))
                assert_ptr_not_equal(bucket, buckets[other]);
            pairs += same;
            grouped += same && bucket == buckets[other];
        }
    }
    print_message("%zu of %zu logs right, %zu of %zu pairs grouped\n", right, count, grouped,
                  pairs);
    assert_true(pairs && right * 100 >= count * 95 && grouped * 100 >= pairs * 95);
    assert_int_equal(item_count(json, "unmatched"), 2);
    free(table);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(compression_is_told_by_content),
        cmocka_unit_test(a_folder_may_hold_anything),
        cmocka_unit_test(a_user_adds_and_replaces_patterns),
        cmocka_unit_test(patterns_read_alike_whatever_ends_their_lines),
        cmocka_unit_test(a_fault_in_patterns_names_its_line),
        cmocka_unit_test(related_buckets_are_linked_and_stay_apart),
        cmocka_unit_test(a_log_that_tells_less_joins_only_a_bucket_without_rivals),
        cmocka_unit_test(crashes_on_one_node_at_one_moment_are_pointed_out),
        cmocka_unit_test(text_from_a_log_stays_text),
        cmocka_unit_test(a_log_and_a_campaign_share_the_bucket_of_one_fault),
        cmocka_unit_test(the_public_samples_match_their_labels),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
