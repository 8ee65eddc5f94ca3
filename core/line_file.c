#include "core/line_file.h"

#include "core/file.h"
#include "core/text.h"

#include <stdlib.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

bool line_file_read(const char *path, size_t limit, line_taker *take, void *context,
                    struct error *error)
{
    struct buffer content = {0};
    bool good = file_read(path, limit, &content, error) &&
                (strlen(buffer_text(&content)) == content.size ||
                 fail(error, "%s: this is not text in UTF-8", path));
    char *text = buffer_take_text(&content), *rest = text;
    if (text_starts_with(rest, BYTE_ORDER_MARK))
        rest += strlen(BYTE_ORDER_MARK);
    for (size_t number = 1; good && *rest; number++) {
        char *line = rest, *end = line + strcspn(line, "\r\n");
        rest = *end ? end + 1 + text_starts_with(end, "\r\n") : end;
        *end = 0;
        good = take(context, line, number, error) || fail_within(error, "%s:%zu", path, number);
    }
    free(text);
    return good;
}
