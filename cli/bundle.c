#include "bundle/addition.h"
#include "bundle/audit.h"
#include "bundle/binary.h"
#include "cli/policy_options.h"
#include "core/json.h"
#include "core/memory.h"
#include "core/process.h"
#include "core/stock.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static char *find_root(struct error *error)
{
    if (!installation_is_bundle()) {
        fail_unsupported(error, "this quench is not in a bundle. ./dev bundle makes one; run the "
                                "bin/quench in there");
        return NULL;
    }
    char *within = installed_path(".", error), *root = within ? realpath(within, NULL) : NULL;
    free(within);
    return root;
}

static void print_problems(const struct path_list *problems)
{
    for (size_t i = 0; i < problems->count; i++)
        text_print(stderr, "quench: %s\n", problems->paths[i]);
}

static bool choose(const struct arguments *arguments, struct target *target, struct error *error)
{
    const char *serial = option_text(arguments, "serial");
    if (!target_choose(target, option_text(arguments, "add"), NULL,
                       option_text(arguments, "conditions"), error) ||
        !checks_from_arguments(arguments, &target->checks, error))
        return false;
    if (target_is_bundled(target))
        return !(serial || option_given(arguments, "plugin")) ||
               fail(error, "%s is in the bundle already; give the path of a file", target->name);
    struct binary binary;
    bool done = binary_read(target->name, &binary, error);
    if (binary.is_program)
        path_list_add(&target->program, "%s", target->name);
    done = done && (!serial || !binary.is_program ||
                    fail(error, "add the second build of a program as a program of its own"));
    binary_free(&binary);
    return done && (!serial || target_choose_serial(target, serial, error));
}

static bool add(const struct arguments *arguments, const char *root, struct error *error)
{
    struct addition addition = {.only_its_checks = option_given(arguments, "check")};
    const char *plugin;
    for (size_t i = 0; (plugin = option_text_at(arguments, "plugin", i)); i++)
        *APPEND(addition.plugins.paths, addition.plugins.count) = path_absolute(plugin);
    bool done = choose(arguments, &addition.target, error) && addition_make(root, &addition, error);
    print_problems(&addition.problems);
    if (done && addition.home)
        text_print(stderr, "quench: added %s\n", addition.home);
    target_free(&addition.target);
    path_list_free(&addition.plugins);
    path_list_free(&addition.problems);
    free(addition.home);
    return done;
}

static json_t *audit_to_json(const struct audit *audit)
{
    json_t *problems = json_array();
    for (size_t i = 0; i < audit->problems.count; i++)
        json_array_append_new(problems, json_text(audit->problems.paths[i]));
    return json_pack("{ss sI sI sI so}", "glibc", OLDEST_GLIBC, "bytes", (json_int_t)audit->bytes,
                     "binaries", (json_int_t)audit->binaries, "kernels", (json_int_t)audit->kernels,
                     "problems", problems);
}

static bool check(const struct arguments *arguments, const char *root, struct error *error)
{
    uint64_t size_limit = UINT64_MAX;
    if (!option_size(arguments, "max-size", &size_limit, error))
        return false;
    struct audit audit = audit_bundle(root);
    if (audit.bytes >= size_limit)
        path_list_add(&audit.problems, "%s has %zu bytes, and must stay under %" PRIu64, root,
                      audit.bytes, size_limit);
    print_problems(&audit.problems);
    bool done = report_json(arguments, audit_to_json(&audit), error) &&
                (!audit.problems.count || fail_unsupported(error, "the bundle has %zu problem%s",
                                                           COUNTED(audit.problems.count)));
    if (done && report_wants_text(arguments))
        text_print(stdout,
                   "%s: %.1f MB. Its %zu ELF files, %zu of them compiled kernels, need only "
                   "glibc " OLDEST_GLIBC ".\n",
                   root, (double)audit.bytes / 1e6, audit.binaries, audit.kernels);
    path_list_free(&audit.problems);
    return done;
}

static bool check_options(const struct arguments *arguments, bool adds, struct error *error)
{
    static const struct {
        const char *name;
        bool of_adding;
    } uses[] = {{"plugin", true}, {"serial", true},    {"conditions", true},
                {"check", true},  {"max-size", false}, {"json", false}};
    for (size_t i = 0; i < COUNT_OF(uses); i++)
        if (option_given(arguments, uses[i].name) && uses[i].of_adding != adds)
            return fail(error, "--%s %s with --add", uses[i].name, adds ? "does not go" : "goes");
    return true;
}

static int run(const struct arguments *arguments)
{
    struct error error;
    char *root = NULL;
    bool adds = option_given(arguments, "add");
    bool done = check_options(arguments, adds, &error) && (root = find_root(&error)) &&
                (adds ? add : check)(arguments, root, &error);
    free(root);
    return done ? EXIT_CLEAN : error_report(&error);
}

static const struct command_option options[] = {
    {.name = "add", .value = "TARGET", .help = "put this target or program in, or renew it"},
    {.name = "plugin", .value = "FILE", .help = "and a library that it opens", .repeatable = true},
    {.name = "serial", .value = "PATH", .help = "and the same code built for the CPU"},
    {.name = "conditions", .value = "DIR", .help = "for a target that needs them to start"},
    {.name = "check", .value = "LIST", .help = "compile its kernels for just this set of checks"},
    {.name = "max-size", .value = "SIZE", .help = "fail unless the bundle is smaller"},
    JSON_OPTION,
    {0}};

const struct command bundle_command = {
    .name = "bundle",
    .operands = "",
    .summary = "Check the bundle that this command is part of, or add your own target to it",
    .details =
        "A bundle is one folder for machines with no packages and no compiler; ./dev bundle makes\n"
        "it. The check is that each file needs only the bundle and glibc " OLDEST_GLIBC ".\n"
        "--add takes clang. It copies TARGET and its libraries, and compiles its kernels for the\n"
        "checks all, none and nan. For another set, add it again with --check.\n",
    .example = "quench bundle --add ./my_target.so",
    .options = options,
    .run = run,
};
