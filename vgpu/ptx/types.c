#include "vgpu/ptx/types.h"

#include <string.h>

#define X(symbol, name, class, size, lane) {name, class, size, TYPE_##lane},
const struct type_facts ptx_types[] = {PTX_TYPES(X){"none", CLASS_OTHER, 1, TYPE_NONE}};
#undef X

const char *const ptx_space_names[] = {"generic", "global", "const", "shared", "local", "param"};

enum ptx_type ptx_type_named(const char *name)
{
    enum ptx_type type = 0;
    while (type < TYPE_NONE && strcmp(ptx_types[type].name, name) != 0)
        type++;
    return type;
}

enum ptx_space ptx_space_named(const char *name)
{
    enum ptx_space space = SPACE_COUNT - 1;
    while (space > SPACE_GENERIC && strcmp(ptx_space_names[space], name) != 0)
        space--;
    return space;
}
