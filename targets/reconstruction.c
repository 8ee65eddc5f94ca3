// The bundled pipeline as a target, built once for each set of detectors.
#include "kernels/pipeline.h"
#include "targets/reconstruction_results.h"

#include <quench/target.h>
#include <stdio.h>
#include <string.h>

_Static_assert(QUENCH_PIXEL == PIPELINE_BIT(PIPELINE_PIXEL) &&
                   QUENCH_HCAL == PIPELINE_BIT(PIPELINE_HCAL) &&
                   QUENCH_ECAL == PIPELINE_BIT(PIPELINE_ECAL),
               "one set of detectors serves the mutators and the pipeline");

#define X(symbol, name, basis, thread, restores) \
    {name, restores, thread, DEFECT_##basis == DEFECT_MODELLED},
static const struct quench_defect all_defects[DEFECT_COUNT] = {DEFECTS(X)};
#undef X

// Those that have an effect here. Any other may be named too.
#define X(symbol, ...) | DEFECT_BIT(DEFECT_##symbol)
#define OF_DETECTOR(detector) (TARGET_DETECTORS & QUENCH_##detector ? 0 detector##_DEFECTS(X) : 0)
static const defect_set own_defects =
    OF_DETECTOR(PIXEL) | OF_DETECTOR(HCAL) | OF_DETECTOR(ECAL) RUNTIME_DEFECTS(X);
#undef X

static struct pipeline *pipeline;
static struct pipeline_error error;

static bool word_is(const char *word, size_t length, const char *name)
{
    return strlen(name) == length && strncmp(word, name, length) == 0;
}

static bool parse_defects(const char *list, defect_set *defects)
{
    while (list && *list) {
        size_t length = strcspn(list, ",");
        defect_set named = 0;
        for (int defect = 0; defect < DEFECT_COUNT; defect++)
            if (word_is(list, length, all_defects[defect].name) || word_is(list, length, "all"))
                named |= DEFECT_BIT(defect);
        if (!named) {
#define X(symbol, name, ...) name ", "
            snprintf(error.message, sizeof error.message,
                     "unknown defect \"%.*s\"; there are " DEFECTS(X) "and all", (int)length, list);
#undef X
            return false;
        }
        *defects |= named;
        list += length + (list[length] == ',');
    }
    return true;
}

const char *quench_target_open(struct quench_setup *setup)
{
    setup->detectors = TARGET_DETECTORS;
    struct pipeline_settings settings = {.detectors = setup->detectors,
                                         .conditions_folder = setup->conditions};
    if (parse_defects(setup->defects, &settings.defects))
        pipeline = pipeline_open(&settings, &error);
    return pipeline ? NULL : error.message;
}

const struct quench_defect *quench_target_defect(size_t index)
{
    for (enum defect defect = 0; defect < DEFECT_COUNT; defect++)
        if (defect_on(own_defects, defect) && index-- == 0)
            return &all_defects[defect];
    return NULL;
}

void quench_target_shrink(unsigned shift)
{
    pipeline_shrink_capacities(pipeline, shift);
}

const char *quench_target_event(const struct quench_event *event)
{
    return pipeline_run(pipeline, event, &error) ? NULL : error.message;
}

void quench_target_results(const struct quench_results *results)
{
    reconstruction_list(pipeline_results(pipeline), results);
}

void quench_target_reset(void)
{
    pipeline_reset(pipeline);
}
