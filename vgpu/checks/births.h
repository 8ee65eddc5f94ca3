// The check `nan`: where each NaN and infinity was born, and the NaNs that reach global memory.
#pragma once

#include "vgpu/codegen/prelude/births.h"

#include <jansson.h>

extern const struct birth_services birth_services;

// For a finding's `nan_origin`; NULL if the tag names no birth.
json_t *births_to_json(uint32_t tag);
