#include "cli/triage_reports.h"

#include "core/interrupt.h"
#include "core/memory.h"
#include "triage/database/gpu_trials.h"
#include "triage/database/records.h"
#include "triage/gpu/confirm.h"
#include "triage/report/formats.h"
#include "triage/verify.h"

#include <stdlib.h>
#include <string.h>

#define MOST_SCHEDULES 1000000

static unsigned count_on_output(const struct arguments *arguments)
{
    unsigned count = 0;
    for (const char *const *name = (const char *[]){"json", "markdown", "junit", NULL}; *name;
         name++)
        count += strcmp(option_text(arguments, *name) ?: "", "-") == 0;
    return count;
}

bool reports_leave_output(const struct arguments *arguments)
{
    return !count_on_output(arguments);
}

static bool read_numbers(const struct arguments *arguments, struct verify_settings *settings,
                         struct error *error)
{
    return option_number(arguments, "schedules", 1, MOST_SCHEDULES, &settings->schedules, error) &&
           option_duration(arguments, "timeout", &settings->seconds, error);
}

bool reports_check_options(const struct arguments *arguments, struct error *error)
{
    static const char *const needs[][2] = {
        {"mark", "db"},       {"verify", "db"},      {"note", "mark"},        {"link", "mark"},
        {"target", "verify"}, {"defects", "verify"}, {"schedules", "verify"},
    };
    for (size_t i = 0; i < COUNT_OF(needs); i++)
        if (option_given(arguments, needs[i][0]) && !option_given(arguments, needs[i][1]))
            return fail(error, "--%s needs --%s", needs[i][0], needs[i][1]);
    if (option_given(arguments, "timeout") && !option_given(arguments, "verify") &&
        !option_given(arguments, "gpu"))
        return fail(error, "--timeout needs --verify or --gpu");
    const char *mark;
    for (size_t i = 0; (mark = option_text_at(arguments, "mark", i)); i++)
        if (!strchr(mark, '='))
            return fail(error, "--mark: \"%s\" is not ID=STATE", mark);
    if (!arguments->operand_count && !option_given(arguments, "db"))
        return fail(error, "expected PATH..., or --db FILE");
    if (option_given(arguments, "gpu") && option_given(arguments, "verify"))
        return fail(error, "--gpu and --verify ask different questions; run one after the other");
    struct placement placement;
    return read_numbers(arguments, &(struct verify_settings){0}, error) &&
           (count_on_output(arguments) <= 1 ||
            fail(error, "only one report can go to standard output")) &&
           placement_from_arguments(arguments, &placement, error) &&
           placement_check(&placement, error);
}

static void mark_buckets(const struct arguments *arguments, struct database *database)
{
    const char *mark;
    for (size_t i = 0; (mark = option_text_at(arguments, "mark", i)); i++) {
        char *id = text_format("%.*s", (int)strcspn(mark, "="), mark);
        records_mark(database, id, mark + strlen(id) + 1, option_text(arguments, "note"),
                     option_text(arguments, "link"));
        free(id);
    }
}

static bool verify(const struct arguments *arguments, struct dossier *dossier, struct error *error)
{
    const char *word, *defects = option_text(arguments, "defects");
    struct verify_settings settings = {.defects =
                                           defects && strcmp(defects, "none") == 0 ? "" : defects};
    for (size_t i = 0; (word = option_text_at(arguments, "target", i)); i++) {
        const char *sign = strchr(word, '=');
        *APPEND(settings.replacements, settings.replacement_count) = (struct replacement){
            sign ? text_format("%.*s", (int)(sign - word), word) : NULL, sign ? sign + 1 : word};
    }
    interrupt_catch();
    bool done =
        read_numbers(arguments, &settings, error) && verify_dossier(dossier, &settings, error);
    interrupt_deliver();
    for (size_t i = 0; i < settings.replacement_count; i++)
        free(settings.replacements[i].stored);
    free(settings.replacements);
    return done;
}

// Replays may take long, so no transaction is open during them.
static bool use_database(const struct arguments *arguments, struct database *database,
                         struct dossier *dossier, struct policy *policy, struct error *error)
{
    bool verifies = option_given(arguments, "verify");
    json_t *added = json_object();
    database_begin(database, arguments->operand_count || option_given(arguments, "mark"));
    if (arguments->operand_count)
        records_import(database, dossier, added);
    mark_buckets(arguments, database);
    if (verifies || !arguments->operand_count)
        records_recall(database, dossier, policy);
    records_annotate(database, dossier, added);
    bool done = database_commit(database, error);
    if (done && verifies && (done = verify(arguments, dossier, error))) {
        database_begin(database, true);
        records_apply_verification(database, dossier);
        records_annotate(database, dossier, added);
        done = database_commit(database, error);
    }
    json_decref(added);
    return done;
}

// `database` may be NULL.
static bool try_on_gpu(const struct arguments *arguments, struct database *database,
                       struct dossier *dossier, struct error *error)
{
    struct placement placement;
    double seconds = DEFAULT_INPUT_SECONDS;
    json_t *trials = json_object(), *trial;
    interrupt_catch();
    bool done = placement_from_arguments(arguments, &placement, error) &&
                option_duration(arguments, "timeout", &seconds, error) &&
                confirm_dossier(dossier, &placement, seconds, trials, error);
    interrupt_deliver();
    const char *id;
    json_object_foreach (trials, id, trial)
        confirm_set_mark(dossier_find(dossier, id), placement.venue, trial);
    if (done && database) {
        database_begin(database, true);
        gpu_trials_store(database, placement.venue, trials);
        done = database_commit(database, error);
    }
    json_decref(trials);
    return done;
}

static bool mark_for_gpu(const struct arguments *arguments, struct database *database,
                         struct dossier *dossier, struct error *error)
{
    confirm_start_marks(dossier);
    if (database) {
        database_begin(database, false);
        gpu_trials_recall(database, dossier);
    }
    return (!database || database_commit(database, error)) &&
           (!option_given(arguments, "gpu") || try_on_gpu(arguments, database, dossier, error));
}

static bool write_text(const struct dossier *dossier, const char *path,
                       void (*print)(const struct dossier *, struct buffer *), struct error *error)
{
    if (!path)
        return true;
    struct buffer text = {0};
    print(dossier, &text);
    char *printable = text_printable(buffer_text(&text));
    bool done = true;
    if (strcmp(path, "-") == 0)
        fputs(printable, stdout);
    else
        done = file_write(path, printable, strlen(printable), error);
    free(printable);
    buffer_free(&text);
    return done;
}

static bool write_files(const struct arguments *arguments, struct dossier *dossier,
                        struct error *error)
{
    const char *html = option_text(arguments, "html");
    const char *reproducers = option_text(arguments, "reproducers");
    return (!reproducers || dossier_write_reproducers(dossier, reproducers, error)) &&
           (!html || html_write(dossier, html, error)) &&
           write_text(dossier, option_text(arguments, "markdown"), markdown_print, error) &&
           write_text(dossier, option_text(arguments, "junit"), junit_print, error) &&
           report_json(arguments, json_incref(dossier->document), error);
}

static void print_ending(const struct arguments *arguments, const struct dossier *dossier)
{
    bool follows = arguments->operand_count;
    if (option_given(arguments, "db") && dossier->count) {
        fputs(follows ? "\n" : "", stdout);
        write_text(dossier, "-", states_print, NULL);
    } else if (!follows) {
        puts("The database has no buckets.");
    }
    write_text(dossier, "-", states_print_marks, NULL);
    if (!follows)
        policy_print(dossier->policy, "", stdout);
    if (option_given(arguments, "html"))
        text_print(stdout, "\nThe report is %s/index.html\n", option_text(arguments, "html"));
}

static int status_of(const struct arguments *arguments, const struct dossier *dossier,
                     bool all_read)
{
    // To mark a bucket is no question about the others.
    if (option_given(arguments, "mark") && !arguments->operand_count &&
        !option_given(arguments, "verify"))
        return EXIT_CLEAN;
    enum standing worst = all_read ? STANDING_GONE : STANDING_UNVERIFIED;
    for (size_t i = 0; i < dossier->count; i++)
        worst = MAX(worst, entry_standing(&dossier->entries[i], dossier->policy));
    return worst == STANDING_FAILS        ? EXIT_FINDINGS
           : worst == STANDING_UNVERIFIED ? EXIT_UNSUPPORTED
                                          : EXIT_CLEAN;
}

int reports_write(const struct arguments *arguments, const struct triage *triage,
                  struct policy *policy, json_t *document)
{
    const char *path = option_text(arguments, "db");
    struct dossier dossier;
    struct database database = {0};
    struct error error;
    bool done = dossier_make(&dossier, document, triage, policy, &error) &&
                (!path || (database_open(&database, path, arguments->operand_count, &error) &&
                           use_database(arguments, &database, &dossier, policy, &error))) &&
                mark_for_gpu(arguments, path ? &database : NULL, &dossier, &error);
    database_close(&database);
    policy_add_json(policy, document);
    done = done && write_files(arguments, &dossier, &error);
    if (done && reports_leave_output(arguments))
        print_ending(arguments, &dossier);
    int status =
        done ? status_of(arguments, &dossier, !triage->passed_over.count) : error_report(&error);
    dossier_free(&dossier);
    return status;
}
