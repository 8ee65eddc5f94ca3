#include "cli/run_report.h"

#include "core/json.h"
#include "core/text.h"

static bool has(const json_t *kernel, const char *quality)
{
    return json_is_true(json_object_get(kernel, quality));
}

// One line for the kernels that were checked or not, or for those of them that lack a quality. The
// instances of a template stand under one name. False if there are none.
static bool print_kernels(const struct journal *journal, const char *heading, bool checked,
                          const char *lacking)
{
    json_t *launches = json_object(), *item;
    const char *name, *separator = "";
    json_object_foreach (journal->kernels, name, item) {
        const char *bare = json_get_text(item, "kernel");
        uint64_t sum = json_get_count(launches, bare) + json_get_count(item, "launches");
        if (has(item, "checked") == checked && !(lacking && has(item, lacking)))
            json_object_set_new(launches, bare, json_integer((json_int_t)sum));
    }
    struct buffer line = {0};
    json_object_foreach (launches, name, item) {
        buffer_print(&line, "%s %s", separator, name);
        if (!lacking)
            buffer_print(&line, " (%lld launch%s)", json_integer_value(item),
                         json_integer_value(item) == 1 ? "" : "es");
        else if ((uint64_t)json_integer_value(item) < json_get_count(journal->launches, name))
            buffer_print(&line, " (in %lld of its launches)", json_integer_value(item));
        separator = ",";
    }
    bool any = line.size;
    if (any)
        text_print(stderr, "quench: %s%s\n", heading, buffer_text(&line));
    buffer_free(&line);
    json_decref(launches);
    return any;
}

int run_report_print(const struct program_run *run, const struct reporter *reporter,
                     check_set checks)
{
    const struct journal *journal = &run->journal;
    for (size_t i = 0; i < json_array_size(journal->unsupported); i++)
        text_print(stderr, "quench: %s\n",
                   json_string_value(json_array_get(journal->unsupported, i)));

    reporter_print_scope(reporter, checks);
    // The watch knows nothing of a kernel but its name.
    bool is_virtual = reporter->placement.venue == VENUE_VIRTUAL;
    bool checked = print_kernels(journal, is_virtual ? "checked" : "ran", is_virtual, NULL);
    print_kernels(journal, "without assertions (none written, or -DNDEBUG):", true, "assertions");
    print_kernels(journal, "without line information (add -lineinfo):", true, "line_information");
    bool left_out =
        is_virtual && print_kernels(journal, "not checked, because of --kernels:", false, NULL);
    if (json_array_size(journal->pooling))
        text_print(stderr,
                   "quench: the program seems to pool memory (%s). That hides small overruns, "
                   "unless it names the pieces with <quench/pieces.h> or NVTX\n",
                   json_string_value(json_array_get(journal->pooling, 0)));
    firings_print(&run->firings, stderr, "quench: ");
    if (run->timed_out)
        fputs("quench: the program was killed at its --timeout\n", stderr);
    if (json_array_size(journal->unsupported))
        return EXIT_UNSUPPORTED;
    if (!checked && !left_out && json_array_size(journal->fired)) {
        fputs("quench: no kernel was launched; the program may have given up at the fault\n",
              stderr);
        return run->status;
    }
    if (json_array_size(reporter->findings))
        return checked ? run->status : EXIT_UNSUPPORTED;
    fputs(checked    ? "quench: nothing found\n"
          : left_out ? "quench: no kernel was checked: --kernels matches none that was launched\n"
          : !is_virtual
              ? "quench: no launch was seen. The program may have fallen back on the CPU, or "
                "was not built with -cudart shared\n"
              : "quench: no kernel was checked, since none was launched on the virtual GPU. "
                "The program may have fallen back on the CPU, or was not built with "
                "-cudart shared\n",
          stderr);
    return checked ? run->status : EXIT_UNSUPPORTED;
}

json_t *run_report_to_json(const struct program_run *run, enum venue venue)
{
    const struct journal *journal = &run->journal;
    json_t *kernels = json_array(), *kernel;
    const char *declaration;
    json_object_foreach (journal->kernels, declaration, kernel) {
        if (venue != VENUE_VIRTUAL)
            json_object_update_new(kernel, json_pack("{sn sn}", "assertions", "line_information"));
        json_array_append(kernels, kernel);
    }
    return firings_report(&run->firings,
                          json_pack("{si sb so sO sO sO sO}", "program_status", run->status,
                                    "timed_out", run->timed_out, "kernels", kernels, "launches",
                                    journal->launches, "unsupported", journal->unsupported,
                                    "headroom", journal->headroom, "pooling", journal->pooling));
}
