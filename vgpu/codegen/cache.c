#include "vgpu/codegen/cache.h"

#include "core/file.h"
#include "core/memory.h"
#include "core/process.h"
#include "core/text.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

struct job {
    struct compilation *compilation;
    char *source, *draft, *log;
    struct process compiler;
};

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static const char *compiler(void)
{
    return variable("QUENCH_CLANG") ? variable("QUENCH_CLANG") : "clang";
}

// A named level, not -march=native, so that like machines can share a cache.
static const char *processor_flag(void)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
        __builtin_cpu_supports("bmi2"))
        return "-march=x86-64-v3";
#endif
    return "-mtune=generic";
}

static char *folder_name(void)
{
    if (variable("QUENCH_CACHE"))
        return text_copy(variable("QUENCH_CACHE"));
    if (variable("XDG_CACHE_HOME"))
        return text_format("%s/quench", variable("XDG_CACHE_HOME"));
    if (variable("HOME"))
        return text_format("%s/.cache/quench", variable("HOME"));
    return text_format("/tmp/quench-cache-%u", getuid());
}

// What lies in the folder gets executed, so nobody else may be able to write there.
static bool open_folder(const char *folder, struct error *error)
{
    struct stat status;
    if (!file_is_folder(folder) && (!file_make_folder(folder, error) || chmod(folder, 0700) != 0))
        return fail_unsupported(error, "%s: cannot make the kernel cache; set QUENCH_CACHE",
                                folder);
    if (stat(folder, &status) != 0 || status.st_uid != geteuid() || status.st_mode & S_IWOTH)
        return fail_unsupported(error,
                                "%s: the kernel cache belongs to another user, or is open "
                                "to all; set QUENCH_CACHE",
                                folder);
    return true;
}

static char *library_path(const char *folder, const struct compilation *compilation)
{
    const struct ptx_module *module = compilation->module;
    struct buffer key = {0};
    XXH128_hash_t hash = XXH3_128bits(module->text, strlen(module->text));
    buffer_append(&key, &hash, sizeof hash);
    buffer_print(&key, "%s %s %s %s %d %d ", translator_identity, compiler(), processor_flag(),
                 compilation->kernel->name, compilation->options.fuse,
                 compilation->options.preempt);
    // A translation made without its source knows no statements, and is not kept for good.
    for (size_t i = 0; i < module->file_count; i++)
        buffer_print(&key, "%d", file_exists(module->files[i].path));
    hash = XXH3_128bits(key.bytes, key.size);
    buffer_free(&key);
    return text_format("%s/%016" PRIx64 "%016" PRIx64 ".so", folder, hash.high64, hash.low64);
}

static bool start_job(struct job *job)
{
    struct compilation *compilation = job->compilation;
    job->draft = text_format("%s.%d", compilation->library, getpid());
    job->source = text_format("%s.c", job->draft);
    job->log = text_format("%s.log", job->draft);
    const char *const arguments[] = {compiler(),
                                     "-std=gnu17",
                                     "-O2",
                                     processor_flag(),
                                     "-ffp-contract=off",
                                     "-fno-math-errno",
                                     "-fno-strict-aliasing",
                                     "-fno-vectorize",
                                     "-fno-slp-vectorize",
                                     "-fno-unroll-loops",
                                     "-ffreestanding",
                                     "-w",
                                     "-fPIC",
                                     "-shared",
                                     "-nostdlib",
                                     "-Wl,-Bsymbolic",
                                     "-o",
                                     job->draft,
                                     job->source,
                                     "-l:libm.so.6",
                                     "-l:libc.so.6",
                                     NULL};
    struct process_settings settings = {.arguments = arguments,
                                        .environment = (const char *[]){"LD_PRELOAD", NULL},
                                        .input = "/dev/null",
                                        .output = job->log,
                                        .errors = job->log};
    struct buffer source = {0};
    struct error *error = &compilation->error;
    bool started = translate_kernel(compilation->module, compilation->kernel, compilation->options,
                                    &source, error) &&
                   file_write(job->source, source.bytes, source.size, error) &&
                   (process_start(&settings, &job->compiler, error) ||
                    fail_within(error, "kernels are compiled with clang"));
    buffer_free(&source);
    return started;
}

// The library takes its name only once it is whole and on disk.
static bool finish_job(struct job *job)
{
    struct error *error = &job->compilation->error;
    process_wait(&job->compiler, NO_TIME_LIMIT);
    int draft = job->compiler.status == 0 ? open(job->draft, O_RDONLY | O_CLOEXEC) : -1;
    if (draft < 0) {
        struct buffer log = {0};
        file_read(job->log, 1 << 24, &log, error);
        fail(error, "%s failed on its translation: %.600s", compiler(), buffer_text(&log));
        buffer_free(&log);
        return false;
    }
    bool kept = (fsync(draft) == 0 && rename(job->draft, job->compilation->library) == 0) ||
                fail_errno(error, "%s: cannot write", job->compilation->library);
    close(draft);
    return kept;
}

static void end_job(struct job *job)
{
    struct compilation *compilation = job->compilation;
    if (!compilation)
        return;
    if (!job->compiler.id || !finish_job(job)) {
        compilation->error.status = EXIT_UNSUPPORTED;
        free(compilation->library);
        compilation->library = NULL;
    }
    char *paths[] = {job->draft, job->log, job->source};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        if (paths[i] != job->source || !variable("QUENCH_KEEP_TRANSLATIONS"))
            unlink(paths[i]);
        free(paths[i]);
    }
    *job = (struct job){0};
}

static struct job *idle_job(struct job *jobs, size_t count)
{
    for (size_t i = 0;; i = (i + 1) % count)
        if (!jobs[i].compiler.id || process_wait(&jobs[i].compiler, 0.005)) {
            end_job(&jobs[i]);
            return &jobs[i];
        }
}

static void compile_missing(const char *folder, struct compilation *compilations, size_t count)
{
    // Workers that start together would all compile the same kernels. Nothing else needs the lock.
    int lock = open(folder, O_RDONLY | O_CLOEXEC);
    if (lock >= 0)
        flock(lock, LOCK_EX);
    cpu_set_t cores;
    size_t job_count =
        sched_getaffinity(0, sizeof cores, &cores) == 0 ? (size_t)CPU_COUNT(&cores) : 1;
    struct job *jobs = memory_allocate(job_count, sizeof *jobs);
    for (size_t i = 0; i < count; i++) {
        bool repeated = false;
        for (size_t j = 0; j < job_count; j++)
            repeated |= jobs[j].compilation &&
                        strcmp(jobs[j].compilation->library, compilations[i].library) == 0;
        if (repeated || file_exists(compilations[i].library))
            continue;
        struct job *job = idle_job(jobs, job_count);
        job->compilation = &compilations[i];
        if (!start_job(job))
            end_job(job);
    }
    for (size_t i = 0; i < job_count; i++)
        end_job(&jobs[i]);
    free(jobs);
    if (lock >= 0)
        close(lock);
}

void cache_obtain(struct compilation *compilations, size_t count)
{
    char *folder = folder_name();
    bool missing = false;
    for (size_t i = 0; i < count; i++) {
        if (!open_folder(folder, &compilations[i].error)) {
            compilations[i].library = NULL;
            continue;
        }
        compilations[i].library = library_path(folder, &compilations[i]);
        missing |= !file_exists(compilations[i].library);
    }
    if (missing)
        compile_missing(folder, compilations, count);
    free(folder);
}
