// A way round an error: the same case with a part cut away. If the error lay in that part, the
// rest gets past it, with whatever was new in it.
#pragma once

#include "core/random.h"
#include "corpus/case.h"

// Cuts away a part, chosen by chance. False if there was nothing to cut.
bool detour_cut(struct fuzz_case *input, struct random *random);
