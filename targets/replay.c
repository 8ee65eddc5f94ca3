// The harness with no engine. Alone, it runs the files named on its command line. Under the quench
// command it serves: it runs the channel's input whenever it is asked to.
#include "core/json.h"
#include "core/memory.h"
#include "core/text.h"
#include "targets/harness.h"
#include "targets/host_features.h"

#include <stdlib.h>
#include <string.h>

// Nothing is mutated here, but a target that names this must still load.
size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t capacity)
{
    (void)bytes, (void)capacity;
    return size;
}

static _Noreturn void serve(void)
{
    while (!harness_is_spent()) {
        const char *path = flight_wait_for_request();
        host_features_begin();
        harness_replay(path);
        host_features_end();
    }
    fflush(stdout);
    _Exit(EXIT_FINDINGS);
}

static json_t *describe_defects(void)
{
    struct library library;
    struct error error;
    if (!library_load(&library, &error))
        return json_pack("{so si}", "failure", json_text(error.message), "status", error.status);
    json_t *defects = json_array();
    const struct quench_defect *defect;
    for (size_t i = 0; library.defect && (defect = library.defect(i)) && defect->name; i++)
        json_array_append_new(defects, json_pack("{so so so ss}", "name", json_text(defect->name),
                                                 "restores", json_text(defect->restores), "thread",
                                                 json_text(defect->thread), "basis",
                                                 defect->modelled ? "modelled" : "established"));
    return json_pack("{so}", "defects", defects);
}

static int list_defects(const char *path)
{
    struct error error;
    json_t *answer = describe_defects();
    bool written = json_write(answer, path, &error);
    json_decref(answer);
    return written ? EXIT_CLEAN : error_report(&error);
}

int main(int argument_count, char **arguments)
{
    if (argument_count == 3 && strcmp(arguments[1], LIST_DEFECTS_OPTION) == 0)
        return list_defects(arguments[2]);
    if (!getenv(CHANNEL_VARIABLE) && (argument_count < 2 || *arguments[1] == '-')) {
        text_print(stderr,
                   "Usage: [" TARGET_VARIABLE "=PATH] [" DEFECTS_VARIABLE
                   "=LIST] [" CONDITIONS_VARIABLE "=DIR] %s FILE...\n",
                   arguments[0]);
        return EXIT_BAD_INPUT;
    }
    harness_start();
    if (flight.channel)
        serve();

    enum outcome worst = OUTCOME_CLEAN;
    for (int i = 1; i < argument_count; i++) {
        if (harness_is_spent()) {
            text_print(stderr, "%s: not run: the target has no quench_target_reset\n",
                       arguments[i]);
            continue;
        }
        enum outcome outcome = harness_replay(arguments[i]);
        if (outcome == OUTCOME_CLEAN)
            text_print(stderr, "%s: nothing found\n", arguments[i]);
        worst = MAX(worst, outcome);
    }
    if (worst == OUTCOME_REFUSED)
        return EXIT_UNSUPPORTED;
    return worst == OUTCOME_CLEAN ? EXIT_CLEAN : EXIT_FINDINGS;
}
