#include "triage/verdict.h"

#include <stdlib.h>
#include <string.h>

const struct finding *verdict_error(const struct verdict *verdict)
{
    for (size_t i = 0; i < verdict->finding_count; i++)
        if (verdict->findings[i].severity == SEVERITY_ERROR)
            return &verdict->findings[i];
    return NULL;
}

const struct finding *verdict_warning(const struct verdict *verdict, const char *signature)
{
    for (size_t i = 0; i < verdict->finding_count; i++)
        if (verdict->findings[i].severity == SEVERITY_WARNING &&
            strcmp(verdict->findings[i].signature, signature) == 0)
            return &verdict->findings[i];
    return NULL;
}

void verdict_free(struct verdict *verdict)
{
    for (size_t i = 0; i < verdict->finding_count; i++)
        finding_free(&verdict->findings[i]);
    free(verdict->findings);
    free(verdict->features.items);
    result_free(&verdict->result);
    *verdict = (struct verdict){0};
}
