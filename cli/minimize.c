#include "triage/minimize.h"
#include "cli/environment_options.h"
#include "cli/target_options.h"
#include "core/interrupt.h"
#include "core/json.h"
#include "corpus/description.h"
#include "triage/bucket.h"
#include "triage/pick.h"

#include <stdlib.h>
#include <string.h>

#define DEFAULT_SECONDS 600
#define PROGRESS_SECONDS 5

struct request {
    const struct arguments *arguments;
    const char *path, *output;
    struct target target;
    char *inject; // taken from the target, since the case is to hold its faults itself
    double told;  // when progress was last shown
};

static bool adjust(void *context, struct environment *environment, struct error *error)
{
    const struct request *request = context;
    return environment_from_arguments(request->arguments, environment, error) &&
           (!request->inject || environment_inject(environment, request->inject, error));
}

static void show_progress(void *context, const struct input *best, const char *parts)
{
    struct request *request = context;
    if (monotonic_seconds() - request->told < PROGRESS_SECONDS)
        return;
    request->told = monotonic_seconds();
    fprintf(stderr, "quench: %zu bytes are left; now at the %s\n", best->bytes.size, parts);
}

static json_t *related_signatures(const struct minimization *work)
{
    json_t *related = json_array(), *value;
    const char *signature;
    json_object_foreach (work->companions, signature, value)
        json_array_append_new(related, json_pack("{so ss}", "signature", json_text(signature),
                                                 "reason", link_reason_names[LINK_SAME_INPUT]));
    for (size_t i = 0; i < work->encounter_count; i++)
        json_array_append_new(related, json_pack("{so ss}", "signature",
                                                 json_text(work->encounters[i].finding.signature),
                                                 "reason", link_reason_names[LINK_SHRINKING]));
    return related;
}

static void print_report(const struct minimization *work, const json_t *document)
{
    struct buffer text = {0};
    finding_describe(&work->seen.finding, &text);
    proof_describe(&work->seen.proof, &text);
    buffer_print(&text, "From %" PRIu64 " bytes to %" PRIu64 ", after %" PRIu64 " candidate%s:\n",
                 json_get_count(json_object_get(document, "original"), "bytes"),
                 json_get_count(json_object_get(document, "contents"), "bytes"),
                 COUNTED(work->runs));
    description_print(document, "    ", &text);
    const json_t *related = json_object_get(document, "related");
    for (size_t i = 0; i < json_array_size(related); i++)
        buffer_print(&text, "%s %s\n",
                     i < json_object_size(work->companions) ? "It also gives" : "A part of it gave",
                     json_get_text(json_array_get(related, i), "signature"));
    if (!work->confirmed)
        buffer_print(&text, "It was cut short: this is the best so far, and is not confirmed.\n");
    else if (!work->complete)
        buffer_print(&text,
                     "The time ran out: this is the best so far. Minimise it again to go on.\n");
    if (work->target->placement.venue != VENUE_VIRTUAL)
        buffer_print(&text, "It ran on %s.\n", venue_words(work->target->placement.venue));
    text_print(stdout, "%sreplay: %s\n", buffer_text(&text), json_get_text(document, "replay"));
    buffer_free(&text);
}

static bool report(const struct request *request, const struct minimization *work,
                   const struct input *original, struct error *error)
{
    json_t *document = minimization_to_json(work, original);
    json_t *finding = finding_to_json(&work->seen.finding);
    char *replay =
        target_replay_command(&request->target, request->output, work->seen.finding.kind);
    json_object_set_new(finding, "proof", proof_to_json(&work->seen.proof));
    json_object_update_new(document,
                           json_pack("{so so so so sb so}", "finding", finding, "input",
                                     json_text(request->path), "output", json_text(request->output),
                                     "replay", json_text(replay), "confirmed", work->confirmed,
                                     "related", related_signatures(work)));
    free(replay);
    chip_report(request->target.placement.venue, document);
    if (report_wants_text(request->arguments))
        print_report(work, document);
    return report_json(request->arguments, document, error);
}

// The output is written first too, so that a bad path is told before the work and not after it.
static bool minimize(struct request *request, struct minimization *work, struct error *error)
{
    struct pick pick = {.wanted = option_text(request->arguments, "signature"),
                        .compares = option_given(request->arguments, "oracle"),
                        .context = request,
                        .adjust = adjust};
    bool done = pick_from_file(&pick, &request->target, request->path, error) &&
                (file_exists(request->output) || input_write(request->output, &pick.input, error));
    if (done) {
        text_print(stderr, "quench: minimising for %s\n", pick.goal.finding.signature);
        request->told = monotonic_seconds();
        bool ran = minimize_run(work, &pick.input, &pick.goal, error);
        done = (ran || work->runs || interrupt_pending()) &&
               input_write(request->output, &work->best, error) &&
               report(request, work, &pick.input, error) && ran;
    }
    pick_free(&pick);
    return done;
}

static bool read_request(struct request *request, struct error *error)
{
    const struct arguments *arguments = request->arguments;
    size_t operands = arguments->program ? 1 : 2;
    if (!target_from_arguments(arguments, &request->target, error) ||
        !placement_check(&request->target.placement, error))
        return false;
    if (arguments->operand_count != operands)
        return fail(error, "minimize: name one file to minimise");
    request->path = arguments->operands[operands - 1];
    request->output = option_text(arguments, "output");
    request->inject = request->target.inject;
    request->target.inject = NULL;
    if (text_ends_with(request->output, ".raw") || text_ends_with(request->output, ".root"))
        return fail(error, "%s: minimize writes a case; quench export makes an FRD file of it",
                    request->output);
    return adjust(request, &(struct environment){0}, error) &&
           (!file_is_folder(request->output) ||
            fail(error, "%s: this is a folder; name a file to write", request->output));
}

static int run(const struct arguments *arguments)
{
    struct request request = {.arguments = arguments};
    struct cabling cabling = {0};
    struct minimization work = {.target = &request.target,
                                .cabling = &cabling,
                                .seconds = DEFAULT_SECONDS,
                                .context = &request,
                                .gained = show_progress};
    struct error error;
    interrupt_catch();
    bool done =
        option_duration(arguments, "time", &work.seconds, &error) && read_request(&request, &error);
    cabling = minimize_cabling(&request.target);
    done = done && minimize(&request, &work, &error);
    minimization_free(&work);
    cabling_close(&cabling);
    target_free(&request.target);
    free(request.inject);
    fflush(stdout);
    interrupt_deliver();
    return done ? EXIT_CLEAN : error_report(&error);
}

static const struct command_option options[] = {
    {.name = "output",
     .value = "CASE",
     .help = "where to write the smallest input",
     .letter = 'o',
     .required = true},
    {.name = "signature", .value = "TEXT", .help = "the finding to keep (default: the gravest)"},
    {.name = "time", .value = "TIME", .help = "then give the best so far (default 10m)"},
    {.name = "oracle", .help = "look for a mismatch too, as replay does"},
    TARGET_OPTIONS,
    SANITIZER_OPTION,
    ENVIRONMENT_OPTIONS,
    JSON_OPTION,
    {0},
};

const struct command minimize_command = {
    .name = "minimize",
    .operands = "TARGET FILE",
    .summary = "Shrink an input to the least that gives the same finding",
    .details = TARGET_HELP
    "FILE is a case, an FRD or ROOT file, or any input of a target that takes bytes.\n"
    "--signature takes a signature, a part of one, or a bucket's id. Ctrl-C gives the best so far.",
    .example = "quench minimize hcal --defects all crash.case -o small.case",
    .options = options,
    .max_operands = 2,
    .takes_program = true,
    .run = run,
};
