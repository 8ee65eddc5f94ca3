#include "core/ablation.h"

#include <stdlib.h>
#include <string.h>

bool ablation_is_on(enum ablation ablation)
{
    static const char *const names[ABLATION_COUNT] = {"headroom", "environment", "mutator"};
    const char *list = getenv(WITHOUT_VARIABLE);
    return list && strstr(list, names[ablation]);
}
