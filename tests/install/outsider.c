#include "tests/install/outsider.h"

#include "core/file.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define HIDING "bash", (SOURCE_FOLDER "/tests/install/outsider.sh"), SOURCE_FOLDER, BUILD_FOLDER

int outsider_install(void **state)
{
    umask(022);
    assert_status(RUN(CMAKE, "--install", BUILD_FOLDER, "--prefix", scratch_path("first")), 0);
    return rename(scratch_path("first"), scratch_path("prefix")) || chmod(scratch_path(""), 0755) ||
           mkdir(scratch_path("home"), 0755) || chdir(scratch_path("home"));
}

static struct outcome run_after(const char *const *first, const char *const *rest)
{
    struct path_list words = {0};
    for (; *first; first++)
        path_list_add(&words, "%s", *first);
    for (; *rest; rest++)
        path_list_add(&words, "%s", *rest);
    struct outcome outcome = run_program(path_list_words(&words), NULL);
    path_list_free(&words);
    return outcome;
}

struct outcome outsider_run(const char *const *command)
{
    if (RUN("unshare", "--mount", geteuid() ? "--map-root-user" : "--", "true").status != 0) {
        print_message("skipped: this system allows no private mounts\n");
        skip();
    }
    return run_after(LIST(HIDING, scratch_path("home"), NVCC), command);
}

static const json_t *take_report(struct outcome outcome)
{
    assert_status(outcome, 1);
    const json_t *report = printed_json(RUN("cat", "report.json"), 0);
    assert_int_equal(unlink("report.json"), 0);
    return report;
}

const json_t *assert_same_findings(const char *const *words)
{
    const json_t *theirs = take_report(outsider_run(words));
    const char *path = kept_format("PATH=%s/bin:%s", BUILD_FOLDER, getenv("PATH"));
    const json_t *ours = take_report(run_after(LIST("env", path), words));
    assert_int_equal(item_count(theirs, "findings"), item_count(ours, "findings"));
    for (size_t i = 0; i < item_count(ours, "findings"); i++)
        signed_item(theirs, "findings", json_get_text(item_at(ours, "findings", i), "signature"));
    return theirs;
}
