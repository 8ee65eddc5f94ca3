// A program shaped like an experiment's framework: plugins loaded at run time, a thread for each
// stream, a caching allocator, callbacks that wake the host, and signal handlers of its own.
//
//     job MODE PLUGIN PLUGIN      MODE is "clean", "overrun" or "crash"
#include "tests/vgpu/programs/plugin.h"

#include <dlfcn.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

#define THREADS 4
#define EVENTS 12
#define BLOCKS (2 * THREADS)
#define BYTES (CHANNELS * sizeof(int))

#define REQUIRE(condition) ((condition) ? (void)0 : give_up(#condition))
#define CHECK(call) REQUIRE((call) == cudaSuccess)

static _Noreturn void give_up(const char *what)
{
    fprintf(stderr, "job: failed: %s\n", what);
    _exit(10);
}

// A block that is given back serves again once its stream has got that far.
static struct block {
    int *memory;
    cudaEvent_t released;
    bool taken;
} blocks[BLOCKS];
static pthread_mutex_t allocator = PTHREAD_MUTEX_INITIALIZER;

static struct block *take_block(void)
{
    pthread_mutex_lock(&allocator);
    struct block *block = blocks;
    while (block->memory && (block->taken || cudaEventQuery(block->released) != cudaSuccess))
        REQUIRE(++block < blocks + sizeof blocks / sizeof *blocks);
    if (!block->memory) {
        CHECK(cudaMalloc((void **)&block->memory, BYTES));
        CHECK(cudaEventCreateWithFlags(&block->released, cudaEventDisableTiming));
    }
    block->taken = true;
    pthread_mutex_unlock(&allocator);
    return block;
}

static void give_back(struct block *block, cudaStream_t stream)
{
    pthread_mutex_lock(&allocator);
    CHECK(cudaEventRecord(block->released, stream));
    block->taken = false;
    pthread_mutex_unlock(&allocator);
}

struct worker {
    pthread_t thread;
    const struct plugin *plugin;
    int pedestal, channels;
    sem_t finished;
    cudaError_t status;
};

static atomic_int workers_busy, ticks;

static void wake(cudaStream_t stream, cudaError_t status, void *argument)
{
    struct worker *worker = argument;
    (void)stream;
    worker->status = status;
    sem_post(&worker->finished);
}

static void process_event(struct worker *worker, int event, int *counts, cudaStream_t stream)
{
    static const int gains[] = {2, 3, 5};
    for (int i = 0; i < CHANNELS; i++)
        counts[i] = worker->pedestal + event + i;
    struct block *block = take_block();
    CHECK(cudaMemcpyAsync(block->memory, counts, BYTES, cudaMemcpyHostToDevice, stream));
    worker->plugin->produce(block->memory, worker->channels, stream);
    CHECK(cudaMemcpyAsync(counts, block->memory, BYTES, cudaMemcpyDeviceToHost, stream));
    give_back(block, stream);
    CHECK(cudaStreamAddCallback(stream, wake, worker, 0));
    while (sem_wait(&worker->finished) != 0)
        continue;
    CHECK(worker->status);
    for (int i = 0; i < CHANNELS; i++)
        REQUIRE(counts[i] == (event + i) * gains[i % 3] + 1111);
}

static void *work(void *worker)
{
    cudaStream_t stream;
    int *counts;
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    CHECK(cudaMallocHost((void **)&counts, BYTES));
    for (int event = 0; event < EVENTS; event++)
        process_event(worker, event, counts, stream);
    CHECK(cudaFreeHost(counts));
    CHECK(cudaStreamDestroy(stream));
    workers_busy--;
    return NULL;
}

// Only a plugin that no worker is using yet may be configured.
static void start(struct worker *worker, void *library, int pedestal, int channels, bool configures)
{
    REQUIRE(library);
    *worker = (struct worker){
        .plugin = dlsym(library, PLUGIN_SYMBOL), .pedestal = pedestal, .channels = channels};
    REQUIRE(worker->plugin);
    if (configures)
        CHECK(worker->plugin->configure(pedestal));
    sem_init(&worker->finished, 0, 0);
    workers_busy++;
    REQUIRE(pthread_create(&worker->thread, NULL, work, worker) == 0);
}

static void on_signal(int number)
{
    static const char text[] = "job: a fatal signal\n";
    if (number == SIGALRM) {
        ticks++;
        return;
    }
    (void)!write(STDERR_FILENO, text, sizeof text - 1);
    signal(SIGSEGV, SIG_DFL);
    raise(SIGSEGV);
}

// Without SA_RESTART, so that every system call of the virtual GPU gets interrupted.
static void handle_signals(void)
{
    static const int numbers[] = {SIGALRM, SIGCHLD, SIGSEGV, SIGBUS, SIGILL, SIGFPE};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        sigaction(numbers[i], &(struct sigaction){.sa_handler = on_signal}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 2000}, {0, 2000}}, NULL);
}

int main(int count, char **words)
{
    REQUIRE(count == 4);
    handle_signals();
    struct worker workers[THREADS];
    int channels = CHANNELS + (strcmp(words[1], "overrun") == 0);
    void *first = dlopen(words[2], RTLD_NOW);

    // One plugin comes and goes while the other's kernels are loaded and run.
    start(&workers[0], first, 50, channels, true);
    for (int round = 0; round < 200 && workers_busy; round++) {
        void *second = dlopen(words[3], RTLD_NOW);
        REQUIRE(second && dlclose(second) == 0);
    }
    pthread_join(workers[0].thread, NULL);

    // Each has variables of its own, which start afresh when it is loaded again.
    for (int round = 1; round <= 2; round++) {
        void *second = dlopen(words[3], RTLD_NOW);
        for (int i = 0; i < THREADS; i++)
            start(&workers[i], i % 2 ? second : first, i % 2 ? 7 * round : 50, channels, i < 2);
        for (int i = 0; i < THREADS; i++)
            pthread_join(workers[i].thread, NULL);
        printf("calibrated %d and %d\n", workers[0].plugin->calibrated() / CHANNELS,
               workers[1].plugin->calibrated() / CHANNELS);
        REQUIRE(dlclose(second) == 0);
    }
    REQUIRE(ticks > 0);
    return strcmp(words[1], "crash") == 0 ? *blocks[0].memory : 0;
}
