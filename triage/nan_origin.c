#include "triage/nan_origin.h"

#include "core/interrupt.h"
#include "core/text.h"
#include "triage/inputs.h"

#include <string.h>

static bool run(struct nan_tracer *tracer, const struct input *input,
                const struct environment *environment, struct verdict *verdict)
{
    struct input varied = {0};
    struct error error;
    bool done = input_vary(input, environment, &varied, &error) &&
                runner_run(&tracer->runner, &varied, verdict, &error);
    if (!done && !interrupt_pending())
        text_print(stderr, "quench: could not look for a NaN behind the finding: %s\n",
                   error.message);
    buffer_free(&varied.bytes);
    return done;
}

static bool same_event(const struct finding *a, const struct finding *b)
{
    return strcmp(a->event ? a->event : "", b->event ? b->event : "") == 0;
}

static const struct finding *find_again(const struct verdict *verdict, const struct finding *wanted)
{
    for (size_t i = 0; i < verdict->finding_count; i++)
        if (strcmp(verdict->findings[i].signature, wanted->signature) == 0 &&
            same_event(&verdict->findings[i], wanted))
            return &verdict->findings[i];
    return NULL;
}

// Another error may end the input before it has come to the place in question.
static bool was_cut_short(const struct verdict *verdict, const struct verdict *original,
                          const struct finding *wanted)
{
    for (size_t i = 0; i < verdict->finding_count; i++)
        if (verdict->findings[i].severity == SEVERITY_ERROR &&
            (verdict->events < original->events || same_event(&verdict->findings[i], wanted)))
            return true;
    return false;
}

static void try_without_fusing(struct nan_tracer *tracer, const struct input *input,
                               struct environment environment, const struct verdict *fused,
                               struct finding *finding)
{
    struct verdict unfused = {0};
    environment.fusing = FUSING_NONE;
    if (run(tracer, input, &environment, &unfused)) {
        bool stays = find_again(&unfused, finding);
        if (stays || !was_cut_short(&unfused, fused, finding))
            json_object_set_new(finding->nan_origin, "needs_fusing", json_boolean(!stays));
    }
    verdict_free(&unfused);
}

static bool may_have_origin(const struct finding *finding)
{
    return (finding->kind == KIND_ASSERT || finding->kind == KIND_NAN) && finding->device &&
           strcmp(finding->device, "virtual") == 0;
}

void nan_tracer_explain(struct nan_tracer *tracer, const struct target *target,
                        const struct input *input, const struct environment *environment,
                        struct finding *finding)
{
    if (!may_have_origin(finding))
        return;
    if (!tracer->runner.target) {
        // The other checks only watch, and would make the kernels slow to compile.
        tracer->target = *target;
        tracer->target.checks &= CHECK_BIT(CHECK_BOUNDS) | CHECK_BIT(CHECK_HANG);
        tracer->target.checks |= CHECK_BIT(CHECK_NAN);
        tracer->runner = (struct runner){.target = &tracer->target, .tend = runner_tend_nothing};
    }
    struct verdict traced = {0};
    const struct finding *again =
        run(tracer, input, environment, &traced) ? find_again(&traced, finding) : NULL;
    if (again && again->nan_origin) {
        json_decref(finding->nan_origin);
        finding->nan_origin = json_deep_copy(again->nan_origin);
        if (environment->fusing == FUSING_NONE)
            json_object_set_new(finding->nan_origin, "needs_fusing", json_false());
        else
            try_without_fusing(tracer, input, *environment, &traced, finding);
    }
    verdict_free(&traced);
}

void nan_tracer_close(struct nan_tracer *tracer)
{
    runner_close(&tracer->runner);
}
