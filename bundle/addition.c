#include "bundle/addition.h"

#include "bundle/audit.h"
#include "bundle/binary.h"
#include "core/control.h"
#include "core/memory.h"
#include "core/stock.h"
#include "core/text.h"
#include "triage/carried.h"
#include "triage/obstacles.h"
#include "triage/runner.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define FILE_LIMIT ((size_t)4 << 30)
#define LISTING_LIMIT ((size_t)1 << 20)
#define LISTING_SECONDS 60

// A file that is to go in, with the libraries that neither glibc nor the bundle has.
struct load {
    const char *file;
    char *home;
    struct path_list libraries;
};

// ldd prints "\tNAME => PATH (ADDRESS)" for each that it finds. The audit names the others.
static void take_listed(char *listing, const struct path_list *own, struct path_list *libraries)
{
    while (listing) {
        char *line = strsep(&listing, "\n"), *arrow = strstr(line, " => ");
        char *address = strrchr(line, '(');
        if (!arrow || !address || address < arrow)
            continue;
        *arrow = address[-1] = 0;
        const char *name = line + strspn(line, " \t");
        if (!audit_is_of_glibc(name) && !audit_find_library(own, name) &&
            !audit_find_library(libraries, name))
            path_list_add(libraries, "%s", arrow + strlen(" => "));
    }
}

static bool list_libraries(const char *file, const struct path_list *own,
                           struct path_list *libraries, struct error *error)
{
    char *folder = file_make_temporary_folder(error);
    if (!folder)
        return false;
    char *output = path_join(folder, "libraries");
    struct process process;
    struct process_settings settings = {.arguments = (const char *[]){"ldd", file, NULL},
                                        .environment = (const char *[]){"LD_PRELOAD", NULL},
                                        .output = output,
                                        .errors = "/dev/null"};
    bool done = process_run(&settings, LISTING_SECONDS, &process, error);
    char *listing = file_read_tail(output, LISTING_LIMIT);
    take_listed(listing, own, libraries);
    file_remove(folder, &(struct error){0});
    free(listing);
    free(output);
    free(folder);
    return done;
}

static void inspect(const char *file, const struct path_list *available, struct path_list *problems)
{
    char *obstacle = obstacle_in(file);
    if (obstacle)
        *APPEND(problems->paths, problems->count) = obstacle;
    audit_file(file, available, problems);
}

// Only what was added has a folder of libraries, be it empty.
static bool may_replace(const char *home, struct error *error)
{
    char *folder = text_format("%s" CARRIED_ENDING, home);
    bool may = !file_exists(home) || file_is_folder(folder) ||
               fail(error, "%s came with the bundle; give yours another name", home);
    free(folder);
    return may;
}

static bool prepare(const char *root, struct load *load, const struct path_list *plugins,
                    struct path_list *problems, struct error *error)
{
    struct path_list available = {0}, *libraries = &load->libraries;
    audit_list_own_libraries(root, &available);
    for (size_t i = 0; i < plugins->count; i++)
        path_list_add(libraries, "%s", plugins->paths[i]);
    bool done =
        may_replace(load->home, error) && list_libraries(load->file, &available, libraries, error);
    for (size_t i = 0; done && i < plugins->count; i++)
        done = list_libraries(plugins->paths[i], &available, libraries, error);
    for (size_t i = 0; i < libraries->count; i++)
        path_list_add(&available, "%s", libraries->paths[i]);
    for (size_t i = 0; done && i <= libraries->count; i++)
        inspect(i ? libraries->paths[i - 1] : load->file, &available, problems);
    path_list_free(&available);
    return done && (!problems->count || fail_unsupported(error,
                                                         "%s would not run on a node, and "
                                                         "was not added",
                                                         load->file));
}

static bool copy_file(const char *from, const char *to, struct error *error)
{
    struct buffer content = {0};
    mode_t mask = umask(0);
    umask(mask);
    bool done = file_read(from, FILE_LIMIT, &content, error) &&
                file_write(to, content.bytes, content.size, error) &&
                (chmod(to, 0777 & ~mask) == 0 || fail_errno(error, "%s: cannot write", to));
    buffer_free(&content);
    return done;
}

// The libraries are gathered aside first: they may be the very ones that they replace.
static bool carry(const struct load *load, struct error *error)
{
    char *folder = text_format("%s" CARRIED_ENDING, load->home), *draft = path_of_draft(folder);
    bool done = file_make_folder(draft, error);
    for (size_t i = 0; done && i < load->libraries.count; i++) {
        char *to = path_join(draft, path_name(load->libraries.paths[i]));
        done = copy_file(load->libraries.paths[i], to, error);
        free(to);
    }
    done = done && file_remove(folder, error) &&
           (rename(draft, folder) == 0 || fail_errno(error, "%s: cannot write", folder)) &&
           copy_file(load->file, load->home, error);
    file_remove(draft, &(struct error){0});
    free(draft);
    free(folder);
    return done;
}

static bool load_kernels(const struct target *target, struct error *error)
{
    struct runner runner;
    bool done = runner_open(&runner, target, error);
    runner_close(&runner);
    return done;
}

// A target loads its kernels as it starts, and a program before its main. Under `run --schedule` a
// program takes other translations.
static bool stock(const struct addition *addition, struct error *error)
{
    struct buffer preload = {0};
    for (size_t i = 0; i < addition->plugins.count; i++)
        buffer_print(&preload, "%s%s", i ? ":" : "", addition->plugins.paths[i]);
    setenv("LD_PRELOAD", buffer_text(&preload), true);
    buffer_free(&preload);
    setenv(STOCK_VARIABLE, addition->only_its_checks ? "1" : STOCK_ALL, true);
    setenv(SCHEDULE_VARIABLE, "0", true);
    bool done = load_kernels(&addition->target, error);
    setenv(SCHEDULE_VARIABLE, "1", true);
    return done && (!addition->target.program.count || load_kernels(&addition->target, error));
}

static char *home_in(const char *root, const char *folder, const struct target *target)
{
    const char *name = path_name(target->name);
    bool has_ending = target->program.count || text_ends_with(name, TARGET_ENDING);
    return text_format("%s/lib/quench/%s/%s%s", root, folder, name,
                       has_ending ? "" : TARGET_ENDING);
}

// A second build that is left over from an earlier target of this name would be compared with.
static bool carry_serial(const struct load *serial, struct error *error)
{
    char *folder = text_format("%s" CARRIED_ENDING, serial->home);
    bool done = serial->file ? carry(serial, error)
                             : file_remove(serial->home, error) && file_remove(folder, error);
    free(folder);
    return done;
}

bool addition_make(const char *root, struct addition *addition, struct error *error)
{
    const struct target *target = &addition->target;
    if (target_is_bundled(target))
        return stock(addition, error);
    bool is_program = target->program.count;
    addition->home = home_in(root, is_program ? "programs" : "targets", target);
    struct load own = {.file = target->name, .home = addition->home};
    struct load serial = {.file = target->serial, .home = home_in(root, "serial", target)};
    struct path_list *problems = &addition->problems;
    bool done = prepare(root, &own, &addition->plugins, problems, error) &&
                (!serial.file || prepare(root, &serial, &(struct path_list){0}, problems, error)) &&
                stock(addition, error) && carry(&own, error) &&
                (is_program || carry_serial(&serial, error));
    path_list_free(&own.libraries);
    path_list_free(&serial.libraries);
    free(serial.home);
    return done;
}
