#include "cli/prerequisites.h"

#include "campaign/frd/contract.h"
#include "core/memory.h"
#include "core/stock.h"
#include "core/temporary.h"
#include "core/text.h"
#include "triage/gpu/sanitizer.h"
#include "triage/runner.h"
#include "triage/symbols.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define PROBE "lib/quench/probe.so"
#define ANSWER_SECONDS 60
#define ANSWER_LIMIT 4096
#define OLDEST_CUDA 12

static bool find_program(const char *name, struct buffer *found, struct error *error)
{
    char *path = process_find_program(name);
    bool present =
        path || fail(error, "%s is not %s", name, strchr(name, '/') ? "a program" : "in PATH");
    buffer_print(found, "%s", path ? path : "");
    free(path);
    return present;
}

// What the program prints for this option, to free(); NULL if it fails.
static char *ask(const char *program, const char *option, struct error *error)
{
    char *folder = file_make_temporary_folder(error);
    if (!folder)
        return NULL;
    char *path = path_join(folder, "answer");
    struct process process;
    struct process_settings settings = {.arguments = (const char *[]){program, option, NULL},
                                        .input = "/dev/null",
                                        .output = path,
                                        .errors = "/dev/null"};
    bool answered = process_run(&settings, ANSWER_SECONDS, &process, error) &&
                    (!process.status ||
                     fail(error, "%s %s ends with status %d", program, option, process.status));
    char *answer = answered ? file_read_tail(path, ANSWER_LIMIT) : NULL;
    file_remove(folder, &(struct error){0});
    free(path);
    free(folder);
    return answer;
}

// Finds the program, and the number that follows `mark` in what it says of its version.
static bool find_version(const char *program, const char *mark, long *major, struct buffer *found,
                         struct error *error)
{
    char *answer = find_program(program, found, error) ? ask(program, "--version", error) : NULL;
    const char *version = answer ? strstr(answer, mark) : NULL;
    if (version) {
        version += strlen(mark);
        *major = strtol(version, NULL, 10);
        buffer_print(found, ", version %.*s", (int)strspn(version, "0123456789."), version);
    } else if (answer) {
        fail(error, "%s --version does not say \"%s\"", program, mark);
    }
    free(answer);
    return version;
}

static bool check_parts(struct buffer *found, struct error *error)
{
    static const char *const parts[] = {
        "libcudart.so.12",   "libcudart.so.13",  "libcuda.so.1",       "libnvidia-ml.so.1",
        "quench-replay",     "quench-libfuzzer", "quench-afl",         "afl-mutator.so",
        "quench-program.so", "quench-job.so",    "libquench-faults.so"};
    char *engine = installed_path(FRD_ENGINE_PROGRAM, error);
    char *folder = engine ? installed_path("lib/quench", error) : NULL;
    bool whole = folder;
    for (size_t i = 0; whole && i < COUNT_OF(parts); i++) {
        char *path = path_join(folder, parts[i]);
        whole = access(path, R_OK) == 0 || fail_errno(error, "%s", path);
        free(path);
    }
    buffer_print(found, "%s", folder ? folder : "");
    free(folder);
    free(engine);
    return whole;
}

static bool check_temporary_folder(struct buffer *found, struct error *error)
{
    char *folder = file_make_temporary_folder(error);
    bool works = folder && file_remove(folder, error);
    buffer_print(found, "%s", temporary_parent());
    free(folder);
    return works;
}

static bool check_addresses(struct buffer *found, struct error *error)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
        return fail(error, "virtual memory is limited to %" PRIu64 " MiB",
                    (uint64_t)limit.rlim_cur >> 20);
    buffer_print(found, "no limit on virtual memory");
    return true;
}

static bool check_compiler(struct buffer *found, struct error *error)
{
    const char *chosen = getenv("QUENCH_CLANG");
    long major;
    return find_version(chosen && *chosen ? chosen : "clang", "clang version ", &major, found,
                        error);
}

// Starts the target, and runs an empty input if there is a verdict to fill.
static bool try_target(const char *name, struct verdict *verdict, struct error *error)
{
    struct target target;
    struct runner runner = {0};
    bool done = target_choose(&target, name, NULL, NULL, error) &&
                runner_open(&runner, &target, error) &&
                (!verdict || runner_run(&runner, &(struct input){0}, verdict, error));
    runner_close(&runner);
    target_free(&target);
    return done;
}

static bool try_probe(struct buffer *found, struct error *error)
{
    struct verdict verdict = {0};
    char *probe = installed_path(PROBE, error);
    bool done = probe && try_target(probe, &verdict, error);
    const struct finding *finding = verdict_error(&verdict);
    if (done && !(finding && finding->kind == KIND_OUT_OF_BOUNDS))
        done = fail(error, "a small kernel overruns its buffer, but the result is: %s",
                    finding ? finding->message : "nothing found");
    buffer_print(found, "it ran a small kernel and caught its overrun");
    verdict_free(&verdict);
    free(probe);
    return done;
}

// A bundle's node cannot compile the probe.
static bool try_stock(struct buffer *found, struct error *error)
{
    struct path_list names = {0};
    bool done = target_list_bundled(&names, error) &&
                (names.count || fail(error, "the bundle has no target")) &&
                try_target(names.paths[0], NULL, error);
    if (done)
        buffer_print(found, "it loaded the compiled kernels of %s", names.paths[0]);
    path_list_free(&names);
    return done;
}

static bool check_virtual_gpu(struct buffer *found, struct error *error)
{
    return (installation_is_bundle() ? try_stock : try_probe)(found, error);
}

static bool check_symbolizer(struct buffer *found, struct error *error)
{
    char *path = symbols_find_program();
    bool present = path || fail(error, "llvm-symbolizer is not in PATH");
    buffer_print(found, "%s", path ? path : "");
    free(path);
    return present;
}

static bool check_bundled_targets(struct buffer *found, struct error *error)
{
    struct path_list names = {0};
    bool present = target_list_bundled(&names, error) && (names.count || fail(error, "none"));
    for (size_t i = 0; i < names.count; i++)
        buffer_print(found, "%s%s", i ? ", " : "", names.paths[i]);
    path_list_free(&names);
    return present;
}

static bool check_nvcc(struct buffer *found, struct error *error)
{
    const char *chosen = getenv("CUDACXX");
    long major;
    return find_version(chosen && *chosen ? chosen : "nvcc", "release ", &major, found, error) &&
           (major >= OLDEST_CUDA || fail(error, "%s is too old", buffer_text(found)));
}

// A target is loaded into programs that hold the sanitizers' runtime of the clang that built them.
static bool check_host_compiler(struct buffer *found, struct error *error)
{
    long major;
    if (!find_version("clang++", "clang version ", &major, found, error))
        return false;
    if (major != __clang_major__)
        return fail(error, "%s is not the %d that built Quench", buffer_text(found),
                    __clang_major__);
    char *folder = ask("clang++", "--print-runtime-dir", error);
    if (!folder)
        return false;
    folder[strcspn(folder, "\n")] = 0;
    bool present =
        file_is_folder(folder) || fail(error, "clang's sanitizers are not in %s", folder);
    free(folder);
    return present;
}

static bool check_gpu(struct buffer *found, struct error *error)
{
    const struct chip *chip = chip_find(VENUE_GPU, error);
    if (chip)
        buffer_print(found, "%s, with %s", chip->name, chip->runtime);
    return chip;
}

static bool check_compute_sanitizer(struct buffer *found, struct error *error)
{
    buffer_print(found, "it is installed");
    return sanitizer_check(error);
}

const struct prerequisite prerequisites[] = {
    {"installation", REQUIRED, "everything",
     "install Quench again; move its folder only as a whole", .check = check_parts},
    {"temporary-folder", REQUIRED, "running targets", "set TMPDIR to a folder that you can write",
     .check = check_temporary_folder},
    {"address-space", REQUIRED, "the virtual GPU and ASan, which reserve terabytes and use little",
     "ulimit -v unlimited; in a batch job, limit resident memory only", .check = check_addresses},
    {"clang", REQUIRED_UNLESS_BUNDLE, "compiling kernels for the virtual GPU",
     "apt install clang, or dnf install clang; or name one in QUENCH_CLANG",
     .check = check_compiler},
    {"virtual-gpu", REQUIRED, "running kernels",
     "mend what is missing above; the cache, QUENCH_CACHE, must be yours and not mounted noexec",
     .check = check_virtual_gpu},
    {"symbolizer", REQUIRED, "telling crashes in host code apart",
     "apt install llvm, or dnf install llvm", .check = check_symbolizer},
    {"afl", REQUIRED_UNLESS_BUNDLE, "fuzz, unless it has --engine libfuzzer or --frd",
     "apt install afl++, or dnf install american-fuzzy-lop", .program = "afl-fuzz"},
    {"bundled-targets", OPTIONAL, "fuzzing the pipeline that comes with Quench",
     "build the target `installable`; with FetchContent, set QUENCH_BUNDLED_TARGETS",
     .check = check_bundled_targets},
    {"nvcc", OPTIONAL, "building your own CUDA code",
     "install CUDA 12 or 13, as with: conda install -c conda-forge cuda-nvcc cuda-cudart-dev",
     .check = check_nvcc},
    {"host-sanitizers", OPTIONAL, "coverage and ASan in the host code of your own target",
     "apt install clang libclang-rt-dev, or dnf install clang compiler-rt",
     .check = check_host_compiler},
    {"gpu", OPTIONAL, "--gpu; all else runs without one",
     "use a machine with NVIDIA's driver and runtime; " RUNTIME_VARIABLE " can name the latter",
     .check = check_gpu},
    {"compute-sanitizer", OPTIONAL, "--gpu with --sanitizer", "put the CUDA Toolkit's bin in PATH",
     .check = check_compute_sanitizer},
    {"slurm", OPTIONAL, "submit slurm", "use a login node of your cluster", .program = "sbatch"},
    {"htcondor", OPTIONAL, "submit htcondor", "use an access point of your pool",
     .program = "condor_submit"},
    {"lcov", OPTIONAL, "turning coverage into pages", "apt install lcov, or dnf install lcov",
     .program = "genhtml"},
    {0},
};

bool prerequisite_is_required(const struct prerequisite *prerequisite)
{
    return prerequisite->need == REQUIRED ||
           (prerequisite->need == REQUIRED_UNLESS_BUNDLE && !installation_is_bundle());
}

bool prerequisite_check(const struct prerequisite *prerequisite, struct buffer *found,
                        struct error *error)
{
    return prerequisite->check ? prerequisite->check(found, error)
                               : find_program(prerequisite->program, found, error);
}
