// As little for the compiler as a program can have. Each argument is a thing to do, in order.
#include <assert.h>
#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

__device__ int cells[4];

template <int step> __global__ void store(int index)
{
    assert(step == 9 || index >= 0); // The compiler drops it from one instance.
    cells[index] = step;
}

__global__ void stray(int index)
{
    cells[index] = 1;
}

static void reap(int)
{
    wait(NULL);
    _exit(20); // The program has no children.
}

static bool stores(void (*kernel)(int), int expected)
{
    int values[4];
    kernel<<<1, 1>>>(2);
    return cudaMemcpyFromSymbol(values, cells, sizeof values) == cudaSuccess &&
           values[2] == expected;
}

extern "C" bool store_seven(void)
{
    return stores(store<7>, 7);
}

// Nothing but the order of the calls puts the fill before the kernel.
static bool keeps_order(void)
{
    cudaStream_t stream;
    void *address;
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    cudaGetSymbolAddress(&address, cells);
    for (int i = 0; i < 3; i++)
        cudaMemsetAsync(address, 0, sizeof cells, stream);
    int values[4];
    store<7><<<1, 1>>>(2);
    cudaDeviceSynchronize();
    return cudaMemcpyFromSymbol(values, cells, sizeof values) == cudaSuccess && values[2] == 7;
}

static bool visit(const char *path)
{
    void *plugin = dlopen(path, RTLD_NOW);
    void *entry = plugin ? dlsym(plugin, "store_seven") : NULL;
    return plugin && (!entry || (((bool (*)(void))entry)(), dlclose(plugin) == 0));
}

static bool obey(const char *word)
{
    if (!strcmp(word, "seven"))
        return store_seven();
    if (!strcmp(word, "eight"))
        return stores(store<8>, 8);
    if (!strcmp(word, "order"))
        return keeps_order();
    if (!strcmp(word, "nine"))
        return stores(store<9>, 9);
    if (!strcmp(word, "stray"))
        stray<<<1, 1>>>(4);
    else if (!strcmp(word, "_exit"))
        _exit(0);
    else if (!strcmp(word, "assert"))
        store<8><<<1, 1>>>(-1);
    else if (!strcmp(word, "ignore-children"))
        signal(SIGCHLD, SIG_IGN);
    else if (!strcmp(word, "reap-children"))
        signal(SIGCHLD, reap);
    else
        return visit(word);
    return true;
}

int main(int, char **words)
{
    while (*++words)
        if (!obey(*words))
            return 10;
    return 0;
}
