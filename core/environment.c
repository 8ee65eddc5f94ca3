#include "core/environment.h"

const char *const fill_names[FILL_COUNT] = {"zero", "junk", "nan"};
const char *const fusing_names[FUSING_COUNT] = {"left", "right", "none"};
