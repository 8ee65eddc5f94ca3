#include "core/variables.h"

#include <dlfcn.h>
#include <stdlib.h>

bool variable_set_early(const char *name, const char *value)
{
    __typeof__(setenv) *set = dlsym(RTLD_NEXT, "setenv") ?: (void *)setenv;
    return set(name, value, true) == 0;
}
