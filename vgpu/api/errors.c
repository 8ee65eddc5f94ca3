// The names and texts of errors. Logs are searched for these texts, so they are the toolkit's own.
#include "vgpu/api/api.h"

static const char unknown[] = "unrecognized error code";

const char *cudaGetErrorName(cudaError_t error)
{
#define X(name)          \
    if (error == (name)) \
        return #name;
#include "error_names.def"
#undef X
    return unknown;
}

const char *cudaGetErrorString(cudaError_t error)
{
#define X(name, text)    \
    if (error == (name)) \
        return text;
#include "error_texts.def"
#undef X
    return unknown;
}
