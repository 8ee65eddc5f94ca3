#include "core/environment.h"

#include "core/random.h"
#include "core/text.h"

#include <stdlib.h>
#include <string.h>

#define CAPACITY_PREFIX "capacity=1/"

const char *const fusing_names[FUSING_COUNT] = {"left", "right", "none"};

bool environment_is_default(const struct environment *environment)
{
    return environment->schedule_seed == 0 && environment->fill == FILL_ZERO &&
           environment->fusing == FUSING_LEFT && !environment->capacity_shift &&
           !environment->fault_count;
}

struct environment environment_of_batch(uint64_t batch)
{
    uint64_t turn = batch / 2;
    if (batch % 2)
        return (struct environment){0};
    return (struct environment){.schedule_seed =
                                    1 + (uint64_t)random_below(&(struct random){batch}, 1 << 30),
                                .scheduler_version = SCHEDULER_VERSION,
                                .fill = (enum fill)(turn % FILL_COUNT),
                                .fusing = (enum fusing)(turn / FILL_COUNT % FUSING_COUNT)};
}

bool environment_add_fault(struct environment *environment, const struct fault *fault,
                           struct error *error)
{
    for (uint32_t i = 0; i < environment->fault_count; i++)
        if (fault_equals(&environment->faults[i], fault))
            return true;
    if (environment->fault_count == MAX_FAULTS)
        return fail(error, "a run can have %d faults at most", MAX_FAULTS);
    environment->faults[environment->fault_count++] = *fault;
    return true;
}

bool environment_add_stored_fault(struct environment *environment, const char *text,
                                  struct error *error)
{
    struct fault fault;
    if (fault_parse(text, &fault, error) && environment_add_fault(environment, &fault, error))
        return true;
    error->status = EXIT_UNSUPPORTED;
    return false;
}

void environment_remove_fault(struct environment *environment, size_t index)
{
    struct fault *fault = &environment->faults[index];
    memmove(fault, fault + 1, (--environment->fault_count - index) * sizeof *fault);
}

static bool inject_capacity(struct environment *environment, const char *word, struct error *error)
{
    uint64_t divisor;
    if (!text_starts_with(word, CAPACITY_PREFIX) ||
        !text_to_number(word + strlen(CAPACITY_PREFIX), &divisor) ||
        __builtin_popcountll(divisor) != 1 || divisor > 1U << MAX_CAPACITY_SHIFT)
        return fail(error,
                    "fault \"%.200s\": write " CAPACITY_PREFIX "N, with a power of two up to %u",
                    word, 1U << MAX_CAPACITY_SHIFT);
    environment->capacity_shift = (uint32_t)__builtin_ctzll(divisor);
    return true;
}

static bool inject_word(struct environment *environment, const char *word, struct error *error)
{
    struct fault fault;
    if (text_starts_with(word, "capacity"))
        return inject_capacity(environment, word, error);
    if (!fault_parse(word, &fault, error))
        return false;
    if (fault.action != FAULT_FILL || strpbrk(word, ":@,"))
        return environment_add_fault(environment, &fault, error);
    environment->fill = (enum fill)fault.value;
    return true;
}

bool environment_inject(struct environment *environment, const char *words, struct error *error)
{
    char *copy = text_copy(words), *rest = copy;
    bool good = true;
    for (const char *word; good && (word = strsep(&rest, WHITE_SPACE));)
        good = !*word || strcmp(word, "none") == 0 || inject_word(environment, word, error);
    free(copy);
    return good;
}

void environment_print_capacity(uint32_t shift, struct buffer *text)
{
    buffer_print(text, CAPACITY_PREFIX "%u", 1U << shift % (MAX_CAPACITY_SHIFT + 1));
}

char *environment_words(const struct environment *environment, uint32_t fired)
{
    struct buffer words = {0};
    for (unsigned i = 0; i < MAX_FAULTS; i++) {
        if (!(fired >> i & 1))
            continue;
        if (words.size)
            buffer_print(&words, " ");
        fault_print(&environment->faults[i], &words);
    }
    return words.size ? buffer_take_text(&words) : NULL;
}

bool environment_is_damaged(const struct environment *environment, uint32_t fired)
{
    for (unsigned i = 0; i < MAX_FAULTS; i++)
        if (fired >> i & 1 && fault_level(&environment->faults[i]) == LEVEL_DAMAGE)
            return true;
    return false;
}
