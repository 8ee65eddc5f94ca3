#include "triage/jobs/file.h"

#include "core/memory.h"
#include "core/text.h"
#include "corpus/tcds.h"

typedef bool event_taker(void *context, struct event *event, struct error *error);

// A batch is large, so only one case at a time is decoded.
static bool visit(const struct job_event *events, size_t count, event_taker *take, void *context,
                  struct error *error)
{
    struct fuzz_case decoded = {0};
    bool done = true;
    for (size_t i = 0; done && i < count; i++) {
        const struct buffer *bytes = &events[i].input->bytes;
        if (!i || events[i].input != events[i - 1].input) {
            case_free(&decoded);
            done = case_decode(bytes->bytes, bytes->size, &decoded, error);
        }
        done = done && take(context, &decoded.events[events[i].index], error);
    }
    case_free(&decoded);
    return done;
}

static bool append(struct frd_file *file, const struct event *event, struct error *error)
{
    return frd_append(file, event, error) ||
           fail_within(error, "event " EVENT_ID_FORMAT " cannot be carried in FRD",
                       EVENT_ID(event));
}

static bool add_to_frd(void *context, struct event *event, struct error *error)
{
    struct frd_file *file = context;
    if (!file->run && !file->event_count) {
        file->run = event->run;
        file->lumi = event->lumi;
    }
    tcds_ensure(event);
    return append(file, event, error);
}

bool job_events_to_frd(const struct job_event *events, size_t count, struct frd_file *file,
                       struct error *error)
{
    return visit(events, count, add_to_frd, file, error);
}

bool job_can_carry_case(const struct fuzz_case *input, struct error *error)
{
    bool can = true;
    for (size_t i = 0; can && i < input->event_count; i++) {
        struct frd_file file = {0};
        can = append(&file, &input->events[i], error);
        buffer_free(&file.bytes);
    }
    return can;
}

bool job_can_carry(const struct input *input, struct error *error)
{
    struct fuzz_case decoded;
    bool can = case_decode(input->bytes.bytes, input->bytes.size, &decoded, error) &&
               job_can_carry_case(&decoded, error);
    case_free(&decoded);
    return can;
}

static bool add_to_case(void *context, struct event *event, struct error *error)
{
    struct fuzz_case *whole = context;
    *APPEND(whole->events, whole->event_count) = event_copy(event);
    (void)error;
    return true;
}

bool job_events_to_case(const struct job_event *events, size_t count,
                        const struct environment *environment, struct input *input,
                        struct error *error)
{
    struct fuzz_case whole = {.environment = *environment};
    *input = (struct input){.is_case = true};
    bool done = visit(events, count, add_to_case, &whole, error);
    if (done)
        case_encode(&whole, &input->bytes);
    done = done && case_check_limits(&whole, input->bytes.size, error);
    case_free(&whole);
    return done;
}

static bool take_name(void *context, struct event *event, struct error *error)
{
    *(char **)context = text_format(EVENT_ID_FORMAT, EVENT_ID(event));
    (void)error;
    return true;
}

char *job_event_name(struct job_event event)
{
    char *name = NULL;
    visit(&event, 1, take_name, &name, &(struct error){0});
    return name;
}
