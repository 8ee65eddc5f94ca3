#include "core/operands.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define OPERANDS_VARIABLE "QUENCH_OPERANDS"
#define TABLE_SIZE (OPERAND_PAIRS * sizeof(struct operand_pair))

static struct operand_pair *map_table(int descriptor)
{
    void *table = mmap(NULL, TABLE_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    return table == MAP_FAILED ? NULL : table;
}

struct operand_pair *operands_create(void)
{
    char path[64];
    int descriptor = memfd_create("operands", MFD_CLOEXEC);
    snprintf(path, sizeof path, "/proc/%d/fd/%d", getpid(), descriptor);
    if (descriptor < 0 || ftruncate(descriptor, TABLE_SIZE) != 0 ||
        setenv(OPERANDS_VARIABLE, path, 1) != 0)
        return NULL;
    return map_table(descriptor);
}

struct operand_pair *operands_open(void)
{
    const char *path = getenv(OPERANDS_VARIABLE);
    int descriptor = path ? open(path, O_RDWR | O_CLOEXEC) : -1;
    if (descriptor < 0)
        return NULL;
    struct operand_pair *table = map_table(descriptor);
    close(descriptor);
    return table;
}
