// Compares a real GPU with the virtual one. docs/gpu.md describes the table and the file.
#include "core/interrupt.h"
#include "core/json.h"
#include "core/memory.h"
#include "core/text.h"
#include "tests/hardware/parts.h"
#include "triage/target.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#define FORMAT "quench-hardware-check"
#define FORMAT_VERSION 1
#define INSTRUCTIONS "instructions"

#define DIFFERENCES_SHOWN 8 // of each part

static const char usage[] =
    "Usage: quench-hardware-check [OPTION]... [" INSTRUCTIONS " | TARGET]...\n"
    "Compare a real GPU with the virtual one: in all parts, or in those that are named.\n\n"
    "  -o, --output FILE    the details and the chip's answers (hardware-check.json)\n"
    "  --events N           of each scenario, for each target (3)\n"
    "  --watchdog SECONDS   a longer launch hangs (10)\n"
    "  --recorded FILE      with no GPU: compare the instructions with the answers in such a "
    "file\n";

const char *const outcome_names[OUTCOME_COUNT] = {"agrees", "differs", "open"};
static const char *const part_names[] = {INSTRUCTIONS, "results", "defects"};

struct request {
    const char *output, *recorded;
    uint64_t events;
    struct placement chip;
    struct path_list subjects;
};

json_t *item_add(json_t *items, const char *subject, enum outcome outcome, const char *detail)
{
    json_t *item = json_pack("{so ss so}", "subject", json_text(subject), "outcome",
                             outcome_names[outcome], "detail", json_text(detail));
    json_array_append_new(items, item);
    return item;
}

static bool read_count(const char *text, uint64_t *count, struct error *error)
{
    return (text_to_number(text, count) && *count) ||
           fail(error, "\"%s\" is not a positive number", text);
}

static bool read_request(int count, char **words, struct request *request, struct error *error)
{
    static const struct option options[] = {
        {"output", required_argument, NULL, 'o'},   {"events", required_argument, NULL, 'e'},
        {"watchdog", required_argument, NULL, 'w'}, {"recorded", required_argument, NULL, 'r'},
        {"help", no_argument, NULL, 'h'},           {0}};
    uint64_t seconds = 0;
    for (int letter; (letter = getopt_long(count, words, "o:h", options, NULL)) != -1;) {
        if (letter == 'h')
            exit(fputs(usage, stdout) < 0);
        if (letter == 'o' || letter == 'r')
            *(letter == 'o' ? &request->output : &request->recorded) = optarg;
        else if (letter == '?')
            return fail(error, "see quench-hardware-check --help");
        else if (!read_count(optarg, letter == 'e' ? &request->events : &seconds, error))
            return false;
    }
    request->chip = (struct placement){chip_venue_wanted(), (double)seconds};
    for (int i = optind; i < count; i++)
        path_list_add(&request->subjects, "%s", words[i]);
    if (request->subjects.count)
        return !request->recorded || fail(error, "--recorded compares only the instructions");
    path_list_add(&request->subjects, INSTRUCTIONS);
    return request->recorded || target_list_bundled(&request->subjects, error);
}

static size_t count_outcome(const json_t *items, enum outcome outcome)
{
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(items); i++)
        count +=
            !strcmp(json_get_text(json_array_get(items, i), "outcome"), outcome_names[outcome]);
    return count;
}

static void print_differences(const json_t *items)
{
    for (size_t i = 0, shown = 0; i < json_array_size(items) && shown < DIFFERENCES_SHOWN; i++) {
        const json_t *item = json_array_get(items, i);
        if (strcmp(json_get_text(item, "outcome"), outcome_names[DIFFERS]) != 0)
            continue;
        text_print(stdout, "\n%s\n    %s\n", json_get_text(item, "subject"),
                   json_get_text(item, "detail"));
        shown++;
    }
}

// Gives the exit status.
static int print_table(const char *device, const json_t *document)
{
    size_t agreements = 0, differences = 0;
    text_print(stdout, "The virtual GPU against %s\n\n%-14s %7s %7s %7s %7s\n", device, "",
               "in all", "agree", "differ", "open");
    for (size_t i = 0; i < COUNT_OF(part_names); i++) {
        const json_t *items = json_object_get(document, part_names[i]);
        agreements += count_outcome(items, AGREES);
        differences += count_outcome(items, DIFFERS);
        if (json_array_size(items))
            printf("%-14s %7zu %7zu %7zu %7zu\n", part_names[i], json_array_size(items),
                   count_outcome(items, AGREES), count_outcome(items, DIFFERS),
                   count_outcome(items, OPEN));
    }
    for (size_t i = 0; i < COUNT_OF(part_names); i++)
        print_differences(json_object_get(document, part_names[i]));
    return differences ? EXIT_FINDINGS : agreements ? EXIT_CLEAN : EXIT_UNSUPPORTED;
}

static bool check_record(const char *path, const json_t *record, struct error *error)
{
    if (strcmp(json_get_text(record, "format") ?: "", FORMAT) != 0 ||
        !json_array_size(json_object_get(record, INSTRUCTIONS)))
        return fail(error, "%s: this is not a hardware check of the instructions", path);
    if (json_get_count(record, "version") > FORMAT_VERSION)
        return fail_unsupported(error, "%s: made by a later version of Quench", path);
    return venue_named(json_get_text(record, "device")) == VENUE_GPU ||
           fail(error, "%s: these are not the answers of a real GPU", path);
}

static int compare_with_record(const char *path, json_t *document)
{
    struct error error;
    json_t *record = json_read(path, &error);
    bool done = record && check_record(path, record, &error) &&
                check_instructions(NULL, json_object_get(record, INSTRUCTIONS),
                                   json_object_get(document, INSTRUCTIONS), &error);
    char *device = text_format("the answers in %s", path);
    int status = done ? print_table(device, document) : error_report(&error);
    free(device);
    json_decref(record);
    return status;
}

static bool check_subject(const struct request *request, const char *name, json_t *document,
                          struct error *error)
{
    text_print(stderr, "quench: checking %s\n", name);
    if (strcmp(name, INSTRUCTIONS) == 0)
        return check_instructions(&request->chip, NULL, json_object_get(document, INSTRUCTIONS),
                                  error);
    return check_results(&request->chip, name, request->events,
                         json_object_get(document, "results"), error) &&
           check_defects(&request->chip, name, json_object_get(document, "defects"), error);
}

// Time on a GPU is hard to come by: one subject that fails does not stop the others, and the file
// is written after each.
static int compare_with_chip(const struct request *request, json_t *document)
{
    struct error error;
    if (!chip_find(request->chip.venue, &error))
        return error_report(&error);
    json_t *failures = json_array();
    json_object_set_new(chip_report(request->chip.venue, document), "failures", failures);
    bool written = json_write(document, request->output, &error);
    int failed = EXIT_CLEAN;
    for (size_t i = 0; written && i < request->subjects.count && !interrupt_pending(); i++) {
        if (!check_subject(request, request->subjects.paths[i], document, &error)) {
            failed = error_report(&error);
            json_array_append_new(failures, json_text(error.message));
        }
        written = json_write(document, request->output, &error);
    }
    interrupt_deliver();
    if (!written)
        return error_report(&error);
    char *device = chip_words(request->chip.venue);
    int status = print_table(device, document);
    text_print(stdout, "\n%sThe details are in %s\n", failed ? "Not every part could be run. " : "",
               request->output);
    free(device);
    return status == EXIT_FINDINGS ? status : failed ?: status;
}

int main(int count, char **words)
{
    struct request request = {.output = "hardware-check.json", .events = 3};
    struct error error;
    if (!read_request(count, words, &request, &error))
        return error_report(&error);
    json_t *document = json_pack("{ss si ss so}", "format", FORMAT, "version", FORMAT_VERSION,
                                 "quench", QUENCH_VERSION, "time", json_now());
    for (size_t i = 0; i < COUNT_OF(part_names); i++)
        json_object_set_new(document, part_names[i], json_array());
    interrupt_catch();
    int status = request.recorded ? compare_with_record(request.recorded, document)
                                  : compare_with_chip(&request, document);
    json_decref(document);
    path_list_free(&request.subjects);
    return status;
}
