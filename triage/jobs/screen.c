#include "triage/jobs/screen.h"

#include "core/memory.h"

#include <stdlib.h>

// Once a candidate has shown it, the rest are not worth another start.
bool job_screen(struct runner *runner, const struct finding *goal, struct screening *screening,
                struct error *error)
{
    size_t count = screening->count, settled = 0;
    struct verdict *verdicts = memory_allocate(count, sizeof *verdicts);
    bool done = true, shown = false;
    for (size_t next = 0; done && !shown && next < count; screening->tried = next) {
        done = framework_advance(runner, screening->is_exact ? RIGOUR_EXACT : RIGOUR_SCREENING,
                                 screening->candidates + next, count - next, verdicts + next,
                                 &settled, error);
        size_t doubt = screening->is_exact ? 0 : runner->framework->doubt;
        for (; done && settled; settled--, next++) {
            for (size_t i = 0; i < verdicts[next].finding_count; i++) {
                if (!finding_is_like(&verdicts[next].findings[i], goal))
                    continue;
                shown = true;
                for (size_t near = next - MIN(next, doubt); near <= next; near++)
                    screening->may_show[near] = true;
            }
        }
    }
    for (size_t i = 0; i < count; i++)
        verdict_free(&verdicts[i]);
    free(verdicts);
    return done;
}
