// Stands in for a framework job such as cmsRun: it starts up, reads an FRD file, and reconstructs
// each event. Like a user's job it knows the CUDA runtime and its own code, and no harness.
#include "kernels/pipeline.h"
#include "targets/defect_list.h"

#include <getopt.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define USAGE                                                                         \
    "Usage: stand-in-job [OPTION...] FILE | inputFiles=file:FILE\n"                   \
    "  --defects LIST      switch these on, parted by commas; or all\n"               \
    "  --detectors LIST    of pixel, hcal and ecal (default: all three)\n"            \
    "  --start-up SECONDS  sleep for so long before the file is opened\n"             \
    "  --busy              spend that time on the CPU instead\n"                      \
    "  --streams N         events in flight, each on a thread (default: no thread)\n" \
    "  --quiet             print no progress lines\n"

#define FILE_PREFIX "inputFiles=file:"
#define MAX_STREAMS 64
#define MAX_PAYLOAD (UINT32_C(128) << 20)
#define WORD 8

// The event header of versions 5 and 6, on a little-endian host.
struct record_header {
    uint16_t version, flags;
    uint32_t run, lumi, event, size, checksum;
};

static struct {
    struct pipeline_settings pipeline;
    double start_up;
    bool busy, quiet;
    long streams;
    const char *path;
} settings = {.pipeline.detectors = PIPELINE_ALL};

static pthread_mutex_t source_lock = PTHREAD_MUTEX_INITIALIZER;
static FILE *source;
static unsigned record_count;

static _Noreturn void give_up(const char *cause)
{
    fprintf(stderr, "stand-in-job: %s\n", cause);
    _Exit(EXIT_FAILURE);
}

static unsigned parse_detectors(char *list)
{
    static const char *const names[PIPELINE_DETECTORS] = {"pixel", "hcal", "ecal"};
    unsigned detectors = 0;
    for (const char *word; (word = strsep(&list, ","));) {
        int detector = 0;
        while (strcmp(word, names[detector]) != 0)
            if (++detector == PIPELINE_DETECTORS)
                give_up("the detectors are pixel, hcal and ecal");
        detectors |= PIPELINE_BIT(detector);
    }
    return detectors;
}

static void read_settings(int count, char **arguments)
{
    static const struct option options[] = {{"defects", required_argument, NULL, 'f'},
                                            {"detectors", required_argument, NULL, 'd'},
                                            {"start-up", required_argument, NULL, 'u'},
                                            {"streams", required_argument, NULL, 's'},
                                            {"busy", no_argument, NULL, 'b'},
                                            {"quiet", no_argument, NULL, 'q'},
                                            {0}};
    for (int option; (option = getopt_long(count, arguments, "", options, NULL)) != -1;) {
        const char *mistake = NULL;
        char *rest = "";
        if (option == 'f')
            mistake = defect_list_parse(optarg, &settings.pipeline.defects);
        else if (option == 'd')
            settings.pipeline.detectors = parse_detectors(optarg);
        else if (option == 'u')
            settings.start_up = strtod(optarg, &rest);
        else if (option == 's')
            settings.streams = strtol(optarg, &rest, 10);
        settings.busy |= option == 'b';
        settings.quiet |= option == 'q';
        if (mistake || *rest || option == '?')
            give_up(mistake ? mistake : "bad option\n" USAGE);
    }
    if (optind != count - 1 || settings.streams < 0 || settings.streams > MAX_STREAMS)
        give_up("name one file, and at most 64 streams\n" USAGE);
    settings.path = arguments[optind];
    if (strncmp(settings.path, FILE_PREFIX, strlen(FILE_PREFIX)) == 0)
        settings.path += strlen(FILE_PREFIX);
}

static void start_up(void)
{
    time_t seconds = (time_t)settings.start_up;
    if (!settings.busy)
        nanosleep(&(struct timespec){seconds, (long)((settings.start_up - (double)seconds) * 1e9)},
                  NULL);
    while (settings.busy && (double)clock() / CLOCKS_PER_SEC < settings.start_up)
        continue;
}

static void open_source(void)
{
    struct {
        char mark[8];
        uint16_t size;
    } header;
    source = fopen(settings.path, "rb");
    if (!source)
        give_up("cannot open the file");
    bool has_header = fread(&header, sizeof header, 1, source) && !memcmp(header.mark, "RAW_", 4);
    if (fseek(source, has_header ? header.size : 0, SEEK_SET) != 0)
        give_up("cannot seek in the file");
}

static const char *ordinal_ending(unsigned number)
{
    static const char *const endings[] = {"th", "st", "nd", "rd"};
    return endings[number % 10 < 4 && number % 100 / 10 != 1 ? number % 10 : 0];
}

// The payload, to free(); NULL at the end of the file.
static uint8_t *read_record(struct record_header *header)
{
    size_t size = fread(header, 1, sizeof *header, source);
    if (!size)
        return NULL;
    if (size < sizeof *header || header->version < 5 || header->version > 6 ||
        header->size > MAX_PAYLOAD || header->size % WORD)
        give_up("not an FRD event of version 5 or 6");
    uint8_t *payload = malloc(header->size + 1);
    if (!payload || fread(payload, 1, header->size, source) != header->size)
        give_up("an event is cut off");
    record_count++;
    if (!settings.quiet)
        fprintf(stderr,
                "Begin processing the %u%s record. Run %" PRIu32 ", Event %" PRIu32
                ", LumiSection %" PRIu32 "\n",
                record_count, ordinal_ending(record_count), header->run, header->event,
                header->lumi);
    return payload;
}

// Only a block's trailer has its length, so `feds` fills from its end. Gives the first.
static struct quench_fed *split(const uint8_t *payload, size_t size, struct quench_fed *feds)
{
    for (uint64_t word; size;) {
        memcpy(&word, payload + size - WORD, WORD);
        size_t length = (word >> 32 & 0xFFFFFF) * WORD;
        if (!length || length > size)
            give_up("a FED's length does not fit its event");
        size -= length;
        memcpy(&word, payload + size, WORD);
        *--feds = (struct quench_fed){word >> 8 & 0xFFF, length, payload + size};
    }
    return feds;
}

static void *run_stream(void *pipeline)
{
    for (;;) {
        struct record_header header;
        struct pipeline_error error;
        pthread_mutex_lock(&source_lock);
        uint8_t *payload = read_record(&header);
        pthread_mutex_unlock(&source_lock);
        if (!payload)
            return NULL;
        struct quench_fed *room = malloc((header.size / WORD + 1) * sizeof *room);
        if (!room)
            give_up("out of memory");
        struct quench_fed *end = room + header.size / WORD,
                          *feds = split(payload, header.size, end);
        struct quench_event event = {header.run, header.lumi, header.event, (size_t)(end - feds),
                                     feds};
        if (!pipeline_run(pipeline, &event, &error))
            give_up(error.message);
        free(room);
        free(payload);
    }
}

// As in a framework, the threads are there before the file is open.
int main(int count, char **arguments)
{
    struct pipeline *pipelines[MAX_STREAMS];
    pthread_t threads[MAX_STREAMS];
    struct pipeline_error error;
    read_settings(count, arguments);
    long streams = settings.streams, pipeline_count = streams ? streams : 1;
    start_up();
    pthread_mutex_lock(&source_lock);
    for (long i = 0; i < pipeline_count; i++) {
        if (!(pipelines[i] = pipeline_open(&settings.pipeline, &error)))
            give_up(error.message);
        if (streams && pthread_create(&threads[i], NULL, run_stream, pipelines[i]) != 0)
            give_up("cannot start a thread");
    }
    open_source();
    pthread_mutex_unlock(&source_lock);
    if (!streams)
        run_stream(pipelines[0]);
    for (long i = 0; i < pipeline_count; i++) {
        if (streams)
            pthread_join(threads[i], NULL);
        pipeline_close(pipelines[i]);
    }
    printf("%u events were processed.\n", record_count);
    return fclose(source) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
