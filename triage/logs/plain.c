#include "triage/logs/plain.h"

#include "core/json.h"
#include "core/memory.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *written, *meant;
} spellings[] = {
    {"&lt;", "<"},    {"&gt;", ">"},    {"&amp;", "&"},   {"&quot;", "\""}, {"&apos;", "'"},
    {"&grave;", "`"}, {"&nbsp;", " "},  {"\u00a0", " "},  {"\u202f", " "},  {"\u2018", "'"},
    {"\u2019", "'"},  {"\u201c", "\""}, {"\u201d", "\""}, {"\ufeff", ""},   {"\u200b", ""},
};

// The escape character, and how cat -v, syslog and web pages show it.
static const char *const escapes[] = {"\033", "^[", "#033", "\\033", "\\x1b", "\u241b", "\ufffd"};

// Where Docker, journald and others keep the text of a record.
static const char *const text_members[] = {"log", "message", "msg", "MESSAGE", "data"};

static size_t length_if_at(struct span text, const char *word)
{
    size_t length = *text.start == *word ? strlen(word) : 0;
    return (size_t)(text.end - text.start) >= length && memcmp(text.start, word, length) == 0
               ? length
               : 0;
}

// ESCAPE [ DIGITS LETTER, or ESCAPE ( LETTER.
static size_t colour_length(struct span text)
{
    for (size_t i = 0; i < COUNT_OF(escapes); i++) {
        const char *next = text.start + length_if_at(text, escapes[i]);
        if (next == text.start || next == text.end || (*next != '[' && (i || *next != '(')))
            continue;
        for (next++; next < text.end && (isdigit((unsigned char)*next) || strchr(";?", *next));)
            next++;
        if (next < text.end && isalpha((unsigned char)*next))
            return (size_t)(next + 1 - text.start);
    }
    return 0;
}

// &#39; or &#x27;
static size_t entity_length(struct span text, char *meant)
{
    if (!length_if_at(text, "&#"))
        return 0;
    char digits[8] = {0}, *end;
    memcpy(digits, text.start + 2, MIN((size_t)(text.end - text.start) - 2, sizeof digits - 1));
    bool hexadecimal = tolower((unsigned char)*digits) == 'x';
    long code = strtol(digits + hexadecimal, &end, hexadecimal ? 16 : 10);
    if (*end != ';' || code < ' ' || code > '~')
        return 0;
    *meant = (char)code;
    return (size_t)(end - digits) + 3;
}

// Gives the length of what was read, and writes at most one byte.
static size_t decode(struct span text, char **output)
{
    size_t length = colour_length(text);
    if (length)
        return length;
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        if ((length = length_if_at(text, spellings[i].written))) {
            *output = mempcpy(*output, spellings[i].meant, strlen(spellings[i].meant));
            return length;
        }
    char meant = *text.start;
    length = entity_length(text, &meant);
    if (meant == '\t' || (unsigned char)meant >= ' ')
        *(*output)++ = meant == '\t' ? ' ' : meant;
    return MAX(length, 1);
}

static void append_decoded(struct buffer *text, struct span line)
{
    static const bool special[256] = {[0 ... 0x1f] = true, ['&'] = true,  ['^'] = true,
                                      ['#'] = true,        ['\\'] = true, [0x80 ... 0xff] = true};
    char *output = (char *)buffer_extend(text, (size_t)(line.end - line.start));
    while (line.start < line.end) {
        if (special[(unsigned char)*line.start])
            line.start += decode(line, &output);
        else
            *output++ = *line.start++;
    }
    buffer_resize(text, (size_t)(output - (char *)text->bytes));
}

void plain_append(struct buffer *text, struct span line)
{
    json_t *record = line.start < line.end && length_if_at(line, "{\"")
                         ? json_loadb(line.start, (size_t)(line.end - line.start), 0, NULL)
                         : NULL;
    const char *logged = NULL;
    for (size_t i = 0; record && !logged && i < COUNT_OF(text_members); i++)
        logged = json_get_text(record, text_members[i]);
    if (logged)
        line = span_of(logged);
    if (line.start < line.end)
        append_decoded(text, line);
    json_decref(record);
}
