#include "triage/leads.h"

#include "triage/document.h"

#include <stdlib.h>
#include <string.h>

// An object of signatures, each with an object of other signatures and the names of the reasons.
#define LEADS_FILE "related.json"

static json_t *read_leads(const char *path, struct error *error)
{
    json_t *json;
    if (!document_read_path(path, &json, error))
        return NULL;
    if (!json || json_is_object(json))
        return json ? json : json_object();
    json_decref(json);
    fail(error, "%s: this is no JSON object", path);
    return NULL;
}

bool leads_add(const char *folder, const char *signature, const json_t *others,
               enum link_reason reason, struct error *error)
{
    char *path = path_join(folder, LEADS_FILE);
    json_t *all = read_leads(path, error), *value;
    json_t *own = json_incref(json_object_get(all, signature));
    own = own ? own : json_object();
    size_t known = json_object_size(own);
    const char *other;
    json_object_foreach ((json_t *)others, other, value)
        if (strcmp(other, signature) != 0 && !json_object_get(own, other))
            json_object_set_new(own, other, json_string(link_reason_names[reason]));
    bool done = all && (json_object_size(own) == known || json_object_set(all, signature, own) ||
                        json_write(all, path, error));
    json_decref(own);
    json_decref(all);
    free(path);
    return done;
}

bool leads_read(const char *folder, struct bucket_list *list, struct error *error)
{
    char *path = path_join(folder, LEADS_FILE);
    json_t *all = read_leads(path, error);
    for (size_t i = 0; i < list->count; i++) {
        struct bucket *bucket = &list->buckets[i];
        if (!bucket->leads)
            bucket->leads = json_object();
        json_object_update_missing(bucket->leads, json_object_get(all, bucket->finding.signature));
    }
    json_decref(all);
    free(path);
    return all;
}

enum link_reason lead_reason(const struct bucket *bucket, const char *signature)
{
    const char *name = json_get_text(bucket->leads, signature);
    enum link_reason reason = name ? 0 : LINK_REASON_COUNT;
    while (reason < LINK_REASON_COUNT && strcmp(name, link_reason_names[reason]) != 0)
        reason++;
    return reason;
}
