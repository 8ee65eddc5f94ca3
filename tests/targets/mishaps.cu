// Takes bytes, as a target and, with PLAIN, as a program. On an input that does not start with a
// full stop, the mishap that the variable MISHAP names strikes.
#include <assert.h>
#include <quench/target.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <vector>

__global__ void mark(uint8_t *marks, unsigned index)
{
    marks[index] = 1;
}

__global__ void expect_zero(const uint8_t *fresh)
{
    assert(*fresh == 0);
}

// The virtual GPU refuses textures.
__global__ void sample(cudaTextureObject_t texture, uint8_t *result)
{
    *result = tex1Dfetch<uint8_t>(texture, 0);
}

static uint8_t *marks;
static int *volatile nowhere;

__attribute__((noinline)) static void follow_wild_pointer(void)
{
    nowhere[16] = 1;
}

static void strike(const char *mishap)
{
    if (strncmp(mishap, "overrun", strlen("overrun")) == 0)
        mark<<<1, 1>>>(marks, 64);
    if (strcmp(mishap, "overrun-abort") == 0 && cudaDeviceSynchronize())
        abort();
    if (strcmp(mishap, "overrun-exit") == 0 || strcmp(mishap, "exit") == 0)
        exit(1);
    if (strcmp(mishap, "overrun-leave") == 0 || strcmp(mishap, "leave") == 0)
        _exit(1);
    if (strcmp(mishap, "unset") == 0)
        expect_zero<<<1, 1>>>(marks + 1);
    if (strcmp(mishap, "texture") == 0)
        sample<<<1, 1>>>(0, marks);
    if (strcmp(mishap, "wild-pointer") == 0)
        follow_wild_pointer();
    if (strcmp(mishap, "exception") == 0)
        std::vector<int>().at(strlen(mishap)) = 1;
    while (strcmp(mishap, "hang") == 0)
        pause();
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    const char *mishap = getenv("MISHAP");
    if (strcmp(mishap, "idle") == 0)
        return 0;
    cudaMalloc(&marks, 64);
    mark<<<1, 1>>>(marks, 0);
    if (size ? *bytes != '.' : strcmp(mishap, "overrun-empty") == 0)
        strike(mishap);
    return strcmp(mishap, "reject") == 0 ? -1 : 0;
}

void quench_target_reset(void)
{
    cudaFree(marks);
}

#ifdef PLAIN
int main(int, char **arguments)
{
    uint8_t bytes[8];
    FILE *file = fopen(strchr(arguments[1], '/'), "rb");
    return LLVMFuzzerTestOneInput(bytes, fread(bytes, 1, sizeof bytes, file));
}
#else
extern "C" size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t capacity);

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t capacity, unsigned)
{
    if (strcmp(getenv("MISHAP"), "overrun-mutator") != 0)
        return LLVMFuzzerMutate(bytes, size, capacity);
    *bytes = '!';
    return 1;
}
#endif
