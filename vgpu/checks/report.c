#include "vgpu/checks/report.h"

#include "core/backlog.h"
#include "core/journal.h"
#include "core/json.h"
#include "core/random.h"
#include "core/signature.h"
#include "core/text.h"
#include "vgpu/checks/births.h"
#include "vgpu/checks/bounds.h"
#include "vgpu/checks/counts.h"
#include "vgpu/checks/libraries.h"
#include "vgpu/checks/unset.h"
#include "vgpu/device/block.h"
#include "vgpu/device/grid.h"

#include <stdlib.h>
#include <string.h>

const struct control_listener *report_listener;
const struct control_follower *report_follower;
bool report_is_bare;

// A loop that repeats a bad call must not fill the disk.
static json_t *told[SEVERITY_COUNT];

static bool is_news(enum severity severity, const char *text)
{
    told[severity] = told[severity] ? told[severity] : json_object();
    if (json_object_get(told[severity], text))
        return false;
    json_object_set_new_nocheck(told[severity], text, json_true());
    return true;
}

void report_begin_input(void)
{
    for (int severity = 0; severity < SEVERITY_COUNT; severity++)
        json_object_clear(told[severity]);
    unset_begin_input();
}

static void tell(const struct finding *finding)
{
    if (report_listener) {
        report_listener->found(finding);
    } else if (!journal_append("finding", finding_to_json(finding)) &&
               finding->severity != SEVERITY_NOTE) {
        struct buffer text = {0};
        finding_describe(finding, &text);
        text_print(stderr, "quench: %s", buffer_text(&text));
        buffer_free(&text);
    }
}

void report_deliver(struct finding finding)
{
    if (report_is_bare)
        return;
    finding.device = "virtual";
    signature_assign(&finding);
    if (report_follower)
        report_follower->before_report();
    if ((report_listener && finding.severity == SEVERITY_ERROR) ||
        is_news(finding.severity, finding.signature))
        tell(&finding);
    if (report_follower)
        report_follower->after_report();
    free(finding.signature);
}

uint32_t report_site(const struct thread *thread, uint32_t site)
{
    const struct kernel_image *image = resident_of(thread)->kernel->image;
    for (const struct frame *frame = thread->frame->caller;
         frame && !image->places[image->sites[site].place].own; frame = frame->caller)
        site = image->places[image->sites[frame->site].place].file ? frame->site : site;
    return site;
}

const struct place *report_place(const struct thread *thread, uint32_t site)
{
    const struct kernel_image *image = resident_of(thread)->kernel->image;
    return &image->places[image->sites[report_site(thread, site)].place];
}

json_t *report_place_to_json(const struct place *place, const char *entry)
{
    return json_pack("{so so so so so}", "kernel", json_text(place->function), "entry",
                     json_text(entry), "file", json_text(place->file), "line",
                     place->line ? json_integer(place->line) : json_null(), "statement",
                     json_text(place->statement));
}

struct witness report_witness(const struct thread *thread, const struct place *place)
{
    struct witness witness = {place, resident_of(thread)->kernel->bare_name, .has_thread = true};
    memcpy(witness.block, thread->block->index, sizeof witness.block);
    memcpy(witness.thread, thread->index, sizeof witness.thread);
    return witness;
}

struct finding report_draft(enum finding_kind kind, const struct witness *first,
                            const struct witness *second)
{
    struct finding finding = {.kind = kind,
                              .kernel = (char *)first->place->function,
                              .entry = (char *)first->entry,
                              .statement = (char *)first->place->statement,
                              .file = (char *)first->place->file,
                              .line = first->place->line,
                              .has_thread = first->has_thread};
    memcpy(finding.block, first->block, sizeof finding.block);
    memcpy(finding.thread, first->thread, sizeof finding.thread);
    if (second) {
        finding.other_kernel = (char *)second->place->function;
        finding.other_statement = (char *)second->place->statement;
        finding.other_file = (char *)second->place->file;
        finding.other_line = second->place->line;
        finding.has_other_thread = second->has_thread;
        memcpy(finding.other_block, second->block, sizeof finding.other_block);
        memcpy(finding.other_thread, second->thread, sizeof finding.other_thread);
    }
    return finding;
}

static void deliver_worded(struct finding finding, const char *format, va_list list)
{
    struct buffer message = {0};
    buffer_print_list(&message, format, list);
    finding.message = (char *)buffer_text(&message);
    report_deliver(finding);
    buffer_free(&message);
}

void report_suspect(enum finding_kind kind, enum severity severity, const struct witness *first,
                    const struct witness *second, const char *format, ...)
{
    struct finding finding = report_draft(kind, first, second);
    finding.severity = severity;
    va_list list;
    va_start(list, format);
    deliver_worded(finding, format, list);
    va_end(list);
}

static struct finding finding_at(const struct thread *thread, const struct place *place,
                                 enum finding_kind kind)
{
    struct witness witness = report_witness(thread, place);
    return report_draft(kind, &witness, NULL);
}

static _Noreturn void fail_device(enum finding_kind kind)
{
    device_fail(kind);
    grid_abandon();
}

void report_failure(struct finding finding)
{
    report_deliver(finding);
    fail_device(finding.kind);
}

static _Noreturn void report_fault_at(const struct thread *thread, const struct place *place,
                                      enum finding_kind kind, const char *message)
{
    struct finding finding = finding_at(thread, place, kind);
    finding.message = (char *)message;
    report_failure(finding);
}

void report_fault(const struct thread *thread, uint32_t site, enum finding_kind kind,
                  const char *format, ...)
{
    char message[1024];
    va_list list;
    va_start(list, format);
    vsnprintf(message, sizeof message, format, list);
    va_end(list);
    counts_note_fault(thread, site);
    report_fault_at(thread, report_place(thread, site), kind, message);
}

void report_assertion(const struct thread *thread, uint32_t site, const struct assertion *assertion)
{
    struct finding finding = finding_at(thread, report_place(thread, site), KIND_ASSERT);
    const uint32_t *block = finding.block, *index = finding.thread;
    // This is the program's own output, as the driver words it.
    if (!report_listener)
        text_print(stderr,
                   "%s:%u: %s: block: [%u,%u,%u], thread: [%u,%u,%u] Assertion `%s` failed.\n",
                   assertion->file, assertion->line, assertion->function, block[0], block[1],
                   block[2], index[0], index[1], index[2], assertion->text);

    // A log knows the function by the assertion's word alone, and must reach the same signature.
    finding.kernel =
        signature_function_name(*assertion->function ? assertion->function : finding.kernel);
    finding.assertion = (char *)assertion->text;
    finding.message = text_format("assertion `%s` failed", assertion->text);
    if (!finding.file) {
        finding.file = (char *)assertion->file;
        finding.line = assertion->line;
    }
    finding.nan_origin = births_to_json(thread->births.deciding);
    report_deliver(finding);
    json_decref(finding.nan_origin);
    free(finding.kernel);
    free(finding.message);
    counts_note_fault(thread, site);
    fail_device(KIND_ASSERT);
}

void report_host_fault(enum finding_kind kind, const char *culprit, const char *format, ...)
{
    va_list list;
    va_start(list, format);
    deliver_worded((struct finding){.kind = kind, .kernel = (char *)culprit}, format, list);
    va_end(list);
}

void report_compiling(bool begins)
{
    if (!report_listener)
        backlog_add_compilations(begins ? 1 : -1);
    else if (report_listener->compiling)
        report_listener->compiling(begins);
}

void report_refusal(const char *what)
{
    libraries_report(); // The cause may be a plugin that is gone by the end.
    if (report_listener)
        report_listener->refused(what);
    else if (is_news(SEVERITY_ERROR, what) &&
             !journal_append("unsupported", json_pack("{so}", "what", json_text(what))))
        text_print(stderr, "quench: unsupported: %s\n", what);
    if (report_follower)
        report_follower->after_report();
}

void report_limit(const char *what)
{
    report_refusal(what);
    fail_device(KIND_OUT_OF_MEMORY);
}

void report_reach(const struct kernel *kernel, uint32_t site, struct fullness fullness)
{
    // Writes fill a buffer. Most reads that get far are of a table.
    if (!report_listener || !report_listener->measured ||
        kernel->image->sites[site].access == ACCESS_READ)
        return;
    const struct place *place = &kernel->image->places[kernel->image->sites[site].place];
    report_listener->measured(
        &(struct reading){.key = kernel_site_identity(kernel, site),
                          .function = place->own ? place->function : kernel->bare_name,
                          .file = place->file,
                          .statement = place->statement,
                          .line = place->line,
                          .reached = fullness.reached,
                          .size = fullness.size});
}

// Of all the kernel's accesses, the one that came closest to the end of a buffer without using it
// all: a buffer that is used to the last byte was most likely sized for its content.
static void report_headroom(const struct kernel *kernel)
{
    const struct fullness *best = NULL;
    for (const struct fullness *next = kernel->fullness;
         next < kernel->fullness + kernel->image->site_count; next++)
        if (next->reached && next->size - next->reached > next->size / HEADROOM_STEPS &&
            (!best || (double)next->reached / (double)next->size >
                          (double)best->reached / (double)best->size))
            best = next;
    if (!best)
        return;
    const struct place *place =
        &kernel->image->places[kernel->image->sites[best - kernel->fullness].place];
    journal_append("headroom",
                   json_pack("{sososIsIsI}", "kernel", json_text(kernel->bare_name), "file",
                             json_text(place->file), "line", (json_int_t)place->line, "reached",
                             (json_int_t)best->reached, "size", (json_int_t)best->size));
}

void report_launches(struct kernel *kernel, bool final)
{
    if (report_listener || report_is_bare || !kernel->launches)
        return;
    const struct origin *origin = kernel->image->origin;
    journal_append("launches",
                   json_pack("{so sI so sb sb sb}", "kernel", json_text(kernel->bare_name), "count",
                             (json_int_t)(kernel->launches - kernel->launches_told), "declaration",
                             json_text(kernel->declaration), "checked", kernel->checked,
                             "assertions", origin->has_assertions, "line_information",
                             origin->has_lines));
    kernel->launches_told = kernel->launches;
    if (final && kernel->checked)
        report_headroom(kernel);
}
