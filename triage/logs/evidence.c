#include "triage/logs/evidence.h"

#include "core/memory.h"
#include "core/signature.h"
#include "core/text.h"
#include "triage/logs/context.h"

#include <stdlib.h>
#include <string.h>

#define MESSAGE_LIMIT 400
#define CLUE_ROWS 30
#define TIME_ROWS 4

#define TAKE(place)                        \
    ({                                     \
        __auto_type taken = (place);       \
        memset(&(place), 0, sizeof taken); \
        taken;                             \
    })

static char *copy_sentence(const struct excerpt *excerpt, struct span span)
{
    span = excerpt_certain(excerpt, span);
    if (span.end - span.start > MESSAGE_LIMIT)
        span.end = span.start + MESSAGE_LIMIT;
    return span_copy(span);
}

// "604,0,0"
static bool read_index(struct span text, uint32_t index[3])
{
    for (size_t axis = 0; text.start && axis < 3; axis++) {
        while (text.start < text.end && strchr(", \n", *text.start))
            text.start++;
        index[axis] = (uint32_t)span_number(text);
        text.start = memchr(text.start, ',', (size_t)(text.end - text.start)) ?: text.end;
    }
    return text.start;
}

static enum finding_kind kind_of(const struct patterns *patterns, const struct match *match,
                                 const char *message)
{
    char *name = span_copy(match->fields[FIELD_KIND]);
    enum finding_kind kind = match->pattern->kind;
    for (enum finding_kind named = 0; name && named < KIND_COUNT; named++)
        if (strcmp(name, finding_kind_names[named]) == 0)
            kind = named;
    free(name);
    struct match sort;
    if (kind == KIND_COUNT && match_text(patterns, ROLE_SORT, message, &sort))
        kind = sort.pattern->kind;
    return kind < KIND_COUNT ? kind : KIND_OTHER;
}

static void read_other_access(struct finding *finding, const struct patterns *patterns,
                              struct span text)
{
    struct frames frames = frames_read(patterns, text, (struct span){0});
    if (frames.culprit < frames.stack.count) {
        struct stack_frame *frame = &frames.stack.frames[frames.culprit];
        finding->other_kernel = TAKE(frame->function);
        finding->other_file = TAKE(frame->file);
        finding->other_line = frame->line;
        finding->other_statement = TAKE(frames.statement);
    }
    frames_free(&frames);
}

static struct finding read_finding(const struct patterns *patterns, const struct excerpt *excerpt,
                                   const struct match *match)
{
    const struct pattern *pattern = match->pattern;
    const struct span *fields = match->fields;
    struct finding finding = {
        .severity = pattern->role == ROLE_SUSPECT ? SEVERITY_WARNING : SEVERITY_ERROR,
        .kernel = frames_function_name(patterns, fields[FIELD_FUNCTION]),
        .entry = frames_function_name(patterns, fields[FIELD_ENTRY]),
        .assertion = span_copy(fields[FIELD_ASSERTION]),
        .statement = span_copy(fields[FIELD_STATEMENT]),
        .message = copy_sentence(excerpt, fields[FIELD_MESSAGE]) ?: text_copy(pattern->message),
        .file = span_copy(fields[FIELD_FILE]),
        .line = (uint32_t)span_number(fields[FIELD_LINE]),
        .signature = span_copy(fields[FIELD_SIGNATURE]),
    };
    if (!finding.message)
        finding.message = copy_sentence(excerpt, match->whole);
    finding.kind = kind_of(patterns, match, finding.message);
    finding.has_thread = read_index(fields[FIELD_BLOCK], finding.block) &&
                         read_index(fields[FIELD_THREAD], finding.thread);
    read_other_access(&finding, patterns, fields[FIELD_OTHER]);
    return finding;
}

static char *find_clue(const struct patterns *patterns, const struct excerpt *excerpt,
                       const struct row *row)
{
    const char *text = buffer_text(&excerpt->text);
    struct span before = {text + row[-MIN(row - excerpt->rows, CLUE_ROWS)].place,
                          text + row->place};
    struct span clue = {0};
    struct match match;
    for (size_t i = 0; i < patterns->count; i++)
        for (const char *from = before.start;
             patterns->all[i].role == ROLE_CLUE &&
             match_pattern(&patterns->all[i], before, from, &match);
             from = match.whole.end) {
            struct span said =
                match.fields[FIELD_MESSAGE].start ? match.fields[FIELD_MESSAGE] : match.whole;
            if (!clue.start || said.start > clue.start)
                clue = said;
        }
    return copy_sentence(excerpt, clue);
}

static void read_sighting(struct sighting *sighting, const struct patterns *patterns,
                          const struct excerpt *excerpt, const struct match *match)
{
    struct span text = excerpt_text(excerpt);
    const struct row *row = excerpt_row(excerpt, match->whole.start);
    sighting->line = row->number;
    sighting->clue = find_clue(patterns, excerpt, row);
    const char *line_end = strchrnul(match->whole.start, '\n');
    context_read(sighting, patterns, ROLE_CONTEXT, (struct span){text.start, line_end});

    // What follows at once fills the gaps. Later lines may be hours later.
    struct sighting after = {0};
    const struct row *last = excerpt_row(excerpt, match->whole.end) + TIME_ROWS;
    bool within = last < excerpt->rows + excerpt->row_count;
    context_read(
        &after, patterns, ROLE_CONTEXT,
        (struct span){line_end, within ? MAX(line_end, text.start + last->place) : text.end});
    if (!sighting->time)
        sighting->time = TAKE(after.time);
    context_complete(sighting, &after);

    struct span prefix = excerpt_prefix(excerpt, row);
    struct match part;
    for (const char *from = prefix.start; match_role(patterns, ROLE_PREFIX, prefix, from, &part);
         from = part.whole.end)
        context_take(sighting, &part);
    context_take(sighting, match);
}

void evidence_read(struct evidence *evidence, const struct patterns *patterns,
                   const struct excerpt *excerpt, const struct match *match)
{
    evidence->pattern = match->pattern;
    evidence->text = span_copy(match->fields[FIELD_TEXT]);
    if (match->pattern->role == ROLE_BLAME) {
        struct sighting before = {0};
        context_read(&before, patterns, ROLE_CONTEXT,
                     (struct span){buffer_text(&excerpt->text), match->whole.start});
        evidence->sighting.time = TAKE(before.time);
        sighting_free(&before);
        context_take(&evidence->sighting, match);
        return;
    }
    evidence->finding = read_finding(patterns, excerpt, match);
    evidence->values = span_copy(match->fields[FIELD_VALUES]);
    evidence->frames =
        frames_read(patterns, match->fields[FIELD_STACK], match->fields[FIELD_NUMBER]);
    read_sighting(&evidence->sighting, patterns, excerpt, match);
}

static bool precedes(const struct evidence *a, const struct evidence *b)
{
    return a->pattern && (!b->pattern || a->position < b->position);
}

static bool is_late(const struct evidence *evidence)
{
    return evidence->pattern && evidence->pattern->is[TRAIT_LATE];
}

// After a device fault or a kill the host may die in any way, so what follows those is no cause.
// What a device prints comes late, so its place in the log says nothing.
static struct evidence *choose(struct evidence *first)
{
    struct evidence *cause = &first[ROLE_CAUSE], *crash = &first[ROLE_CRASH];
    struct evidence *ending = &first[ROLE_ENDING], *stack = &first[ROLE_STACK];
    bool killed = ending->pattern && !ending->pattern->is[TRAIT_STACK_FOLLOWS];
    bool is_consequence = precedes(&first[ROLE_ECHO], crash) || (killed && precedes(ending, crash));
    if (is_late(crash) ? !cause->pattern
                       : !is_late(cause) && precedes(crash, cause) && !is_consequence)
        return crash;
    for (enum role role = 0; role < EVIDENCE_ROLES; role++) {
        struct evidence *evidence = &first[role];
        if (evidence->pattern && evidence != crash &&
            !(evidence == stack && killed && precedes(ending, stack)))
            return evidence;
    }
    return NULL;
}

static void take_place(struct finding *finding, struct frames *frames)
{
    if (!finding->entry)
        finding->entry = TAKE(frames->entry);
    if (finding->kernel || frames->culprit == frames->stack.count)
        return;
    const struct stack_frame *frame = &frames->stack.frames[frames->culprit];
    finding->kernel = text_copy(frame->function);
    // A place that the report gave first is that of the innermost frame.
    if (frame->line || frames->culprit) {
        free(finding->file);
        finding->file = frame->line ? text_copy(frame->file) : NULL;
        finding->line = frame->line;
    }
}

// False if the frames show a wait or the like, which says nothing about where the fault is.
static bool take_sign(struct finding *finding, const struct pattern *sign)
{
    if (sign->kind < KIND_COUNT)
        finding->kind = sign->kind;
    if (sign->message) {
        free(finding->message);
        finding->message = text_copy(sign->message);
    }
    return !sign->is[TRAIT_UNLOCATED];
}

static void take_blame(struct crash *crash, const struct pattern *pattern, struct evidence *blame)
{
    struct sighting *sighting = &crash->sighting, *named = &blame->sighting;
    if (!sighting->module && !sighting->module_type) {
        sighting->module = TAKE(named->module);
        sighting->module_type = TAKE(named->module_type);
        sighting->blames_module = blame->text ? strstr(blame->text, crash->finding.message) != NULL
                                              : !pattern->is[TRAIT_LATE];
    } else {
        sighting->blames_module = true;
    }
    sighting->blames_module &= crash->located && sighting->module_type;
    if (!sighting->time)
        sighting->time = TAKE(named->time);
    if (named->run) {
        sighting->run = named->run;
        sighting->lumi = named->lumi;
        sighting->event = named->event;
    }
}

// The message without its paths.
static void append_message(struct buffer *name, const char *message)
{
    for (const char *word = message; *word;) {
        size_t length = MAX(strcspn(word, " '\"()"), 1);
        const char *slash = memchr(word, '/', length);
        if (slash && memrchr(word, '/', length) != slash)
            buffer_print(name, "PATH");
        else
            buffer_append(name, word, length);
        word += length;
    }
}

// With no function, the message names the fault. One that many places give also needs the module.
static void sign(struct finding *finding, const struct patterns *patterns, const char *module_type)
{
    struct buffer name = {0};
    struct match match;
    append_message(&name, finding->message);
    if (module_type && match_text(patterns, ROLE_COMMON, finding->message, &match))
        buffer_print(&name, " in %s", module_type);
    char *message = finding->message, *stated = TAKE(finding->signature);
    finding->message = (char *)buffer_text(&name);
    signature_assign(finding);
    finding->message = message;
    if (!stated && !finding->kernel && !finding->assertion && finding->file && finding->line) {
        char *file = text_printable(path_name(finding->file));
        stated = text_format("%s at %s:%u", finding->signature, file, finding->line);
        free(file);
    }
    if (stated) {
        free(finding->signature);
        finding->signature = stated;
    }
    buffer_free(&name);
}

static void describe_assertion(struct finding *finding, const char *values)
{
    if (values) {
        char *whole = text_format("%s %s", finding->assertion, values);
        free(finding->assertion);
        finding->assertion = whole;
    }
    free(finding->message);
    finding->message = text_format("assertion `%s` failed", finding->assertion);
}

bool evidence_conclude(struct evidence *first, const struct patterns *patterns, bool trusts_stack,
                       struct crash *crash)
{
    struct evidence *chosen = choose(first), *suspect = &first[ROLE_SUSPECT];
    if (!chosen)
        return false;
    const struct pattern *pattern = chosen->pattern;
    struct frames *frames = &chosen->frames;
    if (pattern->is[TRAIT_STACK_FOLLOWS] && !frames->stack.count)
        frames = &first[ROLE_STACK].frames;
    *crash = (struct crash){.finding = TAKE(chosen->finding), .sighting = TAKE(chosen->sighting)};
    struct finding *finding = &crash->finding;
    if (!finding->message)
        finding->message = text_copy(pattern->name);

    crash->located =
        pattern->role != ROLE_ECHO && pattern->role != ROLE_ENDING && !pattern->is[TRAIT_UNLOCATED];
    if (pattern->is[TRAIT_UNEXPLAINED] && frames->sign && !trusts_stack)
        crash->located &= take_sign(finding, frames->sign);
    if (crash->located)
        take_place(finding, frames);
    crash->stack = TAKE(frames->stack);
    take_blame(crash, pattern, &first[ROLE_BLAME]);
    if (pattern->is[TRAIT_VAGUE] && !finding->kernel && !finding->file) {
        crash->located &= crash->sighting.blames_module && pattern->role == ROLE_CRASH;
        crash->sighting.blames_module = crash->located;
    }
    sign(finding, patterns, crash->sighting.blames_module ? crash->sighting.module_type : NULL);
    if (finding->assertion)
        describe_assertion(finding, chosen->values);
    crash->sighting.signature = text_copy(finding->signature);

    if (suspect != chosen && suspect->pattern && suspect->finding.message) {
        take_place(&suspect->finding, &suspect->frames);
        sign(&suspect->finding, patterns, NULL);
        crash->sighting.suspect = TAKE(suspect->finding.signature);
    }
    return true;
}

void evidence_free(struct evidence *evidence)
{
    finding_free(&evidence->finding);
    free(evidence->values);
    free(evidence->text);
    frames_free(&evidence->frames);
    sighting_free(&evidence->sighting);
    *evidence = (struct evidence){0};
}
