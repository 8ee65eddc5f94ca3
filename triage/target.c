#include "triage/target.h"

#include "core/journal.h"
#include "core/json.h"
#include "core/memory.h"
#include "core/process.h"
#include "core/text.h"
#include "triage/host_crash.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define BUNDLED_FOLDER "lib/quench/targets"
#define REPLAY_ENDING "-replay"

#define MEMORY_LIMIT (UINT64_C(4) << 30)

// For a process that was told to abort to print its stack.
#define GRACE_SECONDS 10

static bool fail_unknown_name(const char *name, struct error *error)
{
    struct path_list programs = {0};
    struct buffer names = {0};
    char *folder = installed_path(BUNDLED_FOLDER, error);
    bool listed = folder && file_list(folder, &programs, error);
    for (size_t i = 0; i < programs.count; i++) {
        const char *program = path_name(programs.paths[i]);
        if (text_ends_with(program, REPLAY_ENDING))
            buffer_print(&names, "%s%.*s", names.size ? ", " : "",
                         (int)(strlen(program) - strlen(REPLAY_ENDING)), program);
    }
    if (listed)
        fail(error, "unknown target \"%s\"; there are: %s", name, buffer_text(&names));
    buffer_free(&names);
    path_list_free(&programs);
    free(folder);
    return false;
}

char *target_program(const struct target *target, const char *engine, struct error *error)
{
    bool bundled = !strchr(target->name, '/');
    char *name = text_format("%s%s-%s", bundled ? BUNDLED_FOLDER "/" : "", target->name, engine);
    char *path = bundled ? installed_path(name, error) : realpath(name, NULL);
    if (!path && !bundled)
        fail_unsupported(error, "%s: %s", name, strerror(errno));
    free(name);
    return path;
}

bool target_choose(struct target *target, const char *name, const char *defects,
                   const char *conditions, struct error *error)
{
    *target = (struct target){.name = text_copy(name),
                              .defects = defects && *defects ? text_copy(defects) : NULL,
                              .input_seconds = DEFAULT_INPUT_SECONDS};
    char *program = target_program(target, "replay", error);
    bool bundled = !strchr(name, '/');
    if (!program && bundled)
        return fail_unknown_name(name, error);
    if (!program && file_exists(name))
        return fail_unsupported(error, "%s: a target of your own is not supported yet", name);
    if (!program)
        return fail(error, "%s: there is no such target", name);
    if (!bundled && text_ends_with(program, REPLAY_ENDING)) {
        free(target->name);
        target->name = text_format("%.*s", (int)(strlen(program) - strlen(REPLAY_ENDING)), program);
    }
    free(program);
    return !conditions || (target->conditions = realpath(conditions, NULL)) ||
           fail_errno(error, "%s: cannot open the conditions", conditions);
}

void target_free(struct target *target)
{
    free(target->name);
    free(target->defects);
    free(target->conditions);
    *target = (struct target){0};
}

json_t *target_to_json(const struct target *target)
{
    return json_pack("{so so so}", "target", json_text(target->name), "defects",
                     json_text(target->defects), "conditions", json_text(target->conditions));
}

// Many who work with CUDA have the toolkit's runtime on this path, which outranks a RUNPATH.
static void prefer_virtual_gpu(struct path_list *changes)
{
    struct error ignored;
    const char *folders = getenv("LD_LIBRARY_PATH");
    char *own = folders && *folders ? installed_path("lib/quench", &ignored) : NULL;
    if (own)
        path_list_add(changes, "LD_LIBRARY_PATH=%s:%s", own, folders);
    free(own);
}

void target_environment(const struct target *target, const char *channel_folder,
                        struct path_list *changes)
{
    const char *const settings[][2] = {
        {CHANNEL_VARIABLE, channel_folder},
        {DEFECTS_VARIABLE, target->defects},
        {CONDITIONS_VARIABLE, target->conditions},
        {JOURNAL_VARIABLE, NULL},
        {"ASAN_OPTIONS", HOST_CRASH_OPTIONS},
        {"UBSAN_OPTIONS", HOST_CRASH_OPTIONS},
        {"LSAN_OPTIONS", NULL},
        // The C library's report of a failed assertion is read in English.
        {"LC_ALL", "C"},
    };
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        path_list_add(changes, "%s%s%s", settings[i][0], settings[i][1] ? "=" : "",
                      settings[i][1] ? settings[i][1] : "");
    prefer_virtual_gpu(changes);
}

static uint64_t resident_bytes(int process)
{
    char *path = text_format("/proc/%d/statm", process);
    char *sizes = file_read_tail(path, 256);
    uint64_t pages = strtoull(sizes + strcspn(sizes, " "), NULL, 10);
    free(sizes);
    free(path);
    return pages * (uint64_t)sysconf(_SC_PAGESIZE);
}

void target_watch(const struct target *target, struct channel *channel)
{
    struct channel_state *state = channel->state;
    double started = state->started, seconds = monotonic_seconds() - started;
    int process = state->process;
    if (started == 0 || process <= 1)
        return;
    if (state->overrun != OVERRUN_NONE) {
        if (seconds > target->input_seconds + GRACE_SECONDS)
            kill(process, SIGKILL);
        return;
    }
    bool slow = seconds > target->input_seconds;
    if ((slow || resident_bytes(process) > MEMORY_LIMIT) && state->started == started) {
        state->overrun = slow ? OVERRUN_TIME : OVERRUN_MEMORY;
        kill(process, SIGABRT);
    }
}

bool target_check(const struct channel *channel, struct error *error)
{
    if (channel->state->failure.status == EXIT_CLEAN)
        return true;
    *error = channel->state->failure;
    error->message[sizeof error->message - 1] = 0;
    return false;
}

static void append_word(struct buffer *command, const char *word)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,/:@";
    const char *quote = *word && !word[strspn(word, plain)] ? "" : "'";
    buffer_print(command, "%s%s", command->size ? " " : "", quote);
    for (; *word; word++)
        buffer_print(command, *word == '\'' ? "'\\%c'" : "%c", *word);
    buffer_print(command, "%s", quote);
}

char *target_replay_command(const struct target *target, const char *input)
{
    struct buffer command = {0};
    append_word(&command, program_invocation_name);
    append_word(&command, "replay");
    append_word(&command, target->name);
    if (target->defects) {
        append_word(&command, "--defects");
        append_word(&command, target->defects);
    }
    if (target->conditions) {
        append_word(&command, "--conditions");
        append_word(&command, target->conditions);
    }
    char *path = text_format("%s%s", *input == '-' ? "./" : "", input);
    append_word(&command, path);
    free(path);
    return buffer_take_text(&command);
}
