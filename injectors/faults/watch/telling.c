#include "injectors/faults/watch/telling.h"

#include "core/journal.h"
#include "core/json.h"
#include "core/signature.h"
#include "core/text.h"
#include "core/venue.h"

#include <inttypes.h>

static struct control_listener listener;
static json_t *untold; // for each kernel, the launches that the journal lacks
static json_t *told;   // signatures: a loop that repeats a bad launch must not fill the disk

void tell_listener(const struct control_listener *given)
{
    listener = *given;
}

static void record_launches(const char *kernel, uint64_t count)
{
    journal_append("launches",
                   json_pack("{so sI}", "kernel", json_text(kernel), "count", (json_int_t)count));
    json_object_set_new_nocheck(untold, kernel, json_integer(0));
}

static void record_untold(void)
{
    const char *kernel;
    json_t *count;
    json_object_foreach (untold, kernel, count)
        if (json_integer_value(count))
            record_launches(kernel, (uint64_t)json_integer_value(count));
}

// The first is recorded at once, since the process may not end in order.
void tell_launch(const char *kernel, uint32_t feature)
{
    if (listener.found) {
        if (listener.reached)
            listener.reached(feature);
        return;
    }
    untold = untold ?: json_object();
    json_t *count = json_object_get(untold, kernel);
    if (count)
        json_integer_set(count, json_integer_value(count) + 1);
    else
        record_launches(kernel, 1);
}

void tell_finding(struct finding finding)
{
    finding.device = text_copy(venue_names[venue_of_process()]);
    signature_assign(&finding);
    told = told ?: json_object();
    if (listener.found) {
        listener.found(&finding);
    } else if (!json_object_get(told, finding.signature)) {
        json_object_set_new_nocheck(told, finding.signature, json_true());
        record_untold();
        journal_append("finding", finding_to_json(&finding));
    }
    finding_free(&finding);
}

void tell_refusal(const char *format, ...)
{
    struct buffer text = {0};
    va_list list;
    va_start(list, format);
    buffer_print_list(&text, format, list);
    va_end(list);
    if (listener.refused)
        listener.refused(buffer_text(&text));
    else
        journal_append("unsupported", json_pack("{so}", "what", json_text(buffer_text(&text))));
    buffer_free(&text);
}

// A harness counts what each input keeps.
void tell_end(uint64_t loans)
{
    if (listener.found)
        return;
    record_untold();
    if (loans)
        tell_finding((struct finding){
            .kind = KIND_LEAK,
            .severity = SEVERITY_NOTE,
            .message = text_format(
                "%" PRIu64 " of its allocations, streams and events were left at exit", loans)});
}
