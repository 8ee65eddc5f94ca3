// The bundled pipeline's canonical result.
#pragma once

#include "kernels/pipeline.h"

#include <quench/target.h>

// The stages of a detector that was not run are empty.
void reconstruction_list(const struct pipeline_results *results, const struct quench_results *list);
