#include "campaign/confirming.h"

#include "triage/goal.h"

// A hang of the host would take its whole limit, and a framework job its long start. Such a job's
// findings say by themselves whether they were confirmed (triage/jobs/confirm.h).
const char *confirming_choose(const struct ledger *ledger, const struct bucket *bucket)
{
    if (!bucket->untried || finding_is_host_hang(&bucket->finding) ||
        target_is_job(ledger->settings->target))
        return NULL;
    bool could_lead = bucket->reproduction != REPRODUCTION_SHOWN ||
                      (!bucket->minimal && file_size(bucket->untried) < bucket->reproducer_size);
    return could_lead ? bucket->untried : NULL;
}

bool confirming_take(struct ledger *ledger, struct runner runner, const struct bucket *bucket,
                     const struct input *reproducer, struct error *error)
{
    const struct observation goal = {.finding = bucket->finding, .proof = bucket->proof};
    struct experiment experiment = {0};
    struct input input;
    runner.target = ledger->settings->target;
    runner.wants_notes = goal.finding.severity == SEVERITY_NOTE;
    bool done = goal_input(&goal, reproducer, &input, error) &&
                goal_observe(&goal, true, &runner, &input, &experiment, error);
    runner_close(&runner);
    const struct observation *seen = done ? goal_find(&goal, &experiment) : NULL;
    struct finding finding = seen ? finding_copy(&seen->finding) : (struct finding){0};
    // No worker is tended meanwhile, so a hang waits for minimising.
    if (seen && !proof_strength(&goal.proof) && finding.kind != KIND_MISMATCH &&
        finding.kind != KIND_HANG)
        needs_find(&ledger->needs, &input, &finding, &(struct error){0});
    done = done && store_add_replay(bucket->untried, reproducer, seen ? &finding : NULL, error);
    finding_free(&finding);
    experiment_clear(&experiment);
    buffer_free(&input.bytes);
    return done;
}
