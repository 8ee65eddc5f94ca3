// Small programs, one for each outcome of a sweep. The argument names one.
#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void append_digit(void);

static void check(cudaError_t status)
{
    if (status != cudaSuccess) {
        fprintf(stderr, "%s\n", cudaGetErrorString(status));
        exit(1);
    }
}

static __attribute__((noinline)) int *grab(void)
{
    int *memory;
    check(cudaMalloc((void **)&memory, sizeof *memory));
    return memory;
}

static cudaError_t append(int *number, int digit)
{
    return cudaLaunchKernel((const void *)append_digit, (dim3){1, 1, 1}, (dim3){1, 1, 1},
                            (void *[]){&number, &digit}, 0, NULL);
}

static void print(const int *number)
{
    int value = 0;
    check(cudaMemcpy(&value, number, sizeof value, cudaMemcpyDefault));
    printf("process %d has %d\n", getpid(), value);
}

static void careful(void)
{
    int *first = grab();
    int *second = grab();
    for (int i = 0; i < 20; i++)
        check(cudaMemset(first, 0, sizeof *first));
    print(first);
    check(cudaFree(first));
    check(cudaFree(second));
}

static void needless_call(void)
{
    cudaDeviceSynchronize();
    puts("done");
}

static void unchecked_launch(void)
{
    int *number = grab();
    check(cudaMemset(number, 0, sizeof *number));
    append(number, 7);
    print(number);
}

static void unchecked_allocation(void)
{
    int *number = NULL;
    cudaMalloc((void **)&number, sizeof *number);
    check(append(number, 7));
    check(cudaDeviceSynchronize());
}

static void endless_wait(void)
{
    while (cudaStreamQuery(NULL) != cudaSuccess)
        usleep(1000);
    puts("done");
}

static void early_return(void)
{
    int *number = grab();
    if (cudaMemset(number, 0, sizeof *number) != cudaSuccess) {
        puts("the event failed, and is skipped");
        return;
    }
    check(cudaFree(number));
}

static void broken(void)
{
    append(NULL, 7);
}

static void no_call(void)
{
}

int main(int count, char **words)
{
#define PROGRAM(function)                 \
    if (strcmp(words[1], #function) == 0) \
    function()
    PROGRAM(careful);
    PROGRAM(needless_call);
    PROGRAM(unchecked_launch);
    PROGRAM(unchecked_allocation);
    PROGRAM(endless_wait);
    PROGRAM(early_return);
    PROGRAM(broken);
    PROGRAM(no_call);
}
