#include "triage/logs/excerpt.h"

#include "core/memory.h"
#include "core/text.h"
#include "triage/logs/plain.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define NARROWEST_WRAP 40
#define WIDEST_WORD_WRAP 200

// Nothing marks a wrapped line, so it is told by its width: that of the longest lines. A terminal
// fills each of them. Mail and editors break before a word that would not fit.
struct layout {
    const struct patterns *patterns;
    const char *plain;
    size_t width;  // 0 if nothing is to be joined
    size_t full;   // lines that fill it, and seem to be broken within a word
    size_t ragged; // lines that seem to be broken between words
    bool by_words;
    bool certain;
    bool all_prefixed; // so the prefixes came after any wrapping
};

enum seam { SEAM_LINE, SEAM_SPACE, SEAM_NONE, SEAM_BACKSLASH };

static void add_row(struct excerpt *excerpt, const struct patterns *patterns, struct span line,
                    uint64_t number)
{
    size_t start = excerpt->plain.size;
    plain_append(&excerpt->plain, line);
    const char *plain = buffer_text(&excerpt->plain);
    struct span text = {plain + start, plain + excerpt->plain.size};
    // One space may be where a line was wrapped. More are padding.
    if (text.end - text.start >= 2 && text.end[-1] == ' ' && text.end[-2] == ' ')
        while (text.end > text.start && text.end[-1] == ' ')
            text.end--;
    const char *body = text.start;
    for (struct match match; match_role(patterns, ROLE_PREFIX, text, body, &match);)
        body = match.whole.end;
    size_t width = 0;
    for (const char *next = text.start; next < text.end; next++)
        width += (*next & 0xc0) != 0x80;
    *APPEND(excerpt->rows, excerpt->row_count) = (struct row){.number = number,
                                                              .raw = line.start,
                                                              .start = start,
                                                              .prefix_end = (size_t)(body - plain),
                                                              .end = (size_t)(text.end - plain),
                                                              .width = width};
}

static void split(struct excerpt *excerpt, const struct patterns *patterns, struct span raw,
                  uint64_t number)
{
    while (raw.start < raw.end) {
        const char *newline = memchr(raw.start, '\n', (size_t)(raw.end - raw.start));
        const char *end = newline ? newline : raw.end;
        while (end > raw.start && end[-1] == '\r')
            end--;
        for (const char *cut; (cut = memchr(raw.start, '\r', (size_t)(end - raw.start)));) {
            add_row(excerpt, patterns, (struct span){raw.start, cut}, number);
            raw.start = cut + 1;
        }
        add_row(excerpt, patterns, (struct span){raw.start, end}, number++);
        raw.start = newline ? newline + 1 : raw.end;
    }
}

static struct span body_of(const struct layout *layout, const struct row *row)
{
    return (struct span){layout->plain + row->prefix_end, layout->plain + row->end};
}

// The next row, taken as the rest of this one: what looks like a prefix may then be text.
static struct span text_after(const struct layout *layout, const struct row *row)
{
    return (struct span){layout->plain + (layout->all_prefixed ? row[1].prefix_end : row[1].start),
                         layout->plain + row[1].end};
}

static size_t first_word(struct span text)
{
    const char *space = memchr(text.start, ' ', (size_t)(text.end - text.start));
    return (size_t)((space ? space : text.end) - text.start);
}

static size_t last_word(struct span text)
{
    const char *space = memrchr(text.start, ' ', (size_t)(text.end - text.start));
    return (size_t)(text.end - (space ? space + 1 : text.start));
}

static bool ends_with_any(const struct layout *layout, const struct row *row, const char *marks)
{
    return row->end > row->prefix_end && strchr(marks, layout->plain[row->end - 1]);
}

static bool may_go_on(const struct layout *layout, const struct row *row)
{
    struct span next = text_after(layout, row), body = body_of(layout, row + 1);
    struct match match;
    bool in_brackets = ends_with_any(layout, row, "]") && layout->plain[row->prefix_end] == '[';
    return row->end > row->prefix_end && next.start < next.end && !in_brackets &&
           !match_role(layout->patterns, ROLE_START, body, body.start, &match);
}

// Some wrappers count the space after a word too.
static bool next_word_overflows(const struct layout *layout, const struct row *row)
{
    return row->width + 1 + first_word(text_after(layout, row)) >= layout->width;
}

static bool splits_long_word(const struct layout *layout, const struct row *row)
{
    size_t prefix = row->prefix_end - row->start;
    return row->width == layout->width &&
           prefix + last_word(body_of(layout, row)) + first_word(text_after(layout, row)) >
               layout->width;
}

// A line may also fill the width by chance, and end between two words.
static bool parts_words(const struct layout *layout, const struct row *row)
{
    static const char words[] =
        " of the a is was to for from with and not out void const failed failed. Assertion && || ";
    struct span before = body_of(layout, row), after = text_after(layout, row);
    if (strchr(",:", before.end[-1]) && isalpha((unsigned char)*after.start) &&
        before.end[-2] != ':')
        return true;
    char *last = text_format(" %.*s ", (int)last_word(before), before.end - last_word(before));
    char *first = text_format(" %.*s ", (int)first_word(after), after.start);
    bool parts = (strlen(last) > 3 && strlen(first) > 3 && strstr(words, last)) ||
                 (strlen(first) > 4 && strstr(words, first));
    free(last);
    free(first);
    return parts;
}

static bool is_customary(size_t width)
{
    return width % 20 == 0 || width == 72;
}

static void judge_wrapping(struct layout *layout, const struct excerpt *excerpt)
{
    const char *ending = NULL;
    for (const struct row *row = excerpt->rows; row + 1 < excerpt->rows + excerpt->row_count;
         row++) {
        if (row->width > layout->width || !next_word_overflows(layout, row) ||
            !may_go_on(layout, row))
            continue;
        if (row->width < layout->width) {
            layout->ragged += ends_with_any(layout, row, " ,") ||
                              (first_word(text_after(layout, row)) < layout->width / 2 &&
                               row->width + 1 < layout->width && !ends_with_any(layout, row, ".!"));
            continue;
        }
        layout->certain |= is_customary(row->width - (row[1].prefix_end - row[1].start));
        bool parts = parts_words(layout, row);
        layout->ragged += parts;
        layout->full +=
            !parts && !splits_long_word(layout, row) && !ends_with_any(layout, row, " ");
        // Lines that repeat are equally long too, but they end alike.
        const char *end = layout->plain + row->end - 2;
        layout->certain |= ending && memcmp(ending, end, 2) != 0;
        ending = end;
    }
    layout->by_words = layout->width <= WIDEST_WORD_WRAP && layout->ragged > layout->full;
    layout->certain |= is_customary(layout->width) || (layout->by_words && layout->ragged >= 3);
}

// 0 if no line is long enough to have been wrapped.
static size_t find_width(const struct layout *layout, const struct excerpt *excerpt)
{
    size_t width = 0, widest = 0, as_wide = 0;
    for (size_t i = 0; i < excerpt->row_count; i++) {
        const struct row *row = &excerpt->rows[i];
        struct span body = body_of(layout, row);
        if (body.start + first_word(body) < body.end)
            width = MAX(width, row->width);
        as_wide = row->width > widest ? 1 : as_wide + (row->width == widest);
        widest = MAX(widest, row->width);
    }
    // A single word may be left to run past the width.
    if (as_wide > 1 || is_customary(widest))
        width = widest;
    return width >= NARROWEST_WRAP ? width : 0;
}

static struct layout measure(const struct excerpt *excerpt, const struct patterns *patterns,
                             bool unwraps)
{
    struct layout layout = {.patterns = patterns, .plain = buffer_text(&excerpt->plain)};
    size_t prefixed = 0, filled = 0;
    for (size_t i = 0; i < excerpt->row_count; i++) {
        filled += excerpt->rows[i].end > excerpt->rows[i].start;
        prefixed += excerpt->rows[i].prefix_end > excerpt->rows[i].start;
    }
    layout.all_prefixed = prefixed * 10 >= filled * 9;
    layout.width = unwraps ? find_width(&layout, excerpt) : 0;
    if (!layout.width)
        return layout;
    struct layout wider = layout;
    judge_wrapping(&layout, excerpt);
    // Between words, no line need fill the width.
    while (!is_customary(wider.width))
        wider.width++;
    if ((!layout.by_words && (layout.certain || layout.full > 1)) ||
        wider.width >= layout.width + 8)
        return layout;
    judge_wrapping(&wider, excerpt);
    return wider.by_words && wider.ragged >= 2 ? wider : layout;
}

static bool opens_sentence(struct span text)
{
    const char *next = text.start + 1;
    while (next < text.end && islower((unsigned char)*next))
        next++;
    return isupper((unsigned char)*text.start) && next > text.start + 1 && next < text.end &&
           strchr(" :", *next);
}

static enum seam seam_after(const struct layout *layout, const struct row *row)
{
    if (!layout->width)
        return SEAM_LINE;
    if (row->width >= NARROWEST_WRAP && ends_with_any(layout, row, "\\"))
        return SEAM_BACKSLASH;
    // The last character may have been a space, which was then trimmed.
    bool fills = row->width == layout->width || row->width + 1 == layout->width;
    if (!(layout->by_words ? next_word_overflows(layout, row) : fills) || !may_go_on(layout, row))
        return SEAM_LINE;
    if (layout->by_words ? !splits_long_word(layout, row) || parts_words(layout, row)
                         : row->width < layout->width)
        return ends_with_any(layout, row, ".!;") ? SEAM_LINE : SEAM_SPACE;
    bool looks_whole =
        ends_with_any(layout, row, ".!0123456789") || opens_sentence(text_after(layout, row));
    return layout->certain || !looks_whole ? SEAM_NONE : SEAM_LINE;
}

// Spaces and line ends never stand two in a row, or first.
static void append_squeezed(struct buffer *text, struct span part)
{
    size_t size = text->size;
    buffer_extend(text, (size_t)(part.end - part.start) + 1);
    char *bytes = (char *)text->bytes;
    bool parted = !size || bytes[size - 1] == ' ' || bytes[size - 1] == '\n';
    for (const char *next = part.start; next < part.end; next++) {
        bool space = *next == ' ';
        bytes[size] = *next;
        size += !(space && parted);
        parted = space;
    }
    buffer_resize(text, size);
}

static void append_seam(struct buffer *text, enum seam seam)
{
    if (seam == SEAM_SPACE)
        append_squeezed(text, span_of(" "));
    if (seam == SEAM_BACKSLASH && text->size)
        buffer_resize(text, text->size - 1);
    if (seam != SEAM_LINE || !text->size)
        return;
    if (text->bytes[text->size - 1] == ' ')
        text->bytes[text->size - 1] = '\n';
    else if (text->bytes[text->size - 1] != '\n')
        buffer_append(text, "\n", 1);
}

void excerpt_make(struct excerpt *excerpt, const struct patterns *patterns, struct span raw,
                  uint64_t number, bool unwraps)
{
    *excerpt = (struct excerpt){0};
    split(excerpt, patterns, raw, number);
    struct layout layout = measure(excerpt, patterns, unwraps);
    for (size_t i = 0; i < excerpt->row_count; i++) {
        struct row *row = &excerpt->rows[i];
        row->place = excerpt->text.size;
        append_squeezed(&excerpt->text, body_of(&layout, row));
        enum seam seam = i + 1 < excerpt->row_count ? seam_after(&layout, row) : SEAM_LINE;
        append_seam(&excerpt->text, seam);
        if (seam == SEAM_LINE)
            continue;
        // The rest of a line may look like a prefix by chance: "> 0" or "73: ".
        size_t prefix = layout.all_prefixed ? row->prefix_end - row->start : 0;
        row[1].prefix_end = MIN(row[1].prefix_end, row[1].start + prefix);
        row[1].doubtful = !layout.certain && seam != SEAM_BACKSLASH;
        excerpt->glued |= seam == SEAM_NONE;
    }
}

struct span excerpt_text(const struct excerpt *excerpt)
{
    const char *text = buffer_text(&excerpt->text);
    return (struct span){text, text + excerpt->text.size};
}

const struct row *excerpt_row(const struct excerpt *excerpt, const char *place)
{
    size_t offset = (size_t)(place - buffer_text(&excerpt->text)), i = 0;
    while (i + 1 < excerpt->row_count && excerpt->rows[i + 1].place <= offset)
        i++;
    return &excerpt->rows[i];
}

struct span excerpt_prefix(const struct excerpt *excerpt, const struct row *row)
{
    const char *plain = buffer_text(&excerpt->plain);
    return (struct span){plain + row->start, plain + row->prefix_end};
}

struct span excerpt_certain(const struct excerpt *excerpt, struct span part)
{
    if (!part.start)
        return part;
    const struct row *next = excerpt_row(excerpt, part.start) + 1;
    if (next < excerpt->rows + excerpt->row_count && next->doubtful)
        part.end = MIN(part.end, buffer_text(&excerpt->text) + next->place);
    return part;
}

void excerpt_free(struct excerpt *excerpt)
{
    buffer_free(&excerpt->text);
    buffer_free(&excerpt->plain);
    free(excerpt->rows);
    *excerpt = (struct excerpt){0};
}
