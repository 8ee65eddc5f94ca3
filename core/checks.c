#include "core/checks.h"

#include "core/text.h"

#include <stdlib.h>
#include <string.h>

#define X(symbol, name, usual) name,
const char *const check_names[CHECK_COUNT] = {CHECKS(X)};
#undef X

static bool add_named(const char *name, check_set *checks, struct error *error)
{
    check_set named = strcmp(name, "all") == 0 ? USUAL_CHECKS : 0;
    for (enum check check = 0; check < CHECK_COUNT; check++)
        named |= strcmp(name, check_names[check]) == 0 ? CHECK_BIT(check) : 0;
    *checks |= named;
#define X(symbol, name, usual) name ", "
    return named || strcmp(name, "none") == 0 ||
           fail_unsupported(error, "there is no check \"%s\"; there are " CHECKS(X) "all and none",
                            name);
#undef X
}

bool checks_parse(const char *list, check_set *checks, struct error *error)
{
    char *copy = text_copy(list ? list : "all"), *rest = copy;
    bool good = true;
    *checks = CHECK_BIT(CHECK_BOUNDS);
    while (good && rest)
        good = add_named(strsep(&rest, ","), checks, error);
    free(copy);
    return good;
}

void checks_describe(check_set checks, struct buffer *text)
{
    for (enum check check = 0; check < CHECK_COUNT; check++)
        if (check_is_on(checks, check))
            buffer_print(text, "%s%s", checks & (CHECK_BIT(check) - 1) ? "," : "",
                         check_names[check]);
}
