#include "core/json.h"
#include "core/process.h"
#include "core/text.h"
#include "tests/hardware/parts.h"
#include "tests/vgpu/forms.h"
#include "triage/program.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define OUTPUT_LIMIT ((size_t)1 << 20)

static size_t count_examples(void)
{
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        count += forms[i].count;
    return count;
}

static void take_lines(const char *path, struct path_list *answers)
{
    char *text = file_read_tail(path, OUTPUT_LIMIT);
    for (char *line = text, *end; (end = strchr(line, '\n')); line = end + 1)
        path_list_add(answers, "%.*s", (int)(end - line), line);
    free(text);
}

// Adds the answers up to the first that ends the process.
static bool ask_once(const char *program, const char *output, const struct placement *placement,
                     struct path_list *answers, struct error *error)
{
    char *first = text_format("%zu", answers->count);
    struct program_settings settings = {.arguments = (const char *[]){program, first, NULL},
                                        .placement = *placement,
                                        .checks = CHECK_BIT(CHECK_BOUNDS),
                                        .quiet = true,
                                        .output = output};
    struct program_run run;
    bool done = program_run(&settings, &run, error);
    const char *refusal = json_string_value(json_array_get(run.journal.unsupported, 0));
    bool has_hung = run.journal.finding_count && run.journal.findings->kind == KIND_HANG;
    if (done && (refusal || run.interrupted || (run.status > EXIT_FINDINGS && !has_hung)))
        done = fail_unsupported(error, "the instructions cannot be run on %s: %s",
                                venue_words(placement->venue),
                                refusal ?: "their program did not get to its end");
    take_lines(output, answers);
    if (has_hung)
        path_list_add(answers, "hang");
    journal_free(&run.journal);
    firings_free(&run.firings);
    free(first);
    return done;
}

static bool ask(const struct placement *placement, struct path_list *answers, struct error *error)
{
    char *program = installed_path("lib/quench/quench-instructions", error);
    char *folder = program ? file_make_temporary_folder(error) : NULL;
    char *output = folder ? path_join(folder, "answers") : NULL;
    bool done = output;
    for (size_t before; done && (before = answers->count) < count_examples();)
        done = ask_once(program, output, placement, answers, error) &&
               (answers->count > before || fail_unsupported(error, "%s gave no answer", program));
    if (folder)
        file_remove(folder, &(struct error){0});
    free(output);
    free(folder);
    free(program);
    return done;
}

static const char *find_recorded(const json_t *recorded, const char *ptx, const json_t *operands)
{
    for (size_t i = 0; i < json_array_size(recorded); i++) {
        const json_t *item = json_array_get(recorded, i);
        if (strcmp(json_get_text(item, "subject") ?: "", ptx) == 0 &&
            json_equal(json_object_get(item, "operands"), operands))
            return json_get_text(item, "answer");
    }
    return NULL;
}

// JSON readers keep fewer than 64 bits of a number.
static json_t *hexadecimal(uint64_t number)
{
    return json_sprintf("0x%" PRIx64, number);
}

// Without an `answer`, the recorded one counts.
static void compare(const char *ptx, struct example example, const char *virtual,
                    const char *answer, const json_t *recorded, json_t *items)
{
    json_t *operands =
        json_pack("[ooo]", hexadecimal(example.a), hexadecimal(example.b), hexadecimal(example.c));
    answer = answer ?: find_recorded(recorded, ptx, operands);
    enum outcome outcome = !answer || strcmp(answer, "refused") == 0 ? OPEN
                           : strcmp(answer, virtual) == 0            ? AGREES
                                                                     : DIFFERS;
    char *detail = outcome == DIFFERS
                       ? text_format("of 0x%" PRIx64 ", 0x%" PRIx64 " and 0x%" PRIx64
                                     " it gives %s, and the virtual GPU %s",
                                     example.a, example.b, example.c, answer, virtual)
                       : NULL;
    json_object_update_new(item_add(items, ptx, outcome, detail),
                           json_pack("{so so so so}", "operands", operands, "expected",
                                     hexadecimal(example.result), "virtual", json_text(virtual),
                                     "answer", json_text(answer)));
    free(detail);
}

bool check_instructions(const struct placement *chip, const json_t *recorded, json_t *items,
                        struct error *error)
{
    struct path_list virtual = {0}, real = {0};
    bool done =
        ask(&(struct placement){0}, &virtual, error) && (recorded || ask(chip, &real, error));
    assert(!done || (virtual.paths && (recorded || real.paths)));
    for (size_t form = 0, number = 0; done && form < COUNT_OF(forms); form++)
        for (size_t i = 0; i < forms[form].count; i++, number++)
            compare(forms[form].ptx, forms[form].examples[i], virtual.paths[number],
                    recorded ? NULL : real.paths[number], recorded, items);
    path_list_free(&virtual);
    path_list_free(&real);
    return done;
}
