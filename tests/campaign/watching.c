#include "tests/campaign/watching.h"

#include "triage/store.h"

#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *present_test;

const char *maze_path(const char *name)
{
    return scratch_path(kept_format("%s/%s", present_test, name));
}

const char *maze_file(const char *name, const char *text)
{
    return text_file(kept_format("%s/%s", present_test, name), text);
}

const char *maze_begin(const char *test)
{
    present_test = test;
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    setenv(MAZE_VARIABLE, scratch_path(test), true);
    maze_file("seeds/plain", "@ harmless input");
    setenv("TMPDIR", scratch_path(test), true);
    return maze_path("campaign");
}

const char *plant_case(const char *campaign, const char *worker, const char *start, size_t size)
{
    struct input input = {0};
    struct error error;
    buffer_print(&input.bytes, "%s", start);
    buffer_resize(&input.bytes, size);
    const char *folder = kept_format("%s/workers/%s/corpus", campaign, worker);
    const char *path = kept_format("%s/%s", folder, store_case_name(&input).text);
    assert_done(file_make_folder(folder, &error) &&
                    file_write(path, input.bytes.bytes, size, &error),
                &error);
    buffer_free(&input.bytes);
    return path;
}

struct process start_fuzz(const char *campaign, const char *const *more)
{
    struct path_list words = {0};
    for (const char *const *word =
             LIST((QUENCH_PROGRAM), "fuzz", MAZE, "-o", campaign, "--corpus", maze_path("seeds"));
         *word; word++)
        path_list_add(&words, "%s", *word);
    for (; more && *more; more++)
        path_list_add(&words, "%s", *more);
    struct process process;
    struct error error;
    struct process_settings settings = {.arguments = path_list_words(&words),
                                        .output = maze_path("said"),
                                        .errors = maze_path("said"),
                                        .own_group = true};
    assert_done(process_start(&settings, &process, &error), &error);
    path_list_free(&words);
    return process;
}

const char *said(void)
{
    static char *text;
    free(text);
    return text = file_read_tail(maze_path("said"), 1 << 16);
}

uint64_t worker_count(const char *campaign, const char *worker, const char *key)
{
    json_t *json =
        json_read(kept_format("%s/workers/%s/worker.json", campaign, worker), &(struct error){0});
    uint64_t count = json_get_count(json, key);
    json_decref(json);
    return count;
}

void end_fuzz(struct process *process, int signal, int status)
{
    process_stop(process, signal, PATIENCE_SECONDS);
    if (process->status != status)
        fail_msg("the exit status is %d, not %d:\n%s", process->status, status, said());
    assert_int_equal(waitpid(-1, NULL, WNOHANG), -1);
}

void wait_for_orphans(void)
{
    alarm(PATIENCE_SECONDS);
    while (wait(NULL) > 0)
        continue;
    alarm(0);
}
