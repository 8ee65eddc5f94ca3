// The harness with no engine. Alone, it runs the cases named on its command line. Under the quench
// command it serves: it runs the channel's input.case whenever it is asked to.
#include "core/memory.h"
#include "core/text.h"
#include "targets/harness.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

static _Noreturn void serve(struct channel *channel)
{
    // Standard output is the command's report; what kernels print goes beside it.
    dup2(STDERR_FILENO, STDOUT_FILENO);
    char *path = text_format("%s/input.case", channel->folder);
    for (;;) {
        fflush(stdout);
        sem_post(&channel->state->ready);
        TEMP_FAILURE_RETRY(sem_wait(&channel->state->request));
        harness_replay(path);
    }
}

int main(int argument_count, char **arguments)
{
    if (!getenv(CHANNEL_VARIABLE) && (argument_count < 2 || *arguments[1] == '-')) {
        text_print(stderr,
                   "Usage: [" DEFECTS_VARIABLE "=LIST] [" CONDITIONS_VARIABLE "=DIR] %s CASE...\n",
                   arguments[0]);
        return EXIT_BAD_INPUT;
    }
    harness_start();
    if (harness_channel())
        serve(harness_channel());

    enum harness_outcome worst = OUTCOME_CLEAN;
    for (int i = 1; i < argument_count; i++) {
        enum harness_outcome outcome = harness_replay(arguments[i]);
        if (outcome == OUTCOME_CLEAN)
            text_print(stderr, "%s: nothing found\n", arguments[i]);
        worst = MAX(worst, outcome);
    }
    if (worst == OUTCOME_REFUSED)
        return EXIT_UNSUPPORTED;
    return worst == OUTCOME_CLEAN ? EXIT_CLEAN : EXIT_FINDINGS;
}
