#include "core/fault.h"

#include "core/memory.h"
#include "core/random.h"
#include "core/text.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_" DIGITS
#define KERNEL_PREFIX "kernel="
#define PER_CENT (FAULT_CERTAIN / 100)

enum value_kind { VALUE_NONE, VALUE_CODE, VALUE_SIZE, VALUE_TIME, VALUE_CAUSE, VALUE_FILL };

#define X(symbol, name, level, value) name,
static const char *const action_names[FAULT_ACTION_COUNT] = {FAULT_ACTIONS(X)};
#undef X

#define X(symbol, name, level, value) {LEVEL_##level, VALUE_##value},
static const struct {
    enum fault_level level;
    enum value_kind value;
} actions[FAULT_ACTION_COUNT] = {FAULT_ACTIONS(X)};
#undef X

const char *const fill_names[FILL_COUNT] = {"zero", "junk", "nan", "stale"};
static const char *const cause_names[STICKY_COUNT] = {"assert", "illegal-address", "ecc", "lost"};

// Largest first. The last has the size 1.
struct unit {
    const char *name;
    uint64_t size;
};

static const struct unit size_units[] = {{"G", 1 << 30}, {"M", 1 << 20}, {"K", 1 << 10}, {"", 1}};
static const struct unit time_units[] = {{"s", 1000000}, {"ms", 1000}, {"us", 1}};

enum fault_level fault_level(const struct fault *fault)
{
    return actions[fault->action % FAULT_ACTION_COUNT].level;
}

// Ends `text` at the first `mark`, and gives what follows that; or NULL.
static char *cut(char *text, char mark)
{
    char *place = strchr(text, mark);
    if (place)
        *place++ = 0;
    return place;
}

static bool parse_choice(const char *text, const char *what, const char *const *names, size_t count,
                         uint64_t *choice, struct error *error)
{
    for (*choice = 0; *choice < count; ++*choice)
        if (strcmp(text, names[*choice]) == 0)
            return true;
    struct buffer list = {0};
    for (size_t i = 0; i < count; i++)
        buffer_print(&list, "%s%s", i ? ", " : "", names[i]);
    fail(error, "\"%s\" is no %s; there are %s", text, what, buffer_text(&list));
    buffer_free(&list);
    return false;
}

static bool parse_amount(const char *text, const struct unit *unit, uint64_t *amount)
{
    size_t length = strspn(text, DIGITS);
    while (strcmp(text + length, unit->name) != 0)
        if (unit++->size == 1)
            return false;
    char *digits = text_format("%.*s", (int)length, text);
    bool good =
        text_to_number(digits, amount) && !__builtin_mul_overflow(*amount, unit->size, amount);
    free(digits);
    return good;
}

static bool parse_name(const char *text, const char *what, const char *characters, char *name,
                       size_t size, struct error *error)
{
    if (!*text || text[strspn(text, characters)])
        return fail(error, "\"%s\" is not the name of %s", text, what);
    if (strlen(text) >= size)
        return fail(error, "the name of %s may have %zu characters at most", what, size - 1);
    memcpy(name, text, strlen(text) + 1);
    return true;
}

static bool parse_value(const char *text, struct fault *fault, struct error *error)
{
    const char *action = action_names[fault->action], *given = text ? text : "";
    switch (actions[fault->action].value) {
    case VALUE_CODE:
        return !text || parse_name(text, "an error", NAME_CHARACTERS, fault->code,
                                   sizeof fault->code, error);
    case VALUE_SIZE:
        return parse_amount(given, size_units, &fault->value) ||
               fail(error, "%s takes a size, as in %s=64M", action, action);
    case VALUE_TIME:
        fault->value = FAULT_FOREVER;
        return strcmp(given, "forever") == 0 || parse_amount(given, time_units, &fault->value) ||
               fail(error, "%s takes a time, as in %s=50ms, or forever", action, action);
    case VALUE_CAUSE:
        return parse_choice(given, "sticky error", cause_names, STICKY_COUNT, &fault->value, error);
    case VALUE_FILL:
        return parse_choice(given, "fill", fill_names, FILL_COUNT, &fault->value, error);
    default:
        return !text || fail(error, "%s takes no value", action);
    }
}

static bool parse_subject(const char *text, struct fault *fault, struct error *error)
{
    fault->of_kernel = text_starts_with(text, KERNEL_PREFIX);
    return parse_name(text + (fault->of_kernel ? strlen(KERNEL_PREFIX) : 0),
                      fault->of_kernel ? "a kernel" : "a call", NAME_CHARACTERS "*", fault->subject,
                      sizeof fault->subject, error);
}

// By hand, since strtod follows the locale of the program that we are loaded into.
static bool parse_percentage(char *text, uint32_t *chance)
{
    const char *decimals = cut(text, '.');
    uint64_t whole, part = 0, scale = PER_CENT;
    if (!text_to_number(text, &whole) || whole > 100 ||
        (decimals && !text_to_number(decimals, &part)))
        return false;
    for (; decimals && *decimals; decimals++)
        scale /= 10;
    *chance = (uint32_t)(whole * PER_CENT + part * scale);
    return scale && *chance && *chance <= FAULT_CERTAIN;
}

static bool parse_moment(char *text, struct fault *fault, struct error *error)
{
    const char *after_plus = cut(text, '+'), *after_percent = cut(text, '%');
    fault->repeat = after_plus ? REPEAT_ALWAYS : after_percent ? REPEAT_BY_LOT : REPEAT_NEVER;
    fault->occurrence = 0;
    bool good = after_percent ? !*after_percent && parse_percentage(text, &fault->chance)
                              : text_to_number(text, &fault->occurrence) && fault->occurrence;
    return (good && !(after_plus && *after_plus)) ||
           fail(error, "after @ comes an occurrence from 1, or a chance from 0.0001%% to 100%%, "
                       "and then perhaps a +");
}

static bool parse_option(char *name, struct fault *fault, struct error *error)
{
    const char *value = cut(name, '=');
    if (strcmp(name, "once") == 0 && !value) {
        bool by_lot = fault->repeat == REPEAT_BY_LOT;
        fault->repeat = REPEAT_NEVER;
        return by_lot || fail(error, "once goes with a chance, as in @5%%,once");
    }
    if (strcmp(name, "seed") == 0)
        return (value && text_to_number(value, &fault->seed)) || fail(error, "seed takes a number");
    if (strcmp(name, "late") == 0 && fault->action == FAULT_STICKY)
        return (value && text_to_number(value, &fault->late) && fault->late) ||
               fail(error, "late takes a number of calls, from 1");
    return fail(error, "\"%s\" is no option; there are once, seed=N and, for sticky, late=N", name);
}

bool fault_parse(const char *text, struct fault *fault, struct error *error)
{
    *fault = (struct fault){.occurrence = 1, .repeat = REPEAT_ALWAYS};
    char *name = text_copy(text);
    char *options = cut(name, ','), *moment = cut(name, '@'), *subject = cut(name, ':');
    const char *value = cut(name, '=');
    uint64_t action;
    bool good = parse_choice(name, "action", action_names, FAULT_ACTION_COUNT, &action, error);
    fault->action = good ? (enum fault_action)action : FAULT_FAIL;
    good = good && parse_value(value, fault, error) &&
           (!subject || parse_subject(subject, fault, error)) &&
           (!moment || parse_moment(moment, fault, error));
    while (good && options)
        good = parse_option(strsep(&options, ","), fault, error);
    free(name);
    return good || fail_within(error, "fault \"%.200s\"", text);
}

static void print_amount(uint64_t amount, const struct unit *unit, struct buffer *text)
{
    while (unit->size > 1 && (amount % unit->size || !amount))
        unit++;
    buffer_print(text, "=%" PRIu64 "%s", amount / unit->size, unit->name);
}

static void print_value(const struct fault *fault, enum value_kind kind, struct buffer *text)
{
    if (kind == VALUE_CODE && *fault->code)
        buffer_print(text, "=%.*s", (int)sizeof fault->code - 1, fault->code);
    else if (kind == VALUE_TIME && fault->value == FAULT_FOREVER)
        buffer_print(text, "=forever");
    else if (kind == VALUE_TIME || kind == VALUE_SIZE)
        print_amount(fault->value, kind == VALUE_TIME ? time_units : size_units, text);
    else if (kind == VALUE_CAUSE)
        buffer_print(text, "=%s", cause_names[fault->value % STICKY_COUNT]);
    else if (kind == VALUE_FILL)
        buffer_print(text, "=%s", fill_names[fault->value % FILL_COUNT]);
}

static void print_moment(const struct fault *fault, struct buffer *text)
{
    const char *plus = fault->repeat == REPEAT_ALWAYS ? "+" : "";
    if (fault->occurrence) {
        if (fault->occurrence > 1 || !*plus)
            buffer_print(text, "@%" PRIu64 "%s", fault->occurrence, plus);
        return;
    }
    uint32_t rest = fault->chance % PER_CENT;
    buffer_print(text, "@%u%s", fault->chance / PER_CENT, rest ? "." : "");
    for (; rest; rest = rest * 10 % PER_CENT)
        buffer_print(text, "%u", rest * 10 / PER_CENT);
    buffer_print(text, "%%%s", fault->repeat == REPEAT_NEVER ? ",once" : plus);
}

// The fault may lie in memory that a target has written over, so nothing in it is trusted.
void fault_print(const struct fault *fault, struct buffer *text)
{
    unsigned action = fault->action % FAULT_ACTION_COUNT;
    buffer_print(text, "%s", action_names[action]);
    print_value(fault, actions[action].value, text);
    if (*fault->subject)
        buffer_print(text, ":%s%.*s", fault->of_kernel ? KERNEL_PREFIX : "",
                     (int)sizeof fault->subject - 1, fault->subject);
    print_moment(fault, text);
    if (fault->late)
        buffer_print(text, ",late=%" PRIu64, fault->late);
    if (fault->seed)
        buffer_print(text, ",seed=%" PRIu64, fault->seed);
}

char *fault_text(const struct fault *fault)
{
    struct buffer text = {0};
    fault_print(fault, &text);
    return buffer_take_text(&text);
}

bool fault_equals(const struct fault *a, const struct fault *b)
{
    return a->action == b->action && a->value == b->value && strcmp(a->code, b->code) == 0 &&
           strcmp(a->subject, b->subject) == 0 && a->of_kernel == b->of_kernel &&
           a->occurrence == b->occurrence && a->chance == b->chance && a->repeat == b->repeat &&
           a->late == b->late && a->seed == b->seed;
}

bool fault_names(const struct fault *fault, const char *name)
{
    return !*fault->subject || fnmatch(fault->subject, name, 0) == 0;
}

uint64_t fault_lot(const struct fault *fault, uint64_t occurrence)
{
    return random_next(&(struct random){random_next(&(struct random){fault->seed}) + occurrence});
}

bool fault_is_due(const struct fault *fault, struct fault_counter *counter)
{
    uint64_t occurrence = ++counter->occurrences;
    if (counter->has_fired && fault->repeat != REPEAT_BY_LOT)
        return fault->repeat == REPEAT_ALWAYS;
    bool due = fault->occurrence ? occurrence == fault->occurrence
                                 : fault_lot(fault, occurrence) % FAULT_CERTAIN < fault->chance;
    counter->has_fired |= due;
    return due;
}
