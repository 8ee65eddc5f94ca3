#include "cli/seed_choices.h"

#include "core/interrupt.h"
#include "core/json.h"
#include "core/memory.h"
#include "triage/suspects.h"

#include <stdlib.h>
#include <string.h>

bool seed_want_from_logs(const struct arguments *arguments, struct seeding *seeding,
                         struct error *error)
{
    size_t before = seeding->wanted_count;
    const char *path;
    for (size_t i = 0; (path = option_text_at(arguments, "from-log", i)); i++) {
        struct suspects suspects;
        bool read = suspects_read(path, &suspects, error);
        for (size_t j = 0; read && j < suspects.count; j++) {
            struct event_id *id = &suspects.events[j];
            APPEND(seeding->wanted, seeding->wanted_count)->id = *id;
            text_print(stderr, "quench: %s points to event " EVENT_ID_FORMAT "\n", path,
                       EVENT_ID(id));
        }
        free(suspects.events);
        if (!read)
            return false;
        if (!suspects.count)
            text_print(stderr, "quench: %s names no event\n", path);
    }
    return !option_given(arguments, "from-log") || seeding->wanted_count > before ||
           fail(error, "--from-log picks nothing; quench replay finds guilty events without a log");
}

void seed_excuse_missing(struct seeding *seeding, size_t first)
{
    bool any = false;
    for (size_t i = first; i < seeding->wanted_count; i++)
        any |= seeding->wanted[i].found;
    for (size_t i = first; any && i < seeding->wanted_count; i++) {
        struct wanted_event *wanted = &seeding->wanted[i];
        if (!wanted->found)
            fprintf(stderr, "quench: warning: event " EVENT_ID_FORMAT " is in none of the files\n",
                    EVENT_ID(&wanted->id));
        wanted->found = true;
    }
}

// Without a target, what follows -- is more paths.
static bool seed_all(const struct arguments *arguments, struct seeding *seeding,
                     struct error *error)
{
    static const struct command_option of_targets[] = {TARGET_OPTIONS};
    for (size_t i = 0; i < COUNT_OF(of_targets); i++)
        if (option_given(arguments, of_targets[i].name))
            return fail(error, "--%s needs --target, or --frd and a program", of_targets[i].name);
    size_t more = 0;
    for (; arguments->program && arguments->program[more]; more++)
        if (strcmp(arguments->program[more], INPUT_MARK) == 0)
            return fail(error, "a program is a target of seed only with --frd");
    return (arguments->operand_count || more || fail(error, "seed: expected PATH...")) &&
           file_make_folder(seeding->folder, error) &&
           seeding_add(seeding, arguments->operands, arguments->operand_count, error) &&
           seeding_add(seeding, arguments->program, more, error);
}

bool seed_operands(const struct arguments *arguments, struct seeding *seeding,
                   struct selection *selection, struct error *error)
{
    const char *name = option_text(arguments, "target");
    if (!name && !(arguments->program && option_given(arguments, "frd")))
        return seed_all(arguments, seeding, error);
    if (option_given(arguments, "all"))
        return fail(error, "--all and a target exclude each other");
    if (name && arguments->program)
        return fail(error, "name either a --target or a program");
    if (!arguments->operand_count)
        return fail(error, "seed: expected PATH...");
    struct arguments naming = *arguments;
    naming.operands = &name;
    naming.operand_count = name != NULL;
    struct target target;
    interrupt_catch();
    bool done = target_from_arguments(&naming, &target, error) &&
                file_make_folder(seeding->folder, error) &&
                selection_run(selection, &target, seeding, arguments->operands,
                              arguments->operand_count, error);
    interrupt_deliver();
    target_free(&target);
    return done;
}

void seed_print_selection(const struct selection *selection)
{
    if (!selection->crashes)
        return;
    printf("Events that crash the target: %zu; that add coverage or headroom: %" PRIu64
           "; cut-down copies: %" PRIu64 "\n",
           json_array_size(selection->crashes), selection->covering, selection->copies);
    json_t *faults = json_object(), *crashes;
    for (size_t i = 0; i < json_array_size(selection->crashes); i++) {
        json_t *crash = json_array_get(selection->crashes, i);
        json_append_to(faults, json_get_text(crash, "signature"), crash);
    }
    const char *signature;
    json_object_foreach (faults, signature, crashes)
        text_print(stdout, "%6zu  %s\n", json_array_size(crashes), signature);
    json_decref(faults);
}

json_t *seed_add_selection(const struct selection *selection, json_t *document)
{
    json_object_set_new(document, "selection",
                        selection->crashes
                            ? json_pack("{sO so so}", "crashes", selection->crashes, "covering",
                                        json_unsigned(selection->covering), "copies",
                                        json_unsigned(selection->copies))
                            : json_null());
    return document;
}
