#include "cli/coverage_option.h"

#include <string.h>

bool coverage_request_open(struct coverage_request *request, const struct arguments *arguments,
                           struct error *error)
{
    *request = (struct coverage_request){.path = option_text(arguments, "coverage")};
    if (request->path && strcmp(request->path, "-") == 0)
        return fail(error, "--coverage: standard output is taken; name a file");
    return !request->path || counting_open(&request->counting, error);
}

void coverage_request_serve(struct coverage_request *request, FILE *stream, const char *prefix)
{
    if (!request->path)
        return;
    struct error error;
    json_t *coverage = counting_read(&request->counting, &error);
    counting_close(&request->counting);
    request->summary = coverage ? coverage_summarise(coverage) : NULL;
    if (stream)
        coverage_print_briefly(request->summary, prefix, stream);
    if (!coverage || !coverage_write_lcov(coverage, request->path, &error))
        request->status = error_report(&error);
    json_decref(coverage);
}

int coverage_request_report(const struct coverage_request *request, json_t *document, int status)
{
    json_object_set(document, COVERAGE_MEMBER, request->summary ?: json_null());
    return status ?: request->status;
}

void coverage_request_close(struct coverage_request *request)
{
    counting_close(&request->counting);
    json_decref(request->summary);
}
