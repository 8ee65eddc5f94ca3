// From PTX to a chart (core/chart.h). Nothing is translated, so a kernel that is never launched has
// its lines like any other.
#pragma once

#include "core/chart.h"
#include "vgpu/ptx/module.h"

// Its functions have the module's indices. It reads every body.
struct chart chart_of_module(struct ptx_module *module);

// For a kernel of which only the name is known.
struct chart chart_of_name(const char *name);
