// Kills, a full disk and a new build.
#include "core/random.h"
#include "core/text.h"
#include "tests/campaign/watching.h"
#include "triage/store.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/wait.h>
#include <unistd.h>

#define KILLS 12

// What a campaign has held at any time: the names of its cases, and the count of each signature.
struct holdings {
    json_t *cases, *counts;
};

// A case that an engine has written counts too, before the command has taken it.
static void gather_cases(const char *campaign, bool from_engines, json_t *names)
{
    struct path_list files = {0};
    struct input input = {0};
    struct error error;
    file_list_tree(kept_format("%s/workers", campaign), &files);
    for (size_t i = 0; i < files.count; i++) {
        const char *path = files.paths[i], *name = path_name(path);
        bool stored = strstr(path, "/corpus/");
        if (!stored && !(from_engines && strstr(path, "/scratch/queue/") && *name != 'i'))
            continue;
        assert_done(file_read(path, FUZZ_INPUT_LIMIT, &input.bytes, &error), &error);
        if (stored)
            assert_string_equal(name, store_case_name(&input).text);
        if (input.bytes.size)
            json_object_set_new(names, store_case_name(&input).text, json_true());
    }
    buffer_free(&input.bytes);
    path_list_free(&files);
}

// Every bucket that `fuzz` has announced, or `triage` has ever shown, is there with a reproducer.
static const json_t *check_buckets(const char *campaign, json_t *counts)
{
    struct outcome outcome = QUENCH("triage", campaign, "--json", "-");
    assert_int_not_equal(outcome.status, 2);
    const json_t *buckets = json_object_get(printed_json(outcome, outcome.status), "buckets");
    for (size_t i = 0; i < json_array_size(buckets); i++) {
        const json_t *bucket = json_array_get(buckets, i);
        const char *signature = json_get_text(bucket, "signature");
        assert_non_null(json_get_text(bucket, "reproducer"));
        assert_true(json_get_count(bucket, "count") >= json_get_count(counts, signature));
        json_object_set(counts, signature, json_object_get(bucket, "count"));
    }
    assert_int_equal(json_array_size(buckets), json_object_size(counts));
    if (strstr(said(), DEVICE_ASSERT_SIGNATURE))
        assert_non_null(json_object_get(counts, DEVICE_ASSERT_SIGNATURE));
    assert_status(QUENCH("status", campaign), 0);
    return buckets;
}

static void check_resumption(const char *campaign, struct holdings *held)
{
    struct process process = start_fuzz(campaign, LIST("--runs", "300"));
    end_fuzz(&process, 0, 1);
    const json_t *buckets = check_buckets(campaign, held->counts);
    for (size_t i = 0; i < json_array_size(buckets); i++)
        assert_status(RUN("sh", "-c", json_get_text(json_array_get(buckets, i), "replay")), 1);
    json_t *cases = json_object();
    gather_cases(campaign, false, cases);
    size_t count = json_object_size(cases);
    json_object_update(cases, held->cases);
    assert_int_equal(json_object_size(cases), count);
    assert_true(json_object_size(held->cases) > 1);
    assert_string_equal(RUN("find", campaign, "-mindepth", "2", "-name", ".*").output, "");
    assert_string_equal(RUN("find", maze_path(""), "-maxdepth", "1", "-name", "quench-*").output,
                        "");
    json_decref(cases);
    json_decref(held->cases);
    json_decref(held->counts);
}

// The first moments count from the command's start, and the others from that of the engines. Every
// other kill is of the whole process group.
static void kills_at_random_moments_lose_nothing(void **state)
{
    const char *campaign = maze_begin("killed");
    struct holdings held = {json_object(), json_object()};
    struct random random = {8};
    maze_file("shallow", "");
    maze_file("seeds/long", kept_format(MAZE_ASSERT "%*s", MAZE_LONG, ""));
    for (int kill_number = 0; kill_number < KILLS; kill_number++) {
        struct process process = start_fuzz(campaign, NULL);
        if (kill_number >= 3)
            WAIT_UNTIL(&process, strstr(said(), "quench: fuzzing"));
        double pause = random_uniform(&random, 0, kill_number < 6 ? 0.3 : 3);
        if (process_wait(&process, pause))
            fail_msg("it ended by itself:\n%s", said());
        if (kill_number % 3 == 2 && store_recognise(campaign))
            check_buckets(campaign, held.counts);
        kill(kill_number % 2 ? process.id : -process.id, SIGKILL);
        process.own_group = false;
        process_wait(&process, NO_TIME_LIMIT);
        wait_for_orphans();
        if (store_recognise(campaign)) {
            check_buckets(campaign, held.counts);
            gather_cases(campaign, true, held.cases);
        }
    }
    check_resumption(campaign, &held);
}

static void a_kill_during_minimising_only_delays_it(void **state)
{
    const char *campaign = maze_begin("minimising"), *sticky = maze_file("sticky", "");
    maze_file("seeds/long", kept_format(MAZE_ASSERT "%*s", MAZE_LONG, ""));
    struct process process = start_fuzz(campaign, LIST("--engine", "libfuzzer"));
    WAIT_UNTIL(&process, file_exists(maze_path("trapped")));
    process_stop(&process, SIGKILL, 0);
    wait_for_orphans();
    const char *const *triage = LIST((QUENCH_PROGRAM), "triage", campaign, "--json", "-");
    const json_t *bucket = only_item(printed_json(run_program(triage, NULL), 1), "buckets");
    assert_true(file_size(json_get_text(bucket, "reproducer")) > MAZE_LONG);

    unlink(sticky);
    process = start_fuzz(campaign, LIST("--engine", "libfuzzer"));
    WAIT_UNTIL(&process, strstr(said(), "minimised to"));
    end_fuzz(&process, SIGTERM, 1);
    bucket = only_item(printed_json(run_program(triage, NULL), 1), "buckets");
    assert_int_equal(file_size(json_get_text(bucket, "reproducer")), strlen(MAZE_ASSERT));
}

static bool engine_has_crashed(const char *campaign)
{
    const char *path = kept_format("%s/workers/libfuzzer-0/scratch/channel/output", campaign);
    char *output = file_read_tail(path, 1 << 16);
    bool crashed = strstr(output, "ABORTING");
    free(output);
    return crashed;
}

// The command is stopped meanwhile, so it has had no chance to notice.
static void a_crash_just_before_the_end_is_kept(void **state)
{
    const int signal = *(const int *)*state;
    const char *campaign = maze_begin(strsignal(signal));
    struct process process = start_fuzz(campaign, LIST("--engine", "libfuzzer"));
    WAIT_UNTIL(&process, worker_count(campaign, "libfuzzer-0", "executions"));
    kill(process.id, SIGSTOP);
    assert_int_equal(waitpid(process.id, NULL, WUNTRACED), process.id);
    const char *crash = maze_file("crash", "");
    WAIT_UNTIL(&process, engine_has_crashed(campaign));
    unlink(crash);
    kill(process.id, signal);
    process_stop(&process, SIGCONT, PATIENCE_SECONDS);
    wait_for_orphans();

    process = start_fuzz(campaign, LIST("--engine", "libfuzzer", "--runs", "1"));
    end_fuzz(&process, 0, 1);
    const json_t *report = printed_json(QUENCH("triage", campaign, "--json", "-"), 1);
    assert_member(only_item(report, "buckets"), "kernel", "LLVMFuzzerTestOneInput");
}

static void rebuild(const char *library, const char *mark)
{
    struct buffer bytes = {0};
    struct error error;
    assert_done(file_read(MAZE, 1 << 28, &bytes, &error), &error);
    buffer_print(&bytes, "%s", mark);
    assert_done(file_write(library, bytes.bytes, bytes.size, &error), &error);
    buffer_free(&bytes);
}

static void a_new_build_is_noticed_and_its_buckets_are_replayed(void **state)
{
    const char *campaign = maze_begin("builds"), *library = maze_path("copy.so");
    const char *const *command =
        LIST((QUENCH_PROGRAM), "fuzz", library, "-o", campaign, "--corpus", maze_path("seeds"),
             "--engine", "libfuzzer", "--runs", "1", "--seed", "5", "--json", "-");
    maze_file("seeds/one", MAZE_ASSERT);
    maze_file("seeds/two", MAZE_OVERRUN);
    rebuild(library, "");
    assert_status(run_program(command, NULL), 1);
    rebuild(library, "");
    assert_null(strstr(assert_status(run_program(command, NULL), 1).errors, "rebuilt"));

    const char *fixed = maze_file("fixed", "");
    rebuild(library, "fixed");
    struct outcome outcome = run_program(command, NULL);
    assert_contains(outcome.errors, "the target was rebuilt");
    assert_contains(outcome.errors, "retired/3: " DEVICE_ASSERT_SIGNATURE);
    assert_member(only_item(printed_json(outcome, 1), "buckets"), "kind", "out-of-bounds");
    const json_t *first = printed_json(RUN("cat", maze_path("campaign/runs/1.json")), 0);
    const json_t *third = printed_json(RUN("cat", maze_path("campaign/runs/3.json")), 0);
    assert_string_not_equal(json_get_text(first, "target_hash"),
                            json_get_text(third, "target_hash"));
    assert_member(json_object_get(first, "settings"), "seed", "5");
    assert_int_equal(json_array_size(json_object_get(first, "seeds")), 1);

    // What was retired is kept, and hides nothing when the fault returns.
    unlink(fixed);
    assert_contains(RUN("grep", "-rl", MAZE_ASSERT, maze_path("campaign/retired")).output,
                    ".input");
    rebuild(library, "broken again");
    assert_contains(assert_status(run_program(command, NULL), 1).errors, DEVICE_ASSERT_SIGNATURE);
}

static void a_build_during_the_run_is_noticed_too(void **state)
{
    const char *campaign = maze_begin("replaced"), *library = maze_path("copy.so");
    struct process process;
    struct error error;
    rebuild(library, "");
    struct process_settings settings = {.arguments = LIST((QUENCH_PROGRAM), "fuzz", library, "-o",
                                                          campaign, "--engine", "libfuzzer"),
                                        .output = maze_path("said"),
                                        .errors = maze_path("said")};
    assert_done(process_start(&settings, &process, &error), &error);
    WAIT_UNTIL(&process, worker_count(campaign, "libfuzzer-0", "executions"));
    rebuild(library, "new");
    WAIT_UNTIL(&process, strstr(strstr(said(), "the target was rebuilt") ?: "", "quench: fuzzing"));
    WAIT_UNTIL(&process, worker_count(campaign, "libfuzzer-0", "kernel_launches"));
    end_fuzz(&process, SIGINT, 0);
}

// It lasts as long as this process, and no other sees it.
static bool mount_small_disk(const char *folder)
{
    const char *users = kept_format("%1$u %1$u 1", getuid()),
               *groups = kept_format("%1$u %1$u 1", getgid());
    struct error error;
    return file_make_folder(folder, &error) && unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0 &&
           file_append("/proc/self/setgroups", "deny", 4, &error) &&
           file_append("/proc/self/uid_map", users, strlen(users), &error) &&
           file_append("/proc/self/gid_map", groups, strlen(groups), &error) &&
           mount("tmpfs", folder, "tmpfs", 0, "size=16m") == 0;
}

// Whatever the campaign frees is taken at once.
static void fill_until_it_ends(struct process *process, const char *filler)
{
    static const char block[4096];
    double deadline = monotonic_seconds() + PATIENCE_SECONDS;
    do {
        while (file_append(filler, block, sizeof block, &(struct error){0}))
            continue;
    } while (!process_wait(process, 0.01) && monotonic_seconds() < deadline);
    end_fuzz(process, SIGKILL, 2);
    assert_contains(said(), "the disk is full; make room, and the same command resumes");
}

static void a_full_disk_loses_nothing(void **state)
{
    maze_begin("full");
    const char *disk = maze_path("disk"), *campaign = maze_path("disk/campaign");
    if (!mount_small_disk(disk)) {
        print_message("this system allows no private mounts\n");
        skip();
    }
    struct holdings held = {json_object(), json_object()};
    struct random random = {9};
    maze_file("shallow", "");
    maze_file("seeds/one", MAZE_ASSERT);
    for (int round = 0; round < 4; round++) {
        struct process process = start_fuzz(campaign, NULL);
        if (round != 2) {
            WAIT_UNTIL(&process, strstr(said(), "quench: fuzzing"));
            process_wait(&process, random_uniform(&random, 0.5, 3));
        }
        fill_until_it_ends(&process, maze_path("disk/filler"));
        check_buckets(campaign, held.counts);
        gather_cases(campaign, true, held.cases);
        unlink(maze_path("disk/filler"));
    }
    check_resumption(campaign, &held);
    assert_int_equal(umount(disk), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(kills_at_random_moments_lose_nothing),
        cmocka_unit_test(a_kill_during_minimising_only_delays_it),
        cmocka_unit_test_prestate(a_crash_just_before_the_end_is_kept, &(int){SIGKILL}),
        cmocka_unit_test_prestate(a_crash_just_before_the_end_is_kept, &(int){SIGTERM}),
        cmocka_unit_test(a_new_build_is_noticed_and_its_buckets_are_replayed),
        cmocka_unit_test(a_build_during_the_run_is_noticed_too),
        cmocka_unit_test(a_full_disk_loses_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
