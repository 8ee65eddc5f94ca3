#include "targets/defect_list.h"

#include <stdio.h>
#include <string.h>

#define X(symbol, name, basis, thread, restores) \
    {name, restores, thread, DEFECT_##basis == DEFECT_MODELLED},
static const struct quench_defect all_defects[DEFECT_COUNT] = {DEFECTS(X)};
#undef X

static bool word_is(const char *word, size_t length, const char *name)
{
    return strlen(name) == length && strncmp(word, name, length) == 0;
}

const char *defect_list_parse(const char *list, defect_set *defects)
{
    static char message[1024];
    while (list && *list) {
        size_t length = strcspn(list, ",");
        defect_set named = 0;
        for (int defect = 0; defect < DEFECT_COUNT; defect++)
            if (word_is(list, length, all_defects[defect].name) || word_is(list, length, "all"))
                named |= DEFECT_BIT(defect);
        if (!named) {
#define X(symbol, name, ...) name ", "
            snprintf(message, sizeof message,
                     "unknown defect \"%.*s\"; there are " DEFECTS(X) "and all", (int)length, list);
#undef X
            return message;
        }
        *defects |= named;
        list += length + (list[length] == ',');
    }
    return NULL;
}

const struct quench_defect *defect_list_item(defect_set own, size_t index)
{
    for (enum defect defect = 0; defect < DEFECT_COUNT; defect++)
        if (defect_on(own, defect) && index-- == 0)
            return &all_defects[defect];
    return NULL;
}
