#include "vgpu/api/api.h"

int nvml_refuse(const char *function);

int nvml_refuse(const char *function)
{
    api_refuse(function);
    return 3;
}
