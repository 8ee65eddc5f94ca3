#include "triage/sweep/expectation.h"

#include "core/json.h"
#include "core/memory.h"
#include "core/text.h"

#include <stdlib.h>
#include <string.h>

#define ANY_WORD "\1"
#define SPACE " \t\r"
#define QUOTED_LENGTH 200

// Among them are words from the text of each error that a sweep injects.
static const char *const complaints[] = {"error",   "fail",    "cannot",  "could not",    "unable",
                                         "invalid", "illegal", "warning", "out of memory"};

static size_t count_in(const char *text, const char *word)
{
    size_t count = 0;
    for (; (text = strcasestr(text, word)); text++)
        count++;
    return count;
}

static size_t count_complaints(const char *output, const char *errors)
{
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(complaints); i++)
        count += count_in(output, complaints[i]) + count_in(errors, complaints[i]);
    return count;
}

static struct path_list split_lines(const char *text)
{
    struct path_list lines = {0};
    for (size_t length; *text; text += length + (text[length] != 0)) {
        length = strcspn(text, "\n");
        path_list_add(&lines, "%.*s", (int)length, text);
    }
    return lines;
}

static size_t count_lines(const char *text)
{
    return count_in(text, "\n") + (*text && !text_ends_with(text, "\n"));
}

// The number of words in which a line departs from a pattern, or -1 if they have not equally many.
// If there is a `merged`, it gets the pattern that suits both.
static int compare_words(const char *pattern, const char *line, struct buffer *merged)
{
    for (int differences = 0;;) {
        pattern += strspn(pattern, SPACE);
        line += strspn(line, SPACE);
        if (!*pattern || !*line)
            return *pattern || *line ? -1 : differences;
        size_t wanted = strcspn(pattern, SPACE), found = strcspn(line, SPACE);
        bool same = *pattern == *ANY_WORD || (wanted == found && !memcmp(pattern, line, found));
        differences += !same;
        if (merged)
            buffer_print(merged, "%s%.*s", merged->size ? " " : "", same ? (int)wanted : 1,
                         same ? pattern : ANY_WORD);
        pattern += wanted;
        line += found;
    }
}

// For each pattern, whether any of the lines suits it. To free().
static bool *find_anywhere(const struct path_list *patterns, const struct path_list *lines)
{
    bool *found = memory_allocate(patterns->count + 1, sizeof *found);
    json_t *exact = json_object();
    for (size_t i = 0; i < lines->count; i++)
        json_object_set_new_nocheck(exact, lines->paths[i], json_true());
    for (size_t i = 0; i < patterns->count; i++) {
        const char *pattern = patterns->paths[i];
        found[i] = json_object_get(exact, pattern);
        for (size_t j = 0; !found[i] && strstr(pattern, ANY_WORD) && j < lines->count; j++)
            found[i] = compare_words(pattern, lines->paths[j], NULL) == 0;
    }
    json_decref(exact);
    return found;
}

// Whether the lines stand where they stood, whatever became of their words.
static bool keeps_shape(const struct path_list *patterns, const struct path_list *lines,
                        const bool *found)
{
    bool kept = patterns->count == lines->count, has_moved = false, has_changed = false;
    for (size_t i = 0; kept && i < lines->count; i++) {
        int differences = compare_words(patterns->paths[i], lines->paths[i], NULL);
        kept = differences >= 0;
        has_moved |= differences && found[i];
        has_changed |= !found[i];
    }
    return kept && (has_changed || !has_moved);
}

static void merge(struct expectation *expectation, const struct path_list *lines)
{
    struct path_list *patterns = &expectation->lines, kept = {0};
    bool *found = find_anywhere(patterns, lines);
    expectation->is_loose |= !keeps_shape(patterns, lines, found);
    for (size_t i = 0; i < patterns->count; i++) {
        struct buffer merged = {0};
        int differences =
            expectation->is_loose ? 0 : compare_words(patterns->paths[i], lines->paths[i], &merged);
        expectation->varying_words += (size_t)differences;
        if (found[i] || !expectation->is_loose)
            path_list_add(&kept, "%s", differences ? buffer_text(&merged) : patterns->paths[i]);
        buffer_free(&merged);
    }
    free(found);
    path_list_free(patterns);
    *patterns = kept;
}

void expectation_learn(struct expectation *expectation, const char *output, const char *errors)
{
    struct path_list lines = split_lines(output);
    if (expectation->runs++) {
        merge(expectation, &lines);
        path_list_free(&lines);
    } else {
        expectation->lines = lines;
    }
    expectation->complaints = MAX(expectation->complaints, count_complaints(output, errors));
    expectation->error_lines = MAX(expectation->error_lines, count_lines(errors));
}

static char *quote(const char *line)
{
    if (!line)
        return text_copy("nothing");
    char *text = text_format("\"%.*s\"", QUOTED_LENGTH, line);
    for (char *mark = text; (mark = strstr(mark, ANY_WORD));)
        *mark = '*';
    return text;
}

static char *describe(const char *line, const char *pattern)
{
    char *found = quote(line), *wanted = quote(pattern);
    char *text = text_format("it prints %s in place of %s", found, wanted);
    free(found);
    free(wanted);
    return text;
}

char *expectation_difference(const struct expectation *expectation, const char *output)
{
    const struct path_list *patterns = &expectation->lines;
    struct path_list lines = split_lines(output);
    bool *found = expectation->is_loose ? find_anywhere(patterns, &lines) : NULL;
    char *text = NULL;
    for (size_t i = 0; !text && i < MAX(patterns->count, lines.count); i++) {
        const char *pattern = i < patterns->count ? patterns->paths[i] : NULL;
        const char *line = i < lines.count && !found ? lines.paths[i] : NULL;
        if (found ? pattern && !found[i] : !pattern || !line || compare_words(pattern, line, NULL))
            text = describe(line, pattern);
    }
    free(found);
    path_list_free(&lines);
    return text;
}

bool expectation_hears_complaint(const struct expectation *expectation, const char *output,
                                 const char *errors)
{
    return count_lines(errors) > expectation->error_lines ||
           count_complaints(output, errors) > expectation->complaints;
}

void expectation_free(struct expectation *expectation)
{
    path_list_free(&expectation->lines);
    *expectation = (struct expectation){0};
}
