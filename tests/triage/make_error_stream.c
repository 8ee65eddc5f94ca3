// make_error_stream FOLDER FILES EVENTS: the morning after a bad night for the hcal target. It
// fills FOLDER/stream and FOLDER/logs, and prints the truth: for each file a line with its path,
// and then either its guilty event, the function that fails and the log, or the word "silent".
#include "core/file.h"
#include "core/memory.h"
#include "core/random.h"
#include "core/text.h"
#include "corpus/detectors/hcal_readout.h"
#include "corpus/frd.h"
#include "corpus/simulator/digitise_hcal.h"

#include <stdlib.h>

#define FIRST_RUN 388769
#define RUNS 3
#define HOSTS 4

// One file in so many is cut off, and as many processes leave an empty or an innocent file too.
#define PERIOD 10

#define ILLEGAL_ADDRESS "cudaErrorIllegalAddress: an illegal memory access was encountered"

// A square of lit cells.
struct patch {
    int side;
    uint32_t interest; // the sample that is flagged, if there is such a one
};

static const struct fault {
    struct patch patch;
    const char *function, *last_words;
} faults[] = {
    {{2, HCAL_USUAL_INTEREST + 1}, "fit_pulses", ILLEGAL_ADDRESS},
    {{2, HCAL_SAMPLES}, "hcal_select_hits", ILLEGAL_ADDRESS},
    {{16, HCAL_USUAL_INTEREST},
     "hcal_reserve_fractions",
     "clusters.cu:1: void hcal_reserve_fractions(): block: [0,0,0], thread: [0,0,0] "
     "Assertion `row + slots <= sharing.fraction_capacity` failed."},
};

struct process {
    uint32_t run, lumi, host, id;
};

static struct random chance = {1};
static const char *folder;
static uint64_t event_count, last_number;

static char *save(char *path, const struct buffer *bytes)
{
    struct error error;
    char *parent = text_format("%.*s", (int)(path_name(path) - path), path);
    if (!file_make_folder(parent, &error) || !file_write(path, bytes->bytes, bytes->size, &error))
        exit(error_report(&error));
    free(parent);
    return path;
}

static void add_event(struct frd_file *file, struct patch patch)
{
    struct event event = {.run = file->run, .lumi = file->lumi, .number = ++last_number};
    struct hcal_readout readout = {.event = &event};
    int corner = 1 + (int)random_below(&chance, 40);
    float energies[HCAL_SAMPLES] = {[HCAL_USUAL_INTEREST] = 10};
    for (int i = 0; i < patch.side * patch.side; i++) {
        uint32_t cell = hcal_cell_at(1 + i % patch.side, corner + i / patch.side, 1);
        struct hcal_channel channel = hcal_sample_pulses(cell, energies, NULL);
        for (uint32_t sample = 0; sample < HCAL_SAMPLES; sample++)
            channel.words[sample] = (uint16_t)((channel.words[sample] & ~HCAL_INTEREST_BIT) |
                                               (sample == patch.interest ? HCAL_INTEREST_BIT : 0));
        hcal_readout_put(&readout, cell, channel);
    }
    hcal_readout_close(&readout);
    struct error error;
    if (!frd_append(file, &event, &error))
        exit(error_report(&error));
    event_free(&event);
}

static void add_ordinary(struct frd_file *file, uint64_t count)
{
    while (count--)
        add_event(file, (struct patch){1 + (int)random_below(&chance, 3), HCAL_USUAL_INTEREST});
}

static void save_file(const struct process *process, unsigned index, struct frd_file *file)
{
    char *path = save(
        text_format("%s/stream/run%u/run%u_ls%04u_index%06u_fu-c2b05-%02u-01_pid%u.raw", folder,
                    process->run, process->run, process->lumi, index, process->host, process->id),
        &file->bytes);
    printf("%s ", path);
    free(path);
    buffer_free(&file->bytes);
}

// Like many a real one, it names no event.
static void save_log(const struct process *process, const struct fault *fault)
{
    struct buffer text = {0};
    buffer_print(&text, "A job of run %u in lumisection %u, after %" PRIu64 " events\n%s\n",
                 process->run, process->lumi, last_number, fault->last_words);
    char *path = save(text_format("%s/logs/fu-c2b05-%02u-01/hlt_run%u_pid%u.log", folder,
                                  process->host, process->run, process->id),
                      &text);
    printf("%s\n", path);
    free(path);
    buffer_free(&text);
}

// Each process id comes in every run and on every host.
static void crash(uint32_t number)
{
    struct process process = {.run = FIRST_RUN + number % RUNS,
                              .lumi = 1 + number,
                              .host = number / RUNS % HOSTS,
                              .id = 4000 + number / RUNS / HOSTS};
    const struct fault *fault = &faults[random_below(&chance, COUNT_OF(faults))];
    const struct frd_file empty = {.run = process.run, .lumi = process.lumi};
    struct frd_file file = empty;
    if (number % PERIOD < 2) {
        add_ordinary(&file, number % PERIOD * event_count);
        save_file(&process, 0, &file);
        printf("silent\n");
        file = empty;
    }
    uint64_t place = random_below(&chance, (uint32_t)event_count);
    add_ordinary(&file, place);
    add_event(&file, fault->patch);
    uint64_t guilty = last_number;
    add_ordinary(&file, event_count - place - 1);
    if (number % PERIOD == 2) {
        add_ordinary(&file, 1);
        file.bytes.size -= 1 + random_below(&chance, 40);
    }
    save_file(&process, 1, &file);
    printf("%u:%u:%" PRIu64 " %s ", process.run, process.lumi, guilty, fault->function);
    save_log(&process, fault);
}

int main(int count, char **arguments)
{
    uint64_t files;
    if (count != 4 || !text_to_number(arguments[2], &files) ||
        !text_to_number(arguments[3], &event_count) || !event_count) {
        fputs("usage: make_error_stream FOLDER FILES EVENTS\n", stderr);
        return EXIT_BAD_INPUT;
    }
    folder = arguments[1];
    for (uint32_t i = 0; i < files; i++)
        crash(i);
    return EXIT_CLEAN;
}
