#include "campaign/disk.h"
#include "campaign/ration.h"
#include "campaign/vitals.h"
#include "core/text.h"
#include "tests/campaign/watching.h"

#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define FUZZ(campaign, ...)                                                                       \
    QUENCH("fuzz", MAZE, "-o", campaign, "--corpus", maze_path("seeds"), "--engine", "libfuzzer", \
           __VA_ARGS__)

static bool both_run(const char *campaign)
{
    return worker_count(campaign, "afl-0", "executions") &&
           worker_count(campaign, "libfuzzer-0", "executions");
}

// The case appears in one engine's queue as if that had found it.
static void a_case_reaches_the_other_engine_without_a_restart(void **state)
{
    const char *const *way = *state, *campaign = maze_begin(way[0]);
    maze_file("bare", "");
    struct process process = start_fuzz(campaign, NULL);
    WAIT_UNTIL(&process, both_run(campaign));
    maze_file(kept_format("campaign/workers/%s/scratch/%s", way[0], way[1]), MAZE_BELL);
    WAIT_UNTIL(&process, file_exists(maze_path(way[2])));

    struct outcome outcome = QUENCH("status", campaign);
    assert_contains(outcome.output, "executions a second, last new coverage at");
    assert_contains(outcome.output, "\nafl-0 ");
    const json_t *status = printed_json(QUENCH("status", campaign, "--json", "-"), 0);
    const json_t *worker = json_array_get(json_object_get(status, "workers"), 0);
    assert_member(worker, "name", "afl-0");
    assert_true(json_number_value(json_object_get(worker, "rate")) > 0);
    assert_true(json_get_count(worker, "memory") && json_get_count(status, "disk"));
    assert_int_equal(json_get_count(status, "restarts"), 0);
    end_fuzz(&process, SIGTERM, 0);
    assert_contains(said(), kept_format("%s/report/index.html", campaign));
}

static pid_t engine_of(const struct process *process, const char *name)
{
    char *children =
        file_read_tail(kept_format("/proc/%1$d/task/%1$d/children", process->id), 4096);
    pid_t found = 0, id;
    for (char *next = children; !found && (id = (pid_t)strtol(next, &next, 10));) {
        char *command = file_read_tail(kept_format("/proc/%d/comm", id), 64);
        found = strstr(command, name) ? id : 0;
        free(command);
    }
    free(children);
    assert_true(found > 0);
    return found;
}

// It would be a hang, were the time of a stopped input to count.
static void stopped_engines_start_again_and_are_no_finding(void **state)
{
    const char *campaign = maze_begin("stopped");
    struct process process = start_fuzz(campaign, LIST("--stall", "5s", "--timeout", "3s"));
    WAIT_UNTIL(&process, both_run(campaign));
    kill(engine_of(&process, "afl-fuzz"), SIGSTOP);
    kill(engine_of(&process, "quench-libf"), SIGSTOP);
    WAIT_UNTIL(&process, strstr(said(), "afl-0 stalled") && strstr(said(), "libfuzzer-0 stalled"));
    uint64_t executions = worker_count(campaign, "afl-0", "executions");
    WAIT_UNTIL(&process, worker_count(campaign, "afl-0", "executions") > executions + 50);
    end_fuzz(&process, SIGINT, 0);
}

static void an_engine_that_is_stuck_or_leaks_starts_again(void **state)
{
    const char *campaign = maze_begin("stuck");
    struct error error;
    struct process process = start_fuzz(
        campaign, LIST("--engine", "libfuzzer", "--stall", "4s", "--max-memory", "400M"));
    WAIT_UNTIL(&process, worker_count(campaign, "libfuzzer-0", "executions"));
    const char *stuck = maze_file("stuck", "");
    WAIT_UNTIL(&process, strstr(said(), "libfuzzer-0 stalled"));
    assert_done(file_remove(stuck, &error), &error);
    maze_file("leak", "");
    WAIT_UNTIL(&process, strstr(said(), "past --max-memory, and starts again"));
    end_fuzz(&process, SIGINT, 0);
}

// The test stands for the engine, and its child for the sleeping copy.
static void memory_that_a_forked_copy_has_to_itself_counts(void **state)
{
    const size_t size = 64 << 20;
    const struct campaign_settings settings = {.target = &(struct target){0}};
    struct vitals alone = {0}, with_copy = {0};
    struct channel channel;
    struct error error;
    assert_done(channel_create(&channel, scratch_path("channel"), &error), &error);
    void *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memset(bytes, 1, size);
    const struct process engine = {.id = getpid()};
    channel.state->process = engine.id;
    vitals_check(&alone, &settings, &engine, &channel);
    pid_t copy = fork();
    assert_true(copy >= 0);
    if (!copy)
        _exit(pause());
    memset(bytes, 2, size / 2);
    vitals_check(&with_copy, &settings, &engine, &channel);
    kill(copy, SIGKILL);
    waitpid(copy, NULL, 0);
    assert_in_range(with_copy.resident - alone.resident, size / 4, size * 3 / 4);
    munmap(bytes, size);
    channel_close(&channel);
}

static pid_t start_spinner(int core)
{
    pid_t id = fork();
    assert_true(id >= 0);
    cpu_set_t cores = {0};
    CPU_SET(core, &cores);
    if (!id && sched_setaffinity(0, sizeof cores, &cores) == 0)
        for (alarm(PATIENCE_SECONDS);;)
            getpid();
    if (!id)
        _exit(EXIT_FAILURE);
    return id;
}

static void waiting_for_a_core_does_not_count_against_an_input(void **state)
{
    const struct target target = {.input_seconds = PATIENCE_SECONDS};
    const int core = sched_getcpu();
    const pid_t spinners[] = {start_spinner(core), start_spinner(core)};
    struct channel channel;
    struct error error;
    assert_done(channel_create(&channel, scratch_path("channel"), &error), &error);
    double start = monotonic_seconds();
    channel.state->started = start;
    channel.state->process = spinners[0];
    while (channel.state->started < start + 0.2 && !channel.state->overrun && !usleep(50000))
        target_watch(&target, &channel);
    assert_int_equal(channel.state->overrun, OVERRUN_NONE);

    // It is still ended, though it never gets the core to itself.
    while (!channel.state->overrun && !usleep(50000))
        target_watch(&(struct target){.input_seconds = 0.5}, &channel);
    assert_int_equal(channel.state->overrun, OVERRUN_TIME);
    for (size_t i = 0; i < 2; i++) {
        kill(spinners[i], SIGKILL);
        waitpid(spinners[i], NULL, 0);
    }
    channel_close(&channel);
}

static void tending_the_workers_costs_other_work_none_of_its_share(void **state)
{
    struct ledger ledger = {0};
    struct ration ration = {0};
    for (int tended = 0; tended < 2; tended++) {
        ration_begin(&ration, &ledger);
        ration.began -= 1000;
        ledger.tending += 2000 * tended;
        ration_end(&ration, &ledger);
        assert_int_equal(ration_allows(&ration, 0.25), tended);
    }
}

static size_t count_cases(const char *campaign, const char *start)
{
    struct path_list cases = {0};
    struct buffer bytes = {0};
    size_t count = 0;
    file_list_tree(kept_format("%s/workers/libfuzzer-0/corpus", campaign), &cases);
    for (size_t i = 0; i < cases.count; i++)
        count += file_read(cases.paths[i], 1 << 20, &bytes, &(struct error){0}) &&
                 text_starts_with(buffer_text(&bytes), start);
    buffer_free(&bytes);
    path_list_free(&cases);
    return count;
}

// The doors are edges of the host alone, and the device cannot tell these cases apart.
static void pruning_keeps_every_edge_and_what_is_the_users(void **state)
{
    static const char *const doors[] = {MAZE_DOOR("a"), MAZE_DOOR("b"), MAZE_DOOR("c")};
    const char *campaign = maze_begin("pruned");
    maze_file("seeds/twin", "@ harmless twin!");
    maze_file("seeds/bad", MAZE_ASSERT);
    assert_status(FUZZ(campaign, "--runs", "1"), 1);
    for (size_t i = 0; i < 300; i++)
        plant_case(campaign, "libfuzzer-0", doors[i % 3], 100 + i);
    const char *mine = maze_file("campaign/workers/libfuzzer-0/corpus/mine", "@ harmless input.");

    struct process process = start_fuzz(campaign, LIST("--engine", "libfuzzer"));
    WAIT_UNTIL(&process, count_cases(campaign, "door") < 30);
    end_fuzz(&process, SIGINT, 1);
    for (size_t i = 0; i < 3; i++)
        assert_true(count_cases(campaign, doors[i]) > 0);
    assert_true(file_exists(mine));
    assert_int_equal(worker_count(campaign, "seeds", "corpus"), 2);
    assert_status(QUENCH("replay", MAZE, kept_format("%s/workers/seeds/corpus", campaign)), 0);
    const json_t *json = printed_json(QUENCH("triage", campaign, "--json", "-"), 1);
    assert_status(RUN("sh", "-c", json_get_text(only_item(json, "buckets"), "replay")), 1);
}

static void the_folder_stays_within_its_limit(void **state)
{
    const char *campaign = maze_begin("bounded");
    assert_status(FUZZ(campaign, "--runs", "1"), 0);
    const char *small = plant_case(campaign, "libfuzzer-0", MAZE_DOOR("a"), 8);
    for (size_t i = 0; i < 24; i++)
        plant_case(campaign, "libfuzzer-0", "large", (1 << 20) - i);
    struct outcome outcome = assert_status(FUZZ(campaign, "--runs", "1", "--max-disk", "16M"), 0);
    assert_contains(outcome.errors, "largest cases to stay within --max-disk 16 MiB");
    assert_in_range(disk_measure(campaign), 4 << 20, 16 << 20);
    assert_true(file_exists(small));
    assert_contains(assert_status(FUZZ(campaign, "--max-disk", "1M"), 2).errors, "need at least");
}

static void the_hook_hears_of_each_bucket_once(void **state)
{
    const char *campaign = maze_begin("hooked");
    const char *script =
        maze_file("my hook", "cat >\"$MAZE/$QUENCH_KIND.json\"\n"
                             "test -s \"$QUENCH_REPRODUCER\" || exit\n"
                             "echo \"$1 $QUENCH_KIND\" >>\"$MAZE/heard\"; exit 7\n");
    const char *hook = kept_format("sh '%s' $HOME;", script);
    maze_file("seeds/one", MAZE_ASSERT);
    assert_contains(assert_status(FUZZ(campaign, "--runs", "1", "--hook", hook), 1).errors,
                    "the hook ended with status 7");
    maze_file("seeds/two", MAZE_OVERRUN);
    assert_status(FUZZ(campaign, "--runs", "1", "--hook", hook), 1);
    assert_string_equal(RUN("cat", maze_path("heard")).output,
                        "$HOME; assert\n$HOME; out-of-bounds\n");
    assert_member(printed_json(RUN("cat", maze_path("assert.json")), 0), "signature",
                  DEVICE_ASSERT_SIGNATURE);
    assert_contains(assert_status(FUZZ(campaign, "--hook", "./nothing"), 2).errors, "no program");
}

static void a_slow_hook_holds_nothing_up(void **state)
{
    const char *campaign = maze_begin("slow");
    maze_file("seeds/one", MAZE_ASSERT);
    struct process process = start_fuzz(campaign, LIST("--engine", "afl", "--hook", "sleep 1000"));
    WAIT_UNTIL(&process, worker_count(campaign, "afl-0", "executions") > 100);
    end_fuzz(&process, SIGTERM, 1);
    assert_contains(said(), "the hook took too long");
}

static void a_signal_during_the_seeds_ends_with_a_report(void **state)
{
    const char *campaign = maze_begin("early");
    maze_file("seeds/1", MAZE_ASSERT);
    maze_file("seeds/2", MAZE_TRAP);
    struct process process = start_fuzz(campaign, NULL);
    WAIT_UNTIL(&process, file_exists(maze_path("trapped")));
    end_fuzz(&process, SIGTERM, 1);
    const json_t *report = printed_json(RUN("cat", maze_path("campaign/report/report.json")), 0);
    assert_member(only_item(report, "buckets"), "signature", DEVICE_ASSERT_SIGNATURE);
    assert_true(file_exists(maze_path("campaign/report/index.html")));
    assert_member(printed_json(RUN("cat", maze_path("campaign/runs/1.json")), 0), "ending",
                  "signal");
}

static void engines_that_ran_no_input_are_not_clean(void **state)
{
    const char *campaign = maze_begin("idle");
    assert_contains(assert_status(FUZZ(campaign, "--time", "0.01s"), 3).errors,
                    "before the engines had run any input");
    assert_status(FUZZ(campaign, "--member", "a", "--time", "0.01s"), 3);
    assert_status(FUZZ(campaign, "--member", "a", "--runs", "20"), 0);
    assert_status(FUZZ(campaign, "--member", "a", "--time", "0.01s"), 0);
}

static void members_run_side_by_side(void **state)
{
    const char *campaign = maze_begin("members");
    struct process process = start_fuzz(campaign, LIST("--engine", "libfuzzer", "--member", "a"));
    WAIT_UNTIL(&process,
               worker_count(maze_path("campaign/members/a"), "libfuzzer-0", "executions"));
    assert_contains(assert_status(FUZZ(campaign, "--member", "a"), 2).errors, "running already");
    assert_contains(assert_status(FUZZ(campaign, "--member", "../b"), 2).errors, "cannot name");
    maze_file("seeds/one", MAZE_ASSERT);
    assert_status(FUZZ(campaign, "--member", "b", "--runs", "1"), 1);
    end_fuzz(&process, SIGINT, 0);
    const json_t *json = printed_json(QUENCH("triage", campaign, "--json", "-"), 1);
    assert_true(json_is_object(json_object_get(only_item(json, "buckets"), "explanation")));
    assert_contains(QUENCH("status", campaign).output, "\nb/libfuzzer-0 ");
    assert_string_equal(RUN("ls", "-A", campaign).output, "campaign.json\nmembers\n");
}

int main(void)
{
    static const char *to_afl[] = {"libfuzzer-0", "queue/found", "quench-afl"};
    static const char *to_libfuzzer[] = {"afl-0", "default/queue/found", "quench-libfuzzer"};
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(a_case_reaches_the_other_engine_without_a_restart, to_afl),
        cmocka_unit_test_prestate(a_case_reaches_the_other_engine_without_a_restart, to_libfuzzer),
        cmocka_unit_test(stopped_engines_start_again_and_are_no_finding),
        cmocka_unit_test(an_engine_that_is_stuck_or_leaks_starts_again),
        cmocka_unit_test(memory_that_a_forked_copy_has_to_itself_counts),
        cmocka_unit_test(waiting_for_a_core_does_not_count_against_an_input),
        cmocka_unit_test(tending_the_workers_costs_other_work_none_of_its_share),
        cmocka_unit_test(pruning_keeps_every_edge_and_what_is_the_users),
        cmocka_unit_test(the_folder_stays_within_its_limit),
        cmocka_unit_test(the_hook_hears_of_each_bucket_once),
        cmocka_unit_test(a_slow_hook_holds_nothing_up),
        cmocka_unit_test(a_signal_during_the_seeds_ends_with_a_report),
        cmocka_unit_test(engines_that_ran_no_input_are_not_clean),
        cmocka_unit_test(members_run_side_by_side),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
