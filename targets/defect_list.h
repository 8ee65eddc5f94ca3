// The defects of kernels/, as the bundled targets take and list them.
#pragma once

#include "kernels/defects.h"

#include <quench/target.h>

// The set of a list such as ECAL_DEFECTS.
#define DEFECT_SET_MEMBER(symbol, ...) | DEFECT_BIT(DEFECT_##symbol)
#define DEFECT_SET(list) (0 list(DEFECT_SET_MEMBER))

// Takes the value of --defects, which may also name those of other targets. Returns NULL, or what
// is wrong with it.
const char *defect_list_parse(const char *list, defect_set *defects);

// For quench_target_defect.
const struct quench_defect *defect_list_item(defect_set own, size_t index);
