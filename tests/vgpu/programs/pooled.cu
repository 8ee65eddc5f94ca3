// A caching allocator and a layout as docs/your-own-code.md shows them, and programs that pool, or
// do not, without a word. The argument picks one.
#include <map>
#include <string.h>

#define ROWS 100

// Sizes are rounded up to a power of two.
static struct {
    std::multimap<size_t, void *> spare;
    std::map<void *, size_t> sizes;
    bool has_events;

    void *allocate(size_t bytes, cudaStream_t)
    {
        size_t bin = 256;
        while (bin < bytes)
            bin *= 2;
        void *block = NULL;
        if (auto found = spare.extract(bin))
            return found.mapped();
        cudaMalloc(&block, bin);
        cudaEvent_t ready;
        if (has_events)
            cudaEventCreate(&ready);
        sizes[block] = bin;
        return block;
    }

    void free(void *block)
    {
        spare.emplace(sizes.at(block), block);
    }
} cache;

#include <quench/pieces.h>

void *allocate_device(size_t bytes, cudaStream_t stream)
{
    void *block = cache.allocate(bytes, stream);
    return quench_name_piece(block, bytes, "device buffer", QUENCH_BLOCK);
}

void free_device(void *pointer)
{
    cache.free(quench_release_piece(pointer));
}

template <typename T> __host__ __device__ T *column(char *&next, size_t rows, const char *name)
{
    void *start = next;
    next += (rows * sizeof(T) + 127) / 128 * 128;
    return static_cast<T *>(quench_name_piece(start, rows * sizeof(T), name, QUENCH_COLUMN));
}

struct Hits {
    float *x, *y;
    __host__ __device__ Hits(char *block, size_t rows)
        : x(column<float>(block, rows, "hits.x")), y(column<float>(block, rows, "hits.y"))
    {
    }
};

__global__ void place(float *x, float *y)
{
    x[threadIdx.x] = 1;
    y[threadIdx.x] = 2;
}

static float host[4096];

static bool named(unsigned threads, bool frees_early)
{
    for (int event = 0; event < 3; event++) {
        char *block = static_cast<char *>(allocate_device(1024, 0));
        Hits hits(block, ROWS);
        if (frees_early)
            free_device(block);
        place<<<1, threads>>>(hits.x, hits.y);
        if (frees_early)
            return false;
        cudaMemcpy(host, block, 1024, cudaMemcpyDeviceToHost);
        place<<<1, threads>>>(hits.x, hits.y);
        free_device(block);
    }
    return host[ROWS - 1] == 1 && host[128] == 2;
}

// Four arrays of different lengths, from wherever `allocate` has them.
static void upload(void *(*allocate)(size_t))
{
    for (size_t size = 400; size < sizeof host / 4; size *= 2) {
        float *cells = static_cast<float *>(allocate(size));
        cudaMemcpy(cells, host, size, cudaMemcpyHostToDevice);
        place<<<1, 1>>>(cells, cells + 1);
    }
}

static void *exactly(size_t size)
{
    void *memory = NULL;
    cudaMalloc(&memory, size);
    return memory;
}

static void *from_arena(size_t size)
{
    static char *next = static_cast<char *>(exactly(sizeof host));
    return (next += size) - size;
}

static void in_chunks(void)
{
    float *cells = static_cast<float *>(exactly(1000 * sizeof *cells));
    for (size_t first = 0; first < 1000; first += 300) {
        size_t count = first + 300 < 1000 ? 300 : 1000 - first;
        cudaMemcpy(cells + first, host, count * sizeof *cells, cudaMemcpyHostToDevice);
        place<<<1, 1>>>(cells + first, cells + first);
    }
}

int main(int, char **words)
{
    auto is = [&](const char *word) { return strcmp(words[1], word) == 0; };
    if (is("named") || is("overrun") || is("early"))
        return !named(ROWS + is("overrun"), is("early"));
    if (is("half")) {
        Hits hits(static_cast<char *>(allocate_device(1024, 0)), ROWS);
        place<<<1, ROWS / 2>>>(hits.x, hits.y);
    } else if (is("columns")) {
        float *block = static_cast<float *>(exactly(1024));
        place<<<1, ROWS + 1>>>(block, block + 128);
    } else if (is("arena")) {
        upload(from_arena);
    } else if (is("bins")) {
        upload([](size_t size) { return cache.allocate(size, 0); });
    } else if (is("events")) {
        cache.has_events = true;
        for (size_t size = 400; size < 4000; size *= 2)
            place<<<1, 1>>>(static_cast<float *>(cache.allocate(size, 0)),
                            static_cast<float *>(exactly(4)));
    } else {
        cache.has_events = true;
        upload(exactly);
        upload([](size_t size) { return allocate_device(size, 0); });
        in_chunks();
    }
    return 0;
}
