// The bundled pipeline as a target, built once for each set of detectors.
#include "core/buffer.h"
#include "core/memory.h"
#include "injectors/payload/mutation.h"
#include "kernels/pipeline.h"
#include "targets/target.h"

#include <string.h>

_Static_assert(FOR_PIXEL == PIPELINE_BIT(PIPELINE_PIXEL) &&
                   FOR_HCAL == PIPELINE_BIT(PIPELINE_HCAL) &&
                   FOR_ECAL == PIPELINE_BIT(PIPELINE_ECAL),
               "one set of detectors serves the mutators and the pipeline");

const unsigned target_detectors = TARGET_DETECTORS;

#define X(symbol, name) name,
static const char *const defect_names[DEFECT_COUNT] = {DEFECTS(X)};
#undef X

static struct pipeline *pipeline;

static bool word_is(const char *word, size_t length, const char *name)
{
    return strlen(name) == length && strncmp(word, name, length) == 0;
}

static bool parse_defects(const char *list, defect_set *defects, struct error *error)
{
    while (list && *list) {
        size_t length = strcspn(list, ",");
        defect_set named = 0;
        for (int defect = 0; defect < DEFECT_COUNT; defect++)
            if (word_is(list, length, defect_names[defect]) || word_is(list, length, "all"))
                named |= DEFECT_BIT(defect);
#define X(symbol, name) name ", "
        if (!named)
            return fail(error, "unknown defect \"%.*s\"; there are " DEFECTS(X) "and all",
                        (int)length, list);
#undef X
        *defects |= named;
        list += length + (list[length] == ',');
    }
    return true;
}

bool target_open(const char *defects, const char *conditions_folder, struct error *error)
{
    struct pipeline_settings settings = {.detectors = target_detectors,
                                         .conditions_folder = conditions_folder};
    if (!parse_defects(defects, &settings.defects, error))
        return false;
    struct pipeline_error cause;
    pipeline = pipeline_open(&settings, &cause);
    return pipeline || (cause.cuda_error ? fail_unsupported : fail)(error, "%s", cause.message);
}

void target_reset(void)
{
    pipeline_reset(pipeline);
}

bool target_run(const struct quench_event *event, struct error *error)
{
    struct pipeline_error cause;
    return pipeline_run(pipeline, event, &cause) || fail(error, "%s", cause.message);
}
