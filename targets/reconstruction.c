// The bundled pipeline as a target, built once for each set of detectors.
#include "kernels/pipeline.h"
#include "targets/defect_list.h"
#include "targets/reconstruction_results.h"

#include <quench/target.h>

_Static_assert(QUENCH_PIXEL == PIPELINE_BIT(PIPELINE_PIXEL) &&
                   QUENCH_HCAL == PIPELINE_BIT(PIPELINE_HCAL) &&
                   QUENCH_ECAL == PIPELINE_BIT(PIPELINE_ECAL),
               "one set of detectors serves the mutators and the pipeline");

// Those that have an effect here.
#define OF_DETECTOR(detector) \
    (TARGET_DETECTORS & QUENCH_##detector ? DEFECT_SET(detector##_DEFECTS) : 0)
static const defect_set own_defects =
    OF_DETECTOR(PIXEL) | OF_DETECTOR(HCAL) | OF_DETECTOR(ECAL) | DEFECT_SET(RUNTIME_DEFECTS);

static struct pipeline *pipeline;
static struct pipeline_error error;

const char *quench_target_open(struct quench_setup *setup)
{
    setup->detectors = TARGET_DETECTORS;
    struct pipeline_settings settings = {.detectors = setup->detectors,
                                         .conditions_folder = setup->conditions};
    const char *mistake = defect_list_parse(setup->defects, &settings.defects);
    if (mistake)
        return mistake;
    pipeline = pipeline_open(&settings, &error);
    return pipeline ? NULL : error.message;
}

const struct quench_defect *quench_target_defect(size_t index)
{
    return defect_list_item(own_defects, index);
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
