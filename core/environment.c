#include "core/environment.h"

const char *const fill_names[FILL_COUNT] = {"zero", "junk", "nan"};
const char *const fusing_names[FUSING_COUNT] = {"left", "right", "none"};

bool environment_is_default(const struct environment *environment)
{
    return environment->schedule_seed == 0 && environment->fill == FILL_ZERO &&
           environment->fusing == FUSING_LEFT;
}
