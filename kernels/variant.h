// How the stages are to differ from their usual selves. {0} is the pipeline as it should be.
#pragma once

#include "kernels/defects.h"
#include "kernels/runtime/capacity.h"

struct variant {
    defect_set defects;
    uint32_t capacity_shift; // for capacity_shrunk
};
