// A framework job with many habits: job HABITS STARTS inputFiles=file:PATH. It adds a byte to the
// file STARTS each time that it starts. The first FED of an event gives an order:
//
//     .  nothing     #  another branch      x  a failed assertion    p, q  the same, for q after p
//     c  a crash     e  an exit with 65     z  a hang                s     a long event
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FILE_HEADER 32
#define ORDER_OFFSET 8
#define SIZE_FIELD 4

static const char *habits;
static FILE *source;
static bool (*produce)(char order, unsigned size);
static pthread_mutex_t source_lock = PTHREAD_MUTEX_INITIALIZER;

static bool has(const char *habit)
{
    return strstr(habits, habit);
}

static bool next_event(char *order, unsigned *size)
{
    static unsigned count;
    uint32_t header[6];
    if (!fread(header, sizeof header, 1, source) || (has("limited") && count == 3))
        return false;
    *size = header[SIZE_FIELD];
    char *payload = malloc(*size);
    if (!payload || !fread(payload, *size, 1, source))
        abort();
    *order = has("shallow") ? '%' : payload[ORDER_OFFSET];
    free(payload);
    count++;
    if (has("buffered"))
        printf("event %u begins\n", count);
    else if (!has("quiet"))
        fprintf(stderr, "Begin processing the %uth record.\n", count);
    return true;
}

static void process(char order, unsigned size)
{
    if (order == 'c')
        raise(SIGSEGV);
    if (order == 'e')
        exit(65);
    if (order == 'z')
        pause();
    // So that the lines of later events come before this one's launch.
    if (order == 's' || (order == 'x' && has("overlapping")))
        usleep(400000);
    if (!has("idle") && !produce(order, size))
        abort();
}

static void *run_stream(void *unused)
{
    for (;;) {
        char order;
        unsigned size;
        pthread_mutex_lock(&source_lock);
        bool has_event = next_event(&order, &size);
        pthread_mutex_unlock(&source_lock);
        if (!has_event)
            return unused;
        process(order, size);
    }
}

int main(int count, char **arguments)
{
    FILE *starts = count == 4 ? fopen(arguments[2], "a") : NULL;
    if (!starts || fputc('.', starts) == EOF || fclose(starts) != 0)
        return EXIT_FAILURE;
    habits = arguments[1];
    if (has("buffered"))
        setvbuf(stdout, NULL, _IOFBF, BUFSIZ);
    if (has("stillborn"))
        raise(SIGSEGV);
    if (has("deaf"))
        return EXIT_SUCCESS;

    pthread_t threads[2];
    int thread_count = has("overlapping") ? 2 : has("threaded");
    pthread_mutex_lock(&source_lock);
    for (int i = 0; i < thread_count; i++)
        pthread_create(&threads[i], NULL, run_stream, NULL);
    source = fopen(strchr(arguments[3], ':') + 1, "rb");
    void *plugin = has("unplugged") ? NULL : dlopen(PLUGIN, RTLD_NOW);
    if (!source || !plugin)
        _exit(66);
    produce = (bool (*)(char, unsigned))dlsym(plugin, "produce");
    fseek(source, FILE_HEADER, SEEK_SET);
    pthread_mutex_unlock(&source_lock);
    if (!thread_count)
        run_stream(NULL);
    for (int i = 0; i < thread_count; i++)
        pthread_join(threads[i], NULL);
    if (has("untidy"))
        raise(SIGSEGV);
    return EXIT_SUCCESS;
}
