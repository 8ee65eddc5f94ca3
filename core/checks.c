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

void checks_print(check_set checks, const char *prefix, FILE *stream)
{
    struct buffer text = {0};
    checks_describe(checks, &text);
    buffer_print(&text, "%s%s", checks ? "" : "none",
                 USUAL_CHECKS & ~checks ? "; not checked: " : "");
    checks_describe(USUAL_CHECKS & ~checks, &text);
    fprintf(stream, "%schecks: %s\n", prefix, buffer_text(&text));
    buffer_free(&text);
}

json_t *checks_to_json(check_set checks)
{
    json_t *json = json_array();
    for (enum check check = 0; check < CHECK_COUNT; check++)
        if (check_is_on(checks, check))
            json_array_append_new(json, json_string(check_names[check]));
    return json;
}

check_set checks_from_json(const json_t *json)
{
    check_set checks = 0;
    for (size_t i = 0; i < json_array_size(json); i++) {
        const char *name = json_string_value(json_array_get(json, i));
        add_named(name ? name : "none", &checks, &(struct error){0});
    }
    return checks;
}
