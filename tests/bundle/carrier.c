#include <stddef.h>
#include <stdint.h>

void help(void);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    help();
    return 0;
}
