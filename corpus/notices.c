#include "corpus/notices.h"

#include "core/json.h"

json_t *notices_new(void)
{
    return json_pack("{s[] s[] s[]}", "warnings", "strays", "errors");
}

void notices_add(json_t *notices, enum notice notice, const struct error *what)
{
    static const char *const lists[NOTICE_COUNT] = {"warnings", "strays", "errors", "errors"};
    if (notices)
        json_array_append_new(json_object_get(notices, lists[notice]), json_text(what->message));
}

void notices_extend(json_t *notices, json_t *more)
{
    const char *name;
    json_t *list;
    json_object_foreach (more, name, list)
        json_array_extend(json_object_get(notices, name), list);
}
